"""Parses delimited text, with detection of the delimiter and of the header row."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

_SAMPLE_ROW_COUNT = 200


def parse_delimited_rows(text: str) -> Iterator[list[str]]:
    """Raise `csv.Error` if `text` is malformed."""
    csv.field_size_limit(2**30)

    def create_reader(source: str, delimiter: str) -> Iterator[list[str]]:
        return csv.reader(
            io.StringIO(source, newline=""), delimiter=delimiter, skipinitialspace=True
        )

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        # `csv.Sniffer` fails on a title row, and mistakes decimal commas for delimiters.
        sample = islice(create_reader(text[: 2**18], delimiter), _SAMPLE_ROW_COUNT)
        width_counts = Counter(len(row) for row in sample if len(row) > 1)
        return max(((count, width) for width, count in width_counts.items()), default=(0, 0))

    delimiter = max(",;\t|", key=score_delimiter)
    return (row for row in create_reader(text, delimiter) if not "".join(row[:1]).startswith("```"))


def find_header_row(rows: Sequence[Sequence[object]]) -> int:
    """Return the index of the first nearly full row. Titles and notes above it have fewer cells."""
    cell_counts = [sum(bool(str(cell).strip()) for cell in row) for row in rows[:_SAMPLE_ROW_COUNT]]
    max_cell_count = max(cell_counts, default=0)
    for index, cell_count in enumerate(cell_counts):
        has_unnamed_index_column = (
            cell_count == max_cell_count - 1 > 0 and not str(rows[index][0]).strip()
        )
        precedes_blank_row = (
            0 in cell_counts[index + 1 : index + 4]
            and max_cell_count == 2 < len(cell_counts) - index - 3
        )
        if (
            cell_count >= 0.75 * max_cell_count or has_unnamed_index_column
        ) and not precedes_blank_row:
            return index
    return 0
