"""The Document that every reader returns, and its chunking into passages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from memento_tui.records import Passage
from memento_tui.util.text import pluralize, strip_control_characters, to_single_line, truncate_text

PASSAGE_SIZE = 700
_MAX_LISTED_WARNINGS = 3
_BREAK_PATTERNS = (re.compile(r"[.!?]\s|[。！？]"), re.compile(r"\n"), re.compile(r"\s"))


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a row or a page. `location_suffix` is appended to the document's location."""

    text: str
    heading: str = ""
    location_suffix: str = ""
    starts_passage: bool = False
    keep_together: bool = False
    """Raises the size limit at which the block is split, so that rows stay with their header."""


@dataclass(frozen=True)
class PendingMedia:
    """Content that requires a vision model or a transcriber."""

    kind: Literal["picture", "scan", "recording"]
    pages: tuple[int, ...] = ()

    def format_warning(self, name: str) -> str:
        if self.kind != "scan":
            return f"{name} is a {self.kind}, and is unread."
        page_list = truncate_text(", ".join(map(str, self.pages)), 100)
        return f"{name} has {pluralize(len(self.pages), 'scanned page')} unread: {page_list}."


@dataclass(frozen=True)
class Document:
    title: str
    blocks: list[Block]
    warnings: str = ""
    """Describes the content that was not read, for the executor and the user."""
    pending: PendingMedia | None = None

    def split_passages(self, location: str) -> list[Passage]:
        """Merge consecutive blocks under one heading into passages of about PASSAGE_SIZE."""
        groups: list[tuple[Block, list[str]]] = []
        group_size = 0
        for block in self.blocks:
            starts_group = (
                block.starts_passage or not groups or groups[-1][0].heading != block.heading
            )
            for chunk in split_text(
                strip_control_characters(block.text),
                PASSAGE_SIZE * (4 if block.keep_together else 1),
            ):
                # A very short group, such as a heading, is merged with the text that follows it.
                if starts_group or (
                    group_size + len(chunk) > PASSAGE_SIZE and group_size > PASSAGE_SIZE // 8
                ):
                    groups.append((block, []))
                    group_size, starts_group = 0, False
                groups[-1][1].append(chunk)
                group_size += len(chunk) + 1
        return [
            Passage(
                self._format_title(first_block),
                strip_control_characters(location + first_block.location_suffix),
                "\n".join(texts),
            )
            for first_block, texts in groups
        ]

    def _format_title(self, block: Block) -> str:
        parts = dict.fromkeys(
            to_single_line(part, 100) for part in (self.title, block.heading) if part
        )
        return " › ".join(parts)


def format_image_warning(image_count: int) -> str:
    return f"{pluralize(image_count, 'picture')} in it went unread." if image_count else ""


def summarize_warnings(warnings: list[str]) -> str:
    omitted_count = len(warnings) - _MAX_LISTED_WARNINGS
    omission_notice = (
        [f"And {pluralize(omitted_count, 'more file')} went unread, or partly so."]
        if omitted_count > 0
        else []
    )
    return " ".join([*warnings[:_MAX_LISTED_WARNINGS], *omission_notice])


def split_text(text: str, size: int) -> Iterator[str]:
    """Yield chunks of at most `size` characters, split at a sentence, line or word boundary."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            for pattern in _BREAK_PATTERNS:
                if breaks := list(pattern.finditer(text, start + size // 2, end)):
                    end = breaks[-1].end()
                    break
        if chunk := text[start:end].rstrip().lstrip("\n"):
            yield chunk
        start = end
