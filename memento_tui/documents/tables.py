"""Reads a whole table as rows of typed values, for use in sandboxed code."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memento_tui.documents import cell_types, readers
from memento_tui.documents.attachments import read_file_bytes
from memento_tui.documents.readers import archive, sheets
from memento_tui.errors import ToolFailure, wrap_parser_errors
from memento_tui.util.delimited import find_header_row

_TOTAL_LABEL = re.compile(
    r"(?:grand |sub ?)?(?:totals?|sum|summe|gesamt|totaal|合计|总计|合計):?", re.I
)


@dataclass(frozen=True)
class Table:
    rows: list[dict[str, Any]]
    notes: list[str]
    """Describes the rows that were dropped and the values that were converted."""


def read_table(
    path: Path, sheet: str | None = None, decimal: str | None = None, dates: str | None = None
) -> Table:
    """`decimal` ("." or ",") and `dates` ("dmy" or "mdy") are required only for ambiguous cells."""
    with wrap_parser_errors(path.name):
        grid, notes = _select_sheet(path, sheet)
    header_index = find_header_row(grid)
    is_headerless = all(cell_types.is_number(cell) for cell in grid[header_index])
    numbered_rows = [
        (n, row)
        for n, row in enumerate(grid, 1)
        if n > header_index + 1 - is_headerless and _has_content(row)
    ]
    if numbered_rows and _is_total_row(numbered_rows[-1][1]):
        notes.append(f"Row {numbered_rows.pop()[0]} is a total, and was left out.")
    if (
        not is_headerless
        and len(numbered_rows) > 2
        and _is_units_row(numbered_rows[0][1], numbered_rows[1:])
    ):
        notes.append(
            f"Row {numbered_rows.pop(0)[0]} holds no values, only labels, and was left out."
        )
    column_count = max(len(row) for row in (grid[header_index], *(row for _, row in numbered_rows)))
    names = _make_column_names([] if is_headerless else grid[header_index], column_count)
    row_numbers = [n for n, _ in numbered_rows]
    raw_columns = {
        name: [row[index] if index < len(row) else "" for _, row in numbered_rows]
        for index, name in enumerate(names)
    }
    decimal = decimal or cell_types.detect_decimal_mark(
        cell for column in raw_columns.values() for cell in column[:500]
    )
    columns = {}
    for index, (name, column) in enumerate(raw_columns.items()):
        if _has_content(column) or _has_content(grid[header_index][index : index + 1]):
            columns[name] = cell_types.convert_column(
                name, column, row_numbers, decimal, dates, notes
            )
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Table(rows, notes)


def _select_sheet(path: Path, requested_sheet: str | None) -> tuple[sheets.Grid, list[str]]:
    data, name = read_file_bytes(path), path.name
    if readers.get_reader_name(name) == "archive":
        grids = {
            f"{member} {sheet}".strip(): grid
            for member, contents in archive.iterate_members(data, name)
            if readers.get_reader_name(member) == "sheets"
            for sheet, grid in sheets.iterate_sheets(contents, member)
        }
    else:
        grids = dict(sheets.iterate_sheets(data, name))
    grids = {sheet: grid for sheet, grid in grids.items() if any(map(_has_content, grid))}
    if not grids:
        raise ToolFailure(f"{name} holds no table.")
    sheet_list = ", ".join(map(repr, grids))
    if requested_sheet is None or "" in grids:
        notes = (
            [f"{name} has the sheets {sheet_list}. The first was read."] if len(grids) > 1 else []
        )
        return next(iter(grids.values())), notes
    for sheet, grid in grids.items():
        if sheet.casefold() == str(requested_sheet).casefold():
            return grid, []
    raise ToolFailure(f"{name} has no sheet {requested_sheet!r}. It has {sheet_list}.")


def _has_content(cells: Any) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _is_total_row(row: Any) -> bool:
    words = [
        cell.strip() for cell in row if _has_content([cell]) and not cell_types.is_number(cell)
    ]
    return len(words) == 1 and bool(_TOTAL_LABEL.fullmatch(words[0]))


def _is_units_row(row: Any, data_rows: list[tuple[int, Any]]) -> bool:
    """Return whether `row` has labels in the columns that are numeric in `data_rows`."""
    sample = [other for _, other in data_rows[:20] if len(other) == len(row)]
    numeric_column_cells = [
        c for n, c in enumerate(row) if sample and all(cell_types.is_number(r[n]) for r in sample)
    ]
    labels = [cell for cell in numeric_column_cells if not cell_types.is_missing(cell)]
    return bool(labels) and not any(re.search(r"\d\d|^\d", str(cell)) for cell in row)


def _make_column_names(header: Any, column_count: int) -> list[str]:
    name_counts: Counter[str] = Counter()
    names = []
    for index in range(column_count):
        name = sheets.format_cell(header[index]) if index < len(header) else ""
        name_counts[name] += 1
        unique_name = f"{name} {name_counts[name]}" if name_counts[name] > 1 else name
        names.append(unique_name if name else sheets.format_column_letters(index + 1))
    return names
