"""The long-running commands: the app, line mode and the MCP server."""

import asyncio
import sys
from argparse import Namespace

from memento_tui.cli.options import get_file_arguments, get_setting_overrides, load_settings
from memento_tui.errors import UsageError
from memento_tui.worker import raise_gc_thresholds


def run_app(args: Namespace) -> int:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError('The app needs a terminal. From a script, use `memento ask "QUESTION"`.')
    raise_gc_thresholds()
    from memento_tui.frontends.tui.app import MementoApp

    app = MementoApp(get_setting_overrides(args), get_file_arguments(args))
    app.run()
    return app.return_code or 0


def run_line_mode(args: Namespace) -> int:
    raise_gc_thresholds()
    from memento_tui.frontends.line_mode import LineMode

    asyncio.run(LineMode(get_setting_overrides(args), get_file_arguments(args)).run_session())
    return 0


def run_mcp_server(args: Namespace) -> int:
    raise_gc_thresholds()
    from memento_tui.frontends import mcp_server

    asyncio.run(mcp_server.serve_stdio(load_settings(args), get_file_arguments(args)))
    return 0
