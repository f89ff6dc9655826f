"""The executor's toolbox: an MCP client of the built-in server, plus the external tools."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from mcp import Client
from mcp.types import TextContent

from memento_tui.records import Passage, ToolResult, ToolSpec
from memento_tui.records.serialization import deserialize_record
from memento_tui.tools.context import ToolContext
from memento_tui.tools.mcp.server import build_server, convert_errors_to_result
from memento_tui.util.text import strip_control_characters, to_single_line

ExternalTools = Sequence[tuple[ToolSpec, Callable[[dict[str, Any]], Awaitable[ToolResult]]]]


class McpToolbox:
    def __init__(
        self, client: Client, builtin_specs: Iterable[ToolSpec], external_tools: ExternalTools
    ) -> None:
        self._client = client
        self._external_handlers = {spec.name: handler for spec, handler in external_tools}
        self.specs = (*builtin_specs, *(spec for spec, _ in external_tools))

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if name in self._external_handlers:
            return await convert_errors_to_result(self._external_handlers[name](arguments))
        if name not in (names := [spec.name for spec in self.specs]):
            message = f"There is no tool {name!r} here. Use one of: {', '.join(names)}."
            return ToolResult(message, failed=True)
        response = await self._client.call_tool(name, arguments)
        # An argument validation error has text content only.
        result = deserialize_record(ToolResult, response.structured_content or {})
        text = "\n".join(block.text for block in response.content if isinstance(block, TextContent))
        passages = tuple(map(_sanitize_passage, result.passages))
        return ToolResult(
            strip_control_characters(text), passages, response.is_error, result.outage
        )


@asynccontextmanager
async def open_toolbox(
    context: ToolContext, external_tools: ExternalTools
) -> AsyncIterator[McpToolbox]:
    async with Client(build_server(context)) as client:
        tools = (await client.list_tools()).tools
        specs = (ToolSpec(tool.name, tool.description or "", tool.input_schema) for tool in tools)
        yield McpToolbox(client, specs, external_tools)


def _sanitize_passage(passage: Passage) -> Passage:
    return replace(
        passage,
        title=to_single_line(passage.title),
        location=to_single_line(passage.location),
        text=strip_control_characters(passage.text),
        code=strip_control_characters(passage.code),
    )
