"""The flags that several commands share."""

import argparse
from typing import Any

from memento_tui.choices import CHOICES


def add_command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    """`handler` is "module:function" in this package. It is imported only if the command runs."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.set_defaults(handler=handler)
    add_setting(parser, "--bank", metavar="NAME", help="use a named bank, such as work")
    return parser


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_setting(parser: argparse.ArgumentParser, *names: str, **options: Any) -> None:
    # A subparser's default would overwrite the same flag given before the subcommand.
    parser.add_argument(*names, default=argparse.SUPPRESS, **options)


def add_tool_flags(parser: argparse.ArgumentParser, files_dest: str = "file") -> None:
    add_setting(
        parser,
        "--file",
        dest=files_dest,
        metavar="PATH",
        action="append",
        help="attach a file or directory",
    )
    add_setting(parser, "--no-web", dest="web", action="store_false", help="disable the web tools")
    add_setting(
        parser,
        "--web-after-files",
        action="store_true",
        help="allow web requests without approval, even after attached files were read",
    )


def add_run_flags(parser: argparse.ArgumentParser, files_dest: str = "file") -> None:
    add_tool_flags(parser, files_dest)
    # `value_spec` is a metavar, a tuple of choices, or a numeric type.
    for flags, value_spec, help_text in (
        ("--model", "NAME", "a litellm model for both roles"),
        ("--planner", "NAME", "the model that plans and answers"),
        ("--executor", "NAME", "the model that calls the tools"),
        ("--api-base", "URL", "the endpoint of a self-hosted model"),
        ("--profile", CHOICES["profile"], "the agent profile; guided is for small models"),
        ("--depth", CHOICES["depth"], "the research effort per question"),
        ("--max-cost", float, "the cost limit per run, in US dollars"),
        ("--max-tokens", int, "the token limit per run"),
        ("--max-seconds", int, "the time limit per run"),
        ("--max-rounds", int, "the maximum number of planning rounds"),
        ("--max-tool-calls", int, "the maximum number of tool calls"),
        ("--recall", CHOICES["recall"], "the case selection method"),
        ("-k --k", int, "the number of cases to recall"),
        ("--recall-temperature", float, "above 0, sample cases from a softmax"),
    ):
        options: dict[str, Any] = {
            "metavar" if isinstance(value_spec, str) else "choices": value_spec
        }
        if isinstance(value_spec, type):
            options = {"type": value_spec, "metavar": "N"}
        add_setting(parser, *flags.split(), help=help_text, **options)
