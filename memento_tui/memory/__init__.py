"""The case bank, the run history and what is learned from ratings."""
