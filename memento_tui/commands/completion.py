"""Completes `/commands` and `@paths`."""

import os
import re
from dataclasses import dataclass
from itertools import islice

from memento_tui.commands.registry import COMMANDS
from memento_tui.util.text import strip_control_characters

_MAX_COMPLETIONS = 40
_MAX_SCANNED_ENTRIES = 20_000
_PATH_PATTERN = re.compile(r"(?:(?<!\S)@|^/(?:import|export|save|save-thread) )((?:\\ |\S)*)\Z")


@dataclass(frozen=True)
class Completion:
    text: str
    replaced_length: int
    """The number of characters before the cursor that `text` replaces."""
    label: str
    description: str = ""


def get_completions(text_before_cursor: str) -> list[Completion]:
    if re.fullmatch(r"/[a-z-]*", text_before_cursor):
        return [
            Completion(f"/{command.name} ", len(text_before_cursor), command.usage, command.summary)
            for command in COMMANDS
            if command.name.startswith(text_before_cursor[1:])
        ]
    if not (match := _PATH_PATTERN.search(text_before_cursor[-1_000:])):
        return []
    parent, slash, escaped_prefix = match[1].rpartition("/")
    prefix = escaped_prefix.replace("\\ ", " ").casefold()
    try:
        directory = os.path.expanduser((parent + slash).replace("\\ ", " "))  # noqa: PTH111
        with os.scandir(directory or ".") as entries:
            names = [
                entry.name + ("/" if entry.is_dir() else "")
                for entry in islice(entries, _MAX_SCANNED_ENTRIES)
                if entry.name.casefold().startswith(prefix) and (prefix or entry.name[0] != ".")
            ]
    except (OSError, ValueError):
        return []
    return [
        Completion(
            name.replace(" ", "\\ ") + ("" if name[-1] == "/" else " "), len(escaped_prefix), name
        )
        for name in sorted(names, key=str.casefold)[:_MAX_COMPLETIONS]
        if name == strip_control_characters(name)
    ]
