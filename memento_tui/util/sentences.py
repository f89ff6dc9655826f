"""Sentence boundary detection."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_MARKERS = r"(?: ?\[\d{1,4}(?:[,;–-] ?\d{1,4})*\](?!\())*"
_SENTENCE_END = re.compile(
    rf"""`[^`\n]+`|(?P<stop>[.!?]+[)"'”’*_]*{_MARKERS}(?=\s|$)|[。！？]{_MARKERS})""",
)
_ABBREVIATION = re.compile(
    r"(?:^|[\s.(])(?:[A-Z]|e\.g|i\.e|vs|cf|ca?|pp?|al|No|St|Mt|Dr|Mrs?|Ms|Prof|Gen|Sen|Rep|Gov|Lt"
    r"|Col|Rev|Fig|Inc|Ltd|Co|Corp|Jr|Sr|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$"
)


def find_sentence_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Yield sentence spans. A citation marker after a period is part of the preceding sentence."""
    end = len(text) if end is None else end
    for match in _SENTENCE_END.finditer(text, start, end):
        preceding_text = text[max(start, match.start() - 8) : match.start()]
        if match["stop"] and not (match[0] == "." and _ABBREVIATION.search(preceding_text)):
            yield from _trim_span(text, start, match.end())
            start = match.end()
    yield from _trim_span(text, start, end)


def find_passage_sentence_spans(text: str) -> Iterator[Span]:
    """Yield sentence spans, also splitting at line breaks that are not inside a sentence."""
    start = 0
    for line_end in re.finditer(r"(?<=[^a-z,\s])\n(?![a-z])|\n(?=.*\|)|\n\s*\n|\Z", text):
        yield from find_sentence_spans(text, start, line_end.start())
        start = line_end.end()


def _trim_span(text: str, start: int, end: int) -> Iterator[Span]:
    segment = text[start:end]
    if segment.strip():
        yield end - len(segment.lstrip()), start + len(segment.rstrip())
