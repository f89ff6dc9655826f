"""The built-in tools, their permissions, and the MCP client and server that carry their calls."""
