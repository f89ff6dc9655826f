"""Excel, ODS, CSV and TSV. Each passage is a header and some rows, located by cell range."""

import io
from collections.abc import Iterator, Sequence
from datetime import date, time
from typing import Any

from memento_tui.documents.document import PASSAGE_SIZE, Block, Document
from memento_tui.documents.readers.archive import open_zip
from memento_tui.errors import ToolFailure
from memento_tui.util.decoding import decode_text
from memento_tui.util.delimited import find_header_row, parse_delimited_rows
from memento_tui.util.text import pluralize

Grid = Sequence[Sequence[Any]]


def iterate_sheets(data: bytes, name: str) -> Iterator[tuple[str, Grid]]:
    """Yield each sheet's name and cells. Delimited text is one sheet with an empty name."""
    is_text = not data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if is_text and not name.lower().endswith((".xlsx", ".xlsm", ".xlsb", ".ods")):
        yield "", list(parse_delimited_rows(decode_text(data, name)))
        return
    import python_calamine

    if data.startswith(b"PK") or not name.lower().endswith(".xls"):
        open_zip(data, name).close()
    try:
        workbook = python_calamine.load_workbook(io.BytesIO(data))
    except python_calamine.PasswordError as error:
        raise ToolFailure(f"{name} needs a password. Attach an unlocked copy.") from error
    for sheet_name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
        yield sheet_name, sheet.to_python(skip_empty_area=False)


def parse_document(data: bytes, name: str) -> Document:
    return Document(
        name, [block for sheet in iterate_sheets(data, name) for block in _split_sheet(*sheet)]
    )


def format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date | time) else " ".join(str(cell).split())


def format_column_letters(column_number: int) -> str:
    quotient, remainder = divmod(column_number - 1, 26)
    return (format_column_letters(quotient) if quotient else "") + chr(ord("A") + remainder)


def _split_sheet(sheet_name: str, grid: Grid) -> Iterator[Block]:
    lines = [" | ".join(map(format_cell, row)).rstrip("| ") for row in grid]
    if not any(lines):
        return
    header_index = find_header_row(grid)
    data_row_indexes = [index for index in range(header_index + 1, len(lines)) if lines[index]]
    heading = f"{sheet_name or 'table'} of {pluralize(len(data_row_indexes), 'row')}"
    last_column = format_column_letters(max(map(len, grid)))
    sheet_prefix = f"sheet {sheet_name}, " if sheet_name else ""

    def make_block(first_index: int, last_index: int, rows: list[str]) -> Block:
        location_suffix = f", {sheet_prefix}cells A{first_index + 1}:{last_column}{last_index + 1}"
        return Block(
            "\n".join(filter(None, rows)),
            heading,
            location_suffix,
            starts_passage=True,
            keep_together=True,
        )

    if any(lines[:header_index]) or not data_row_indexes:
        yield make_block(0, header_index, lines[: header_index + 1])
    start, size = 0, 0
    for end, index in enumerate(data_row_indexes, 1):
        size += len(lines[index])
        if size >= PASSAGE_SIZE - len(lines[header_index]) or end == len(data_row_indexes):
            yield make_block(
                data_row_indexes[start],
                index,
                [lines[header_index], *lines[data_row_indexes[start] : index + 1]],
            )
            start, size = end, 0
