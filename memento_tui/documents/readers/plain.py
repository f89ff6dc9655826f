"""Plain text, source code and other line-based formats."""

from collections.abc import Iterator
from itertools import groupby

from memento_tui.documents.document import PASSAGE_SIZE, Block, Document
from memento_tui.util.decoding import decode_text


def parse_document(data: bytes, name: str) -> Document:
    return Document(name, list(split_paragraphs(decode_text(data, name).splitlines())))


def split_paragraphs(lines: list[str], first_line: int = 1, heading: str = "") -> Iterator[Block]:
    """Yield one block per paragraph, or one per line if a paragraph exceeds PASSAGE_SIZE."""
    numbered_lines = enumerate(lines, first_line)
    for has_text, group in groupby(numbered_lines, key=lambda item: bool(item[1].strip())):
        if has_text:
            parts = list(group)
            paragraph = "\n".join(line for _, line in parts)
            if len(paragraph) <= PASSAGE_SIZE:
                parts = [(parts[0][0], paragraph)]
            for line_number, text in parts:
                yield Block(text, heading, f", line {line_number}")
