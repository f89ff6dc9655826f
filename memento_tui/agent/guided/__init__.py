"""The profile for small models: short prompts, with tool calls chosen by code."""
