"""The argument parser, with every command and flag."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from memento_tui.cli.arguments import (
    add_command,
    add_json_flag,
    add_run_flags,
    add_setting,
    add_tool_flags,
)
from memento_tui.cli.bank_parser import add_bank_commands

DEFAULT_HANDLER = "interactive:run_app"


class _SingleLineErrorParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"memento {version('memento-tui')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _SingleLineErrorParser(
        prog="memento",
        description="A research agent that learns from your ratings. "
        "Run it without a command to open the app.",
    )
    parser.set_defaults(handler=DEFAULT_HANDLER)
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version")
    parser.add_argument("--theme", metavar="NAME", help="the app's colour theme")
    add_setting(parser, "--bank", metavar="NAME", help="use a named bank, such as work")
    add_run_flags(parser, files_dest="app_file")
    _add_review_flag(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    _add_research_commands(commands)
    _add_history_commands(commands)
    bank = commands.add_parser("bank", help="manage the case bank")
    add_bank_commands(bank.add_subparsers(title="commands", metavar="COMMAND", required=True))
    _add_setup_commands(commands)
    _add_eval_command(commands)
    return parser


def _add_review_flag(parser: argparse.ArgumentParser) -> None:
    add_setting(
        parser, "--review", dest="review_plan", action="store_true", help="review each plan first"
    )


def _add_run_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_id", metavar="RUN_ID", help="an id from `ask` or `history`, or `last`")


def _add_research_commands(commands: Any) -> None:
    ask = add_command(commands, "ask", "research:ask_question", "research one question")
    ask.add_argument("question", metavar="QUESTION", help="piped text is attached to it")
    ask.add_argument("--no-stdin", dest="stdin", action="store_false", help="do not read stdin")
    again = add_command(commands, "again", "research:repeat_run", "repeat a run and show changes")
    again.add_argument("--only-changes", action="store_true", help="print nothing if unchanged")
    resume = add_command(commands, "resume", "research:resume_run", "resume an interrupted run")
    for command in (again, resume):
        _add_run_id(command)
    for command in (ask, again, resume):
        add_json_flag(command)
        add_run_flags(command)

    rate = add_command(commands, "rate", "research:rate_run", "rate a run, or clear its rating")
    _add_run_id(rate)
    rate.add_argument("rating", choices=["up", "down", "clear"], type=str.lower)
    reason_help = "wrong, unsupported, incomplete, too slow, or free text"
    rate.add_argument("--why", metavar="TEXT", default="", help=reason_help)

    chat = add_command(commands, "chat", "interactive:run_line_mode", "chat in line mode")
    add_run_flags(chat)
    _add_review_flag(chat)

    tool = add_command(
        commands, "tool", "research:call_tool", "call one tool as the executor would"
    )
    tool.add_argument("name", metavar="NAME")
    tool.add_argument("arguments", metavar="ARGUMENTS_JSON")
    add_tool_flags(tool)

    serve = add_command(
        commands, "serve", "interactive:run_mcp_server", "run an MCP server on stdio"
    )
    add_run_flags(serve)
    add_setting(serve, "--share-local-cases", action="store_true", help="also recall local cases")


def _add_history_commands(commands: Any) -> None:
    history = add_command(commands, "history", "history:search_runs", "list or search earlier runs")
    history.add_argument("words", metavar="WORD", nargs="*")
    history.add_argument("--limit", metavar="N", type=int, default=20, help="default: 20")

    show = add_command(commands, "show", "history:show_run", "print or save an earlier run")
    _add_run_id(show)
    show.add_argument("--thread", action="store_true", help="include every run of its thread")
    show.add_argument("--save", metavar="FILE", type=Path, help="save as .md, .html or .bib")
    show.add_argument("--force", action="store_true", help="overwrite FILE if it exists")

    spending = add_command(
        commands, "spending", "history:show_spending", "show costs by day and model"
    )
    spending.add_argument("--days", metavar="N", type=int, default=30, help="default: 30")
    for command in (history, show, spending):
        add_json_flag(command)


def _add_setup_commands(commands: Any) -> None:
    mcp = commands.add_parser("mcp", help="manage external MCP servers")
    mcp_commands = mcp.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add = add_command(mcp_commands, "add", "setup:add_servers", "add servers")
    name_help = "a name, or mcpServers JSON: as text, as a file, or - for stdin"
    add.add_argument("name", metavar="NAME_OR_JSON", help=name_help)
    add.add_argument("target", metavar="COMMAND_OR_URL", nargs=argparse.REMAINDER)
    add_command(mcp_commands, "list", "setup:list_servers", "start each server, and list its tools")
    remove = add_command(mcp_commands, "remove", "setup:remove_server", "remove a server")
    remove.add_argument("name", metavar="NAME")

    add_run_flags(add_command(commands, "doctor", "setup:run_doctor", "check the configuration"))
    completion = add_command(
        commands, "completion", "setup:print_completion", "print a shell completion script"
    )
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])


def _add_eval_command(commands: Any) -> None:
    parser = add_command(
        commands, "eval", "evaluate:run_evaluation", "score the agent on a set of questions"
    )
    add = parser.add_argument
    add("path", metavar="FILE", type=Path, help="DeepResearcher, GAIA, SimpleQA, HLE, or a table")
    add("--out", metavar="PATH", type=Path, help="the output directory; reuse it to resume")
    arms_help = "ladder, or any of executor, tools, planner, similar, learned and mlp"
    add("--arms", metavar="ARM", nargs="+", type=str.lower, help=arms_help)
    add("--compare", metavar="NAME", nargs="+", help="run each arm with each of these models")
    add("--ks", metavar="K", nargs="+", type=int, help="the numbers of recalled cases to sweep")
    add("--iterations", metavar="N", type=int, default=1, help="the number of training passes")
    add("--attempts", metavar="K", type=int, default=1, help="attempts per question, for pass@K")
    held_out_help = "the fraction of questions not trained on; default: 0.5 with several iterations"
    add("--held-out", metavar="SHARE", type=float, help=held_out_help)
    add("--judge", metavar="NAME", default="", help="a model that scores partial match")
    add("--limit", metavar="N", type=int, help="use a seeded sample of N questions")
    add("--parallel", metavar="N", type=int, default=4, help="concurrent questions; default: 4")
    add("--budget", metavar="USD", type=float, default=10, help="the spending cap; default: 10")
    add_run_flags(parser)
