"""Citation verification by lexical comparison."""
