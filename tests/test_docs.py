import argparse
import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from memento_tui import Settings, paths
from memento_tui.cli import main
from memento_tui.cli.parser import build_parser
from memento_tui.commands.registry import COMMANDS
from memento_tui.util.private_files import write_private_text

DOCS_DIRECTORY = Path(__file__).parent.parent / "docs"
RELEASED_DOCS_PREFIX = "../tests/fixtures/release-0.1/docs/"
PAGES = ["../README.md", *sorted(path.name for path in DOCS_DIRECTORY.glob("*.md"))]


def read_page(name):
    return (DOCS_DIRECTORY / name).read_text(encoding="utf-8")


def extract_code_blocks(language, *names):
    return re.findall(rf"```{language}\n(.*?)```", "".join(map(read_page, names)), re.DOTALL)


def extract_commands(*names):
    lines = "".join(extract_code_blocks("sh", *names)).splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("memento ")]


def render_reference(parser, summary="", shared_rows=()):
    """Render each command's arguments as Markdown. Top-level flags are listed only once."""
    rows, subcommands = {}, []
    for action in parser._actions[1:]:
        if isinstance(action, argparse._SubParsersAction):
            subcommands = [
                (action.choices[choice.dest], choice.help) for choice in action._choices_actions
            ]
        else:
            value = "\\|".join(action.choices or [action.metavar or ""])
            name = " ".join([*action.option_strings[-1:], value]).strip()
            rows[name] = f"| `{name}` | {action.help or ''} |"
    specific_rows = [row for row in rows.values() if row not in shared_rows]
    run_flags_note = " It takes the flags of a run." * (
        "--model NAME" in rows and bool(shared_rows)
    )
    table = ["", "| Argument | Means |", "|---|---|", *specific_rows] if specific_rows else []
    text = "\n".join(
        [f"## {parser.prog}\n\n{summary[0].upper()}{summary[1:]}.{run_flags_note}", *table]
    )
    shared_rows = shared_rows or [row for name, row in rows.items() if name != "--review"]
    return "\n\n".join(
        [
            text,
            *(
                render_reference(subparser, description, shared_rows)
                for subparser, description in subcommands
            ),
        ]
    )


def test_command_reference_matches_the_parser():
    description = (
        "open the app. From `--file` to `--recall-temperature`, these are the flags of a run. "
        "`tool` takes the first three of them, and every command takes `--bank`"
    )
    text = f"# Command reference\n\n{render_reference(build_parser(), description)}\n"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (DOCS_DIRECTORY / "cli.md").write_text(text, encoding="utf-8")

    assert read_page("cli.md") == text


@pytest.mark.slow
@pytest.mark.parametrize(("index", "expected"), [(0, "Look at an atlas"), (1, "Scattering.")])
@pytest.mark.parametrize("prefix", ["", RELEASED_DOCS_PREFIX], ids=["current", "released"])
def test_python_examples_run(models, tmp_path, index, expected, prefix):
    models.planner = lambda request: "Scattering."
    code = extract_code_blocks("python", f"{prefix}python.md")[index]

    assert expected in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["", RELEASED_DOCS_PREFIX], ids=["current", "released"])
def test_shell_examples_run(models, notes, tmp_path, monkeypatch, prefix):
    models.planner = lambda request: "At noon."
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", None)

    pages = [prefix + name for name in ("usage.md", "bank.md", "tools.md")]
    for arguments in extract_commands(f"{prefix or '../'}README.md", *pages):
        assert (
            main([str(notes) if argument == "~/notes" else argument for argument in arguments]) == 0
        ), arguments
    for arguments in extract_commands(
        f"{prefix}evaluation.md"
    ):  # Parsed only: they use hosted models.
        assert build_parser().parse_args(arguments).judge


@pytest.mark.parametrize(
    "example",
    extract_code_blocks(
        "toml", *PAGES, f"{RELEASED_DOCS_PREFIX}settings.md", f"{RELEASED_DOCS_PREFIX}models.md"
    ),
)
def test_settings_examples_load(example):
    write_private_text(paths.get_settings_path(), example)

    assert Settings.load() != Settings()


@pytest.mark.parametrize("name", PAGES)
def test_link_targets_exist(name):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", read_page(name)):
        assert (path := (DOCS_DIRECTORY / name).parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in read_page(path).lower()


def test_every_setting_and_command_is_documented():
    assert [s.name for s in fields(Settings) if f"`{s.name}`" not in read_page("settings.md")] == []
    assert [c.name for c in COMMANDS if f"`/{c.name}" not in read_page("usage.md")] == []
