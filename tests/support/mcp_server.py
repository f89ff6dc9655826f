"""An external MCP server for tests. It serves HTTP if given a port, and stdio otherwise."""

import os
import subprocess
import sys
import time

from mcp.server.mcpserver import MCPServer

server = MCPServer("tides", log_level=None)


@server.tool()
def web_search(query: str) -> str:
    return f"The tide at {query} is 4 metres."


@server.tool()
def spawn_child() -> str:
    return f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}"


@server.tool()
def exit_process() -> None:
    os._exit(1)


@server.tool()
def block_forever() -> None:
    time.sleep(600)


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
