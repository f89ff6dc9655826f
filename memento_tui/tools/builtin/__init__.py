"""One module for each built-in tool. The executor reads each function's docstring."""
