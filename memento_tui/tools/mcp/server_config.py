"""Reads and writes the external MCP servers, in the `mcpServers` format of other clients."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from memento_tui import paths
from memento_tui.credentials import redact_secrets, register_secret
from memento_tui.errors import SettingsError, UsageError
from memento_tui.util.private_files import write_private_text
from memento_tui.util.text import to_single_line


@dataclass(frozen=True, kw_only=True)
class ServerConfig:
    name: str
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return to_single_line(
            redact_secrets(self.url.partition("?")[0] or shlex.join(self.command[:3])), 100
        )


def read_servers() -> tuple[list[ServerConfig], list[str]]:
    """Return the valid, enabled configs, and an error message for each invalid entry."""
    configs, error_messages = [], []
    for name, entry in _load_entries().items():
        try:
            if not (isinstance(entry, dict) and entry.get("disabled")):
                configs.append(_parse_entry(name, entry))
        except UsageError as error:
            error_messages.append(str(error))
    return configs, error_messages


def add_servers(servers: Mapping[str, Any]) -> None:
    for name, entry in servers.items():
        _parse_entry(name, entry)
    _save_entries(_load_entries() | dict(servers))


def remove_server(name: str) -> None:
    servers = _load_entries()
    if servers.pop(name, None) is None:
        raise UsageError(f"There is no MCP server {name!r}. See `memento mcp list`.")
    _save_entries(servers)


def parse_servers(text: str) -> dict[str, Any]:
    """Parse a complete configuration file, or entries copied from one."""
    import json_repair

    text = text.strip()
    servers = json_repair.loads(f"{{{text}}}" if text.startswith('"') else text)
    for wrapper_key in ("mcp", "mcpServers", "servers"):
        servers = servers.get(wrapper_key, servers) if isinstance(servers, dict) else None
    if not isinstance(servers, dict) or not servers or {"command", "url"} & servers.keys():
        raise UsageError('That names no server. Give JSON like {"mcpServers": {"NAME": {...}}}.')
    return servers


def _parse_entry(name: str, entry: Any) -> ServerConfig:
    def make_error(cause: str) -> UsageError:
        return UsageError(f"The MCP server {to_single_line(name, 60)!r} {cause}.")

    if not isinstance(entry, dict):
        raise make_error("is not a JSON object")
    url = entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl") or ""
    arguments = entry.get("args", [])
    mappings = [entry.get(key) or {} for key in ("env", "headers")]
    if entry.get("type") == "sse":
        raise make_error("uses the deprecated SSE transport. Specify its streamable HTTP URL")
    if not (isinstance(arguments, list) and all(isinstance(mapping, dict) for mapping in mappings)):
        raise make_error("needs a list for args, and objects for env and headers")
    if not (entry.get("command") or str(url).startswith(("http://", "https://"))):
        raise make_error("needs a command, or a url that starts with http:// or https://")
    env, headers = (
        {key: _expand_variables(value) for key, value in mapping.items()} for mapping in mappings
    )
    for key, value in (*env.items(), *headers.items()):
        if re.search("key|token|secret|password|auth", key, re.IGNORECASE):
            register_secret(f"{name} {key}", value.removeprefix("Bearer "))
    command = (
        tuple(map(_expand_variables, [entry["command"], *arguments]))
        if entry.get("command")
        else ()
    )
    return ServerConfig(
        name=to_single_line(name),
        command=command,
        env=env,
        cwd=entry.get("cwd"),
        url=_expand_variables(url),
        headers=headers,
    )


def _expand_variables(value: object) -> str:
    """Expand `${NAME}` from the environment, so that the file need not contain secrets."""
    return re.sub(r"\$\{(?:env:)?(\w+)\}", lambda m: os.environ.get(m[1], ""), str(value))


def _load_entries() -> dict[str, Any]:
    path = paths.get_servers_path()
    try:
        return dict(json.loads(path.read_bytes())["mcpServers"]) if path.exists() else {}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SettingsError(
            f"Cannot read the mcpServers in {path}: {error}. Fix the file."
        ) from error


def _save_entries(servers: Mapping[str, Any]) -> None:
    write_private_text(
        paths.get_servers_path(), json.dumps({"mcpServers": servers}, indent=2) + "\n"
    )
