"""`memento mcp`, `doctor` and `completion`."""

import argparse
import asyncio
import os
import sys
from contextlib import closing
from pathlib import Path

from memento_tui.cli.options import load_settings
from memento_tui.cli.parser import build_parser
from memento_tui.frontends import plain
from memento_tui.tools.mcp import server_config
from memento_tui.util.decoding import decode_text
from memento_tui.util.text import to_single_line

_PERMISSION_LABELS = {None: "asks", True: "allowed", False: "denied"}


def add_servers(args: argparse.Namespace) -> int:
    if target := [word for index, word in enumerate(args.target) if index or word != "--"]:
        is_url = target[0].startswith(("http://", "https://"))
        servers = {
            args.name: {"url": target[0]} if is_url else {"command": target[0], "args": target[1:]}
        }
    elif args.name == "-":
        servers = server_config.parse_servers(sys.stdin.read())
    else:
        # Path.is_file raises OSError for JSON text that exceeds the maximum file name length.
        is_file = os.path.isfile(args.name)  # noqa: PTH113
        text = decode_text(Path(args.name).read_bytes(), args.name) if is_file else args.name
        servers = server_config.parse_servers(text)
    server_config.add_servers(servers)
    print(to_single_line(f"Added {', '.join(servers)}. `memento mcp list` tries it."))
    return 0


def remove_server(args: argparse.Namespace) -> int:
    server_config.remove_server(args.name)
    print("Removed.")
    return 0


def list_servers(args: argparse.Namespace) -> int:
    from memento_tui.assistant import Assistant
    from memento_tui.assistant.doctor import check_servers

    async def print_servers() -> None:
        async with Assistant(load_settings(args)) as assistant:
            servers = assistant.external_servers
            print(*await check_servers(assistant), sep="\n")
            for tool in servers.list_tools():
                label = _PERMISSION_LABELS[servers.get_permission(tool)]
                print(f"  {label:8}{tool.spec.name}  {to_single_line(tool.spec.description, 60)}")

    asyncio.run(print_servers())
    return 0


def run_doctor(args: argparse.Namespace) -> int:
    from memento_tui.assistant import Assistant
    from memento_tui.assistant.doctor import Diagnostic, run_diagnostics

    async def collect_diagnostics() -> list[Diagnostic]:
        async with Assistant(load_settings(args)) as assistant:
            with closing(plain.ProgressLog()) as log:
                return await run_diagnostics(assistant, log)

    diagnostics = asyncio.run(collect_diagnostics())
    print(*diagnostics, sep="\n")
    return int(any(diagnostic.state == "broken" for diagnostic in diagnostics))


def print_completion(args: argparse.Namespace) -> int:
    import shtab

    def enable_path_completion(parser: argparse.ArgumentParser) -> None:
        for action in parser._actions:
            if action.metavar in ("FILE", "PATH"):
                action.complete = shtab.FILE  # type: ignore[attr-defined]
            for subparser in action.choices.values() if isinstance(action.choices, dict) else ():
                enable_path_completion(subparser)

    enable_path_completion(parser := build_parser())
    print(shtab.complete(parser, args.shell))
    return 0
