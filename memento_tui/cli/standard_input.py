"""Attaches the standard input of `memento ask`.

A pipe, or a file at offset 0, is read to its end however long that takes. A terminal, or a file
that the shell has already read from (a `while read` loop), is read only with `--file -`.
"""

import os
import stat
import sys
import threading

from memento_tui import paths
from memento_tui.documents.readers import MAX_BYTES
from memento_tui.errors import UsageError
from memento_tui.frontends import plain
from memento_tui.util.text import pluralize

_NOTICE_DELAY_SECONDS = 1
_WAITING_NOTICE = "Waiting for the end of stdin, to attach it. To ask without it, add --no-stdin."


def attach_standard_input(files: list[str], is_enabled: bool) -> list[str]:
    """Return `files` without "-", and with a saved copy of stdin if it has any content."""
    other_files = [name for name in files if name != "-"]
    is_requested = other_files != files
    data = _read_to_end() if sys.stdin and (is_requested or (is_enabled and _is_piped())) else b""
    if data.strip():
        path = paths.save_paste(data)
        plain.print_status(f"Attached {pluralize(len(data), 'byte')} from stdin.")
        return [*other_files, str(path)]
    if is_requested:
        raise UsageError("`--file -` attaches stdin, but stdin is empty. Check its producer.")
    return other_files


def _is_piped() -> bool:
    descriptor = sys.stdin.fileno()
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and (offset := os.lseek(descriptor, 0, os.SEEK_CUR)):
        if offset < status.st_size:
            plain.print_status(
                "Not attached: stdin is a partly read file. `--file -` attaches the rest."
            )
        return False
    return not os.isatty(descriptor)


def _read_to_end() -> bytes:
    notice = threading.Timer(_NOTICE_DELAY_SECONDS, plain.print_status, [_WAITING_NOTICE])
    notice.start()
    try:
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    finally:
        notice.cancel()
    if len(data) > MAX_BYTES:
        raise UsageError(f"The piped text is larger than {MAX_BYTES >> 20} MB. Split it.")
    return data
