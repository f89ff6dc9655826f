"""The MCP client, the in-process server of the built-in tools, and the user's own servers."""
