"""All SQL of the bank."""
