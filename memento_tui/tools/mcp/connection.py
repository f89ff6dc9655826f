"""A connection to one external MCP server, kept open by a background task."""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Any

from mcp import Client, ConnectionClosedError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from memento_tui.credentials import redact_secrets
from memento_tui.errors import ToolFailure, ToolOutage, describe_cause, unwrap_exception_group
from memento_tui.log import log
from memento_tui.tools.mcp.server_config import ServerConfig
from memento_tui.util.local_network import bypass_proxy
from memento_tui.util.text import to_single_line

CONNECT_TIMEOUT_SECONDS = 60
_MAX_TOOL_LIST_PAGES = 50


class Connection:
    def __init__(self, config: ServerConfig) -> None:
        self.config = config
        self.tools: list[types.Tool] = []
        self.error_message = ""
        self.startup_finished = asyncio.Event()
        self.started_at = asyncio.get_running_loop().time()
        self._client: Client | None = None
        # A client must be entered and left in one task.
        self._task = asyncio.create_task(self._maintain_connection())

    async def call_tool(self, tool_name: str, arguments: dict[str, Any], timeout: float) -> str:
        name = self.config.name
        if not self._client:
            raise ToolOutage(self.error_message)
        try:
            async with asyncio.timeout(timeout):
                result = await self._client.call_tool(tool_name, arguments)
        except TimeoutError:
            raise ToolOutage(f"The MCP server {name} did not answer in {timeout:g} s.") from None
        except ConnectionClosedError as error:
            cause = to_single_line(redact_secrets(describe_cause(error)))
            self.error_message = (
                f"The MCP server {name} has stopped ({cause}). It restarts for the next run."
            )
            raise ToolOutage(self.error_message) from error
        except Exception as error:
            raise ToolFailure(f"The MCP server {name} refused: {_describe_error(error)}") from error
        text = redact_secrets("\n".join(map(_format_content_block, result.content)))
        if result.is_error:
            raise ToolFailure(to_single_line(text, 2_000))
        return text or json.dumps(result.structured_content or "Done.", ensure_ascii=False)

    def request_stop(self) -> asyncio.Task[None]:
        """Cancel the background task at most once: a second cancel hangs the library's shutdown."""
        if not self._task.cancelling():
            self._task.cancel()
        return self._task

    async def _maintain_connection(self) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as stderr_file:
            try:
                async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS) as connect_timeout:
                    async with (
                        self._open_transport(stderr_file) as transport,
                        Client(transport) as client,
                    ):
                        self.tools = await _list_all_tools(client)
                        connect_timeout.reschedule(None)
                        self._client = client
                        self.startup_finished.set()
                        await asyncio.Future()
            except Exception as error:
                stderr_file.seek(0)
                last_stderr_line = stderr_file.read(100_000).strip().rpartition("\n")[2]
                timeout_message = (
                    isinstance(error, TimeoutError) and f"no answer in {CONNECT_TIMEOUT_SECONDS} s"
                )
                cause = to_single_line(
                    redact_secrets(timeout_message or last_stderr_line or _describe_error(error)),
                    200,
                ).rstrip(".")
                self.error_message = f"The MCP server {self.config.name} does not work: {cause}."
                log.info("%s", self.error_message)
            finally:
                self._client = None
                self.startup_finished.set()

    @contextlib.asynccontextmanager
    async def _open_transport(self, stderr_file: IO[str]) -> AsyncIterator[Any]:
        config = self.config
        if config.command:
            supervisor_path = str(Path(__file__).with_name("supervisor.py"))
            arguments = ["-I", "-S", supervisor_path, str(os.getpid()), *config.command]
            parameters = StdioServerParameters(
                command=sys.executable, args=arguments, env=dict(config.env), cwd=config.cwd
            )
            yield stdio_client(parameters, errlog=stderr_file)  # type: ignore[arg-type]
            return
        import httpx2

        bypass_proxy(config.url)
        async with httpx2.AsyncClient(headers=dict(config.headers), timeout=None) as http_client:
            yield streamable_http_client(
                config.url, http_client=http_client, keep_open_on_network_error=True
            )


async def _list_all_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MAX_TOOL_LIST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _format_content_block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return str(text)
    return f"(This {block.type} went unread.)"


def _describe_error(error: BaseException) -> str:
    error = unwrap_exception_group(error)
    return to_single_line(redact_secrets(str(error)), 300) or type(error).__name__
