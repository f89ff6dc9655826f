"""Manages the external MCP servers, and the names and permissions of their tools."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from memento_tui.documents.document import Block, Document
from memento_tui.documents.readers import plain
from memento_tui.errors import MementoError, ToolFailure
from memento_tui.records import Approval, Approver, ToolResult, ToolSpec
from memento_tui.retrieval import excerpts
from memento_tui.settings import Settings, save_settings
from memento_tui.tools.mcp.server_config import read_servers
from memento_tui.util.text import pluralize, to_single_line, truncate_text

if TYPE_CHECKING:
    from memento_tui.tools.mcp.connection import Connection

# The time from a server's start after which a run proceeds without it.
STARTUP_TIMEOUT_SECONDS = 10.0
_MAX_NAME_LENGTH = 64
_MAX_RESULT_LENGTH = 5_000_000


@dataclass(frozen=True)
class ExternalTool:
    spec: ToolSpec
    connection: Connection
    remote_name: str
    is_offline: bool


class ExternalServers:
    def __init__(self, settings: Settings, approve: Approver | None) -> None:
        self.connections: dict[str, Connection] = {}
        self.settings = settings
        self._approve = approve
        self._approval_lock = asyncio.Lock()
        self._decisions: dict[str, bool] = {}
        self._stopping_tasks: list[asyncio.Task[None]] = []

    def start_servers(self) -> list[str]:
        """Start the servers that are not running, and return the configuration errors."""
        try:
            configs, error_messages = read_servers()
        except MementoError as error:
            return [str(error)]
        enabled_configs = {
            config.name: config for config in configs if self.settings.web or config.command
        }
        for name, connection in list(self.connections.items()):
            if connection.config != enabled_configs.get(name) or (
                connection.error_message and connection.tools
            ):
                self._stopping_tasks.append(self.connections.pop(name).request_stop())
        for name in enabled_configs.keys() - self.connections.keys():
            from memento_tui.tools.mcp.connection import Connection

            self.connections[name] = Connection(enabled_configs[name])
        return error_messages

    async def wait_until_ready(self, timeout: float = 0) -> list[str]:
        """Wait up to `timeout` from each server's start. Return a message for each unusable one."""
        error_messages = self.start_servers()
        for name, connection in sorted(self.connections.items()):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(
                    connection.started_at + (timeout or STARTUP_TIMEOUT_SECONDS)
                ):
                    await connection.startup_finished.wait()
            if connection.error_message or not connection.startup_finished.is_set():
                error_messages.append(
                    connection.error_message or f"The MCP server {name} is not up yet."
                )
        return error_messages

    def list_tools(self) -> list[ExternalTool]:
        """Tools are named `server__tool`, which cannot collide with a built-in tool."""
        tools: dict[str, ExternalTool] = {}
        for server, connection in sorted(self.connections.items()):
            for tool in () if connection.error_message else connection.tools:
                name = _make_unique_name(f"{server}__{tool.name}", tools.__contains__)
                spec = ToolSpec(
                    name, to_single_line(tool.description or "", 1_000), tool.input_schema
                )
                is_offline = bool(tool.annotations and tool.annotations.open_world_hint is False)
                tools[name] = ExternalTool(spec, connection, tool.name, is_offline)
        return list(tools.values())

    def list_offered_tools(self) -> tuple[list[ExternalTool], str]:
        """Return the tools to offer to a model, and a notice about those that lack approval."""
        usable_tools = [tool for tool in self.list_tools() if self.settings.web or tool.is_offline]
        unapproved_tools = (
            [] if self._approve else [t for t in usable_tools if self.get_permission(t) is None]
        )
        tools = [
            tool
            for tool in usable_tools
            if self.get_permission(tool) is not False and tool not in unapproved_tools
        ]
        return tools, (
            f"Withheld {pluralize(len(unapproved_tools), 'MCP tool')}, since nobody is here to "
            "approve. To allow one, list it under allowed_tools, "
            f"such as {unapproved_tools[0].spec.name!r}."
            if unapproved_tools
            else ""
        )

    def get_permission(self, tool: ExternalTool) -> bool | None:
        """Return True if allowed, False if denied, and None if approval is required."""
        name, settings = tool.spec.name, self.settings
        for is_allowed, patterns in (
            (False, settings.denied_tools),
            (True, settings.allowed_tools),
        ):
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                return is_allowed
        return self._decisions.get(name)

    async def call_tool(
        self, tool: ExternalTool, arguments: dict[str, Any], question: str
    ) -> ToolResult:
        await self._require_permission(tool, arguments)
        text = await tool.connection.call_tool(tool.remote_name, arguments, self.settings.timeout)
        paragraphs = plain.split_paragraphs(text[:_MAX_RESULT_LENGTH].splitlines())
        document = Document(tool.spec.name, [Block(paragraph.text) for paragraph in paragraphs])
        passages = document.split_passages(f"MCP server {tool.connection.config.name}")
        return await asyncio.to_thread(
            excerpts.select_excerpt, passages, question, 0, "", is_pageable=False
        )

    async def close(self) -> None:
        tasks = [
            *self._stopping_tasks,
            *(connection.request_stop() for connection in self.connections.values()),
        ]
        self.connections.clear()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _require_permission(self, tool: ExternalTool, arguments: dict[str, Any]) -> None:
        name = tool.spec.name
        async with self._approval_lock:
            is_allowed = self.get_permission(tool)
            if is_allowed is None and self._approve:
                formatted_arguments = truncate_text(
                    json.dumps(arguments, ensure_ascii=False, indent=1), 5_000
                )
                consent = await self._approve(
                    Approval(
                        f"Use {name}?",
                        f"{truncate_text(tool.spec.description, 200)}\n\n{formatted_arguments}",
                        {
                            "once": "Allow once",
                            "always": "Always allow",
                            "no": "Not now",
                            "never": "Never",
                        },
                    )
                )
                is_allowed = consent in ("once", "always")
                if consent in ("always", "never"):
                    self._decisions[name] = is_allowed
                    setting = "allowed_tools" if is_allowed else "denied_tools"
                    save_settings(**{setting: [*getattr(Settings.load(), setting), name]})
        if not is_allowed:
            raise ToolFailure(f"The user did not allow {name}. Continue without it.")


def _make_unique_name(requested_name: str, is_taken: Callable[[str], bool]) -> str:
    """Return a unique name within providers' limits: short, with only [A-Za-z0-9_-]."""
    server, _, tool = re.sub(r"[^\w-]", "_", requested_name, flags=re.ASCII).partition("__")
    base_name = name = f"{server[:20]}__{tool}"[: _MAX_NAME_LENGTH - 4]
    suffix = 1
    while is_taken(name):
        suffix += 1
        name = f"{base_name}_{suffix}"
    return name
