"""Builds each run's toolbox, and owns the parser worker, the web cache and the MCP connections."""

import contextlib
import functools
from collections.abc import AsyncIterator
from importlib import import_module
from typing import Any

from memento_tui.agent.protocols import Toolbox
from memento_tui.assistant.thread import Thread
from memento_tui.documents.media_extraction import ImageDescriber, MediaExtractor
from memento_tui.events import Emit
from memento_tui.inference.client import InferenceClient
from memento_tui.records import Approver, ToolResult
from memento_tui.retrieval.retriever import Retriever
from memento_tui.settings import Settings
from memento_tui.tools.context import ToolContext
from memento_tui.tools.mcp.external_servers import ExternalServers, ExternalTool
from memento_tui.tools.web_cache import WebCache
from memento_tui.worker import Worker, run_in_thread


class ToolRuntime:
    def __init__(
        self, settings: Settings, inference: InferenceClient, approve: Approver | None
    ) -> None:
        self.servers = ExternalServers(settings, approve)
        self._settings = settings
        self._inference = inference
        # Parsing has its own process, so that it proceeds while the models load.
        self._parser_worker = Worker(kill_on_cancel=True)
        self._web_cache = WebCache()

    def apply_settings(self, settings: Settings) -> None:
        self._settings = self.servers.settings = settings

    async def warm_up(self) -> None:
        await run_in_thread(import_module, "memento_tui.tools.mcp.client")
        self.servers.start_servers()

    def create_context(
        self,
        thread: Thread,
        describe_image: ImageDescriber,
        emit: Emit,
        task: str = "",
        bypass_cache: bool = False,
    ) -> ToolContext:
        extractor = MediaExtractor(
            describe_image=describe_image,
            transcriber_id=self._settings.transcriber,
            inference=self._inference,
            parser_worker=self._parser_worker,
            emit=emit,
        )
        return ToolContext(
            settings=self._settings,
            permissions=thread.permissions,
            retriever=Retriever(
                thread.permissions.attachments, extractor, self._parser_worker, emit
            ),
            media_extractor=extractor,
            web_cache=self._web_cache.expire_existing() if bypass_cache else self._web_cache,
            parser_worker=self._parser_worker,
            task=task,
        )

    @contextlib.asynccontextmanager
    async def open_toolbox(
        self, context: ToolContext, thread: Thread, emit: Emit
    ) -> AsyncIterator[Toolbox]:
        await self.warm_up()
        from memento_tui.tools.mcp.client import open_toolbox

        server_errors = await self.servers.wait_until_ready()
        external_tools, withheld_notice = self.servers.list_offered_tools()
        thread.emit_notices_once(emit, *server_errors, withheld_notice)

        async def call_external_tool(tool: ExternalTool, arguments: dict[str, Any]) -> ToolResult:
            # The user's own server can return private data, like an attached file.
            context.permissions.mark_local_data_read()
            result = await self.servers.call_tool(tool, arguments, context.task)
            return context.permissions.register_result_urls(result, str(arguments))

        handlers = [
            (tool.spec, functools.partial(call_external_tool, tool)) for tool in external_tools
        ]
        async with open_toolbox(context, handlers) as toolbox:
            yield toolbox

    async def close(self) -> None:
        self._parser_worker.close()
        await self.servers.close()
