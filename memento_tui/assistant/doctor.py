"""Checks each part of the set-up, and says how to fix what is broken."""

import asyncio
import importlib.util
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal

from memento_tui import paths
from memento_tui.assistant.assistant import Assistant
from memento_tui.assistant.model_registry import ROLES
from memento_tui.errors import MementoError, format_error
from memento_tui.events import Emit, ignore_event
from memento_tui.models.config import ModelConfig, get_fallback_config, get_model_config
from memento_tui.records import Prompt, make_user_message
from memento_tui.util.text import pluralize, to_single_line

_SERVER_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Diagnostic:
    name: str
    state: Literal["ok", "off", "broken"]
    detail: str

    def __str__(self) -> str:
        return f"{self.state:7}{self.name}: {to_single_line(self.detail)}"


async def check_model(assistant: Assistant, config: ModelConfig, emit: Emit) -> str:
    """Send one short prompt. Raise ModelError if the model does not answer."""
    model = await assistant.load_chat_model(config, emit)
    await model.complete_prompt(Prompt([make_user_message("Say OK.")], max_tokens=16), ignore_event)
    return f"{config.name} answers."


async def run_diagnostics(assistant: Assistant, emit: Emit = ignore_event) -> list[Diagnostic]:
    settings = assistant.settings
    configs = {role.title(): get_model_config(settings, role) for role in ROLES} | {
        f"{role.title()}'s fallback": config
        for role in ROLES
        if (config := get_fallback_config(settings, role))
    }
    model_checks = {
        c: asyncio.ensure_future(check_model(assistant, c, emit)) for c in {*configs.values()}
    }
    server_diagnostics = await check_servers(assistant)
    diagnostics = await asyncio.gather(
        *(_run_check(name, model_checks[config]) for name, config in configs.items()),
        _run_check("Web search", _check_web_search(assistant), is_required=settings.web),
        _run_check("Python", _check_tool(assistant, "run_python", code="6 * 7")),
        _run_check(
            "numpy and pandas",
            _check_tool(assistant, "run_python", code="import numpy"),
            is_required=False,
        ),
        _run_check("Bank", asyncio.to_thread(_check_bank, assistant)),
        _run_check("Embedder", _check_embedder(assistant, emit)),
    )
    if importlib.util.find_spec("av"):
        diagnostics.append(Diagnostic("Audio", "ok", f"{settings.transcriber} will transcribe."))
    else:
        diagnostics.append(
            Diagnostic("Audio", "off", 'To read recordings, run pip install ".[audio]".')
        )
    return [*diagnostics, *server_diagnostics, Diagnostic("Log", "ok", str(paths.get_log_path()))]


async def check_servers(assistant: Assistant) -> list[Diagnostic]:
    """Start the user's MCP servers, and report on each."""
    error_messages = await assistant.external_servers.wait_until_ready(_SERVER_TIMEOUT_SECONDS)
    hint = f"Fix it in {paths.get_servers_path()}, or use `memento mcp remove`."
    diagnostics = [
        Diagnostic(
            f"MCP server {name}",
            "ok",
            f"{pluralize(len(c.tools), 'tool')}, from {c.config.summary}",
        )
        for name, c in sorted(assistant.external_servers.connections.items())
        if c.startup_finished.is_set() and not c.error_message
    ]
    diagnostics += (Diagnostic("MCP", "broken", f"{message} {hint}") for message in error_messages)
    return diagnostics or [
        Diagnostic("MCP servers", "off", "None yet. Add one with `memento mcp add`.")
    ]


async def _run_check(name: str, check: Awaitable[str], is_required: bool = True) -> Diagnostic:
    try:
        return Diagnostic(name, "ok", await check)
    except Exception as error:
        return Diagnostic(name, "broken" if is_required else "off", format_error(error))


async def _check_web_search(assistant: Assistant) -> str:
    if not assistant.settings.web:
        raise MementoError("The web tools are turned off.")
    hint = "Check your connection, or set searxng_url or BRAVE_API_KEY."
    return await _check_tool(assistant, "web_search", hint, query="tides")


async def _check_tool(assistant: Assistant, name: str, hint: str = "", **arguments: str) -> str:
    result = await assistant.call_tool(name, arguments, assistant.new_thread())
    if result.failed:
        raise MementoError(f"{result.text} {hint}")
    return "It works."


def _check_bank(assistant: Assistant) -> str:
    assistant.bank.check_integrity()
    return (
        f"{pluralize(len(assistant.bank), 'case')} in {assistant.bank.path}, intact and writable."
    )


async def _check_embedder(assistant: Assistant, emit: Emit) -> str:
    await assistant.update_q(emit)
    return f"{assistant.settings.embedder} is loaded."
