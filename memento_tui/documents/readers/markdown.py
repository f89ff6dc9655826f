"""Markdown, split at its headings."""

import re

from memento_tui.documents.document import Block, Document
from memento_tui.documents.readers.plain import split_paragraphs
from memento_tui.util.decoding import decode_text

_HEADING = re.compile(r"#{1,6}[ \t]+(\S.*)")


def parse_document(data: bytes, name: str) -> Document:
    return Document(name, _split_sections(decode_text(data, name)))


def _split_sections(text: str) -> list[Block]:
    lines = text.splitlines()
    blocks: list[Block] = []
    start, heading, in_code_block = 0, "", False
    for index, line in enumerate(lines):
        if line.lstrip().startswith(("```", "~~~")):
            in_code_block = not in_code_block
        elif not in_code_block and (match := _HEADING.match(line)):
            blocks += split_paragraphs(lines[start:index], start + 1, heading)
            start, heading = index, match[1]
    return [*blocks, *split_paragraphs(lines[start:], start + 1, heading)]
