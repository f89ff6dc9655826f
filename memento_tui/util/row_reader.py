"""Reads the rows of a case or question file: JSON Lines, a JSON array or CSV."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memento_tui.errors import BankError, UsageError
from memento_tui.util.decoding import decode_text
from memento_tui.util.delimited import parse_delimited_rows

MAX_UNSTREAMED_BYTES = 500 * 2**20
MAX_LINE_LENGTH = 20 * 2**20

_VALUE_SEPARATOR = re.compile(r"(?:[\s,\[\]\ufeff]|```\w*)*")
_JSON_LINES_START = re.compile(r"(?:\s|```\w*)*\{[^\r\n]*[^\s{]")


@dataclass(frozen=True)
class InvalidRow:
    cause: str


Rows = Iterator[tuple[int, object]]
Columns = tuple[tuple[str, ...], ...]
"""The required columns of a CSV header, each as a tuple of accepted names."""


def read_rows(
    path: Path, columns: Columns, progress: Callable[[int, int], None] = lambda *_: None
) -> Rows:
    """Return (line number, row) pairs. JSON Lines is streamed, so it has no size limit.

    For JSON Lines, `progress` is called with the bytes read and the file size.
    """
    if not path.is_file():
        raise UsageError(f"Cannot read {path}: there is no such file. Check the path.")
    with path.open("rb") as file:
        head = file.read(4_096)
    if head.startswith((b"SQLite format", b"PK\x03\x04")):
        hint = "Use `memento bank restore`" if head[0] == ord("S") else "Save it as CSV"
        raise BankError(f"{path} is not a text file. {hint}.")
    encoding = json.detect_encoding(head)
    head_text, size = head.decode(encoding, "replace"), path.stat().st_size
    if _JSON_LINES_START.match(head_text):
        return _read_json_lines(path, encoding, lambda byte_count: progress(byte_count, size))
    if size > MAX_UNSTREAMED_BYTES:
        raise BankError(
            f"{path} is larger than {MAX_UNSTREAMED_BYTES >> 20} MB. Save it as JSON Lines."
        )
    if size == len(head) and not head_text.strip():  # An empty bank exports an empty file.
        return iter(())
    text = decode_text(path.read_bytes(), str(path))
    return (
        _parse_json_values(text)
        if re.match(r"(?:\s|```\w*)*[\[{]", head_text)
        else _parse_csv(text, path, columns)
    )


def _read_json_lines(path: Path, encoding: str, progress: Callable[[int], None]) -> Rows:
    with path.open(encoding=encoding, errors="surrogateescape") as file:
        for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if not line_number % 2_000:
                progress(os.lseek(file.fileno(), 0, os.SEEK_CUR))
            if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE_LENGTH)
                yield (
                    line_number,
                    InvalidRow(f"it is longer than the limit of {MAX_LINE_LENGTH >> 20} MB"),
                )
            elif re.search("[\udc80-\udcff]", line):
                yield line_number, InvalidRow("it is not UTF-8")
            else:
                yield from ((line_number, row) for _, row in _parse_json_values(line))


def _parse_json_values(text: str) -> Rows:
    """Parse consecutive JSON values, which covers both indented objects and an array."""
    decoder, end, line_number = json.JSONDecoder(), 0, 1
    while (separator := _VALUE_SEPARATOR.match(text, end)) and (start := separator.end()) < len(
        text
    ):
        line_number += text.count("\n", end, start)
        try:
            row, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            suffix = ", and nothing after it can be read" if "\n" in text[start:].strip() else ""
            yield line_number, InvalidRow(f"it is not valid JSON{suffix}")
            return
        yield line_number, row
        line_number += text.count("\n", start, end)


def _parse_csv(text: str, path: Path, columns: Columns) -> Rows:
    header: list[str] = []
    try:
        for line_number, row in enumerate(parse_delimited_rows(text), 1):
            cells = [cell.strip() for cell in row]
            if not header:
                names = [cell.lower() for cell in cells]
                header = names if all({*names} & {*column} for column in columns) else []
            elif any(cells[len(header) :]):
                yield line_number, InvalidRow("it has more cells than the header")
            elif any(cells):
                yield (
                    line_number,
                    {n: c for n, c in zip(header, cells, strict=False) if c or n == "plan"},
                )
    except csv.Error as error:
        raise BankError(f"{path} is not valid CSV: {error}. Save it again.") from error
    if not header:
        required_names = ", ".join(column[0] for column in columns)
        raise BankError(f"{path} is neither JSON nor a table with the columns {required_names}.")
