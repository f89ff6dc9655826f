"""The in-process MCP server of the built-in tools."""

import functools
import inspect
from collections.abc import Awaitable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from memento_tui.errors import MementoError, ToolOutage
from memento_tui.records import ToolResult
from memento_tui.records.serialization import serialize_record
from memento_tui.tools.context import ToolContext
from memento_tui.tools.registry import Tool, list_available_tools
from memento_tui.util.text import strip_control_characters, to_single_line


def build_server(context: ToolContext) -> MCPServer:
    server: MCPServer = MCPServer("memento", log_level=None)
    for tool in list_available_tools(context.permissions):
        description = to_single_line(inspect.getdoc(tool.function) or "")
        server.add_tool(
            _create_handler(tool, context), description=description, structured_output=False
        )
    return server


async def convert_errors_to_result(call: Awaitable[ToolResult]) -> ToolResult:
    try:
        return await call
    except MementoError as error:
        message = strip_control_characters(str(error))
        return ToolResult(message, failed=True, outage=isinstance(error, ToolOutage))


def _create_handler(tool: Tool, context: ToolContext) -> Any:
    """Passages are returned as structured content, so that citing them needs no text parsing."""

    @functools.wraps(tool.function)
    async def handle_call(**arguments: Any) -> CallToolResult:
        result = await convert_errors_to_result(tool.function(context, **arguments))
        return CallToolResult(
            content=[TextContent(type="text", text=result.text)],
            structured_content=serialize_record(result),
            is_error=result.failed,
        )

    # The input schema is derived from this signature, which omits `context`.
    signature = inspect.signature(functools.partial(tool.function, context))
    handle_call.__signature__ = signature  # type: ignore[attr-defined]
    return handle_call
