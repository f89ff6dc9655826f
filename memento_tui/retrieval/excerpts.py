"""Selects the passages of one document within a size limit. Tool output dominates a run's cost."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from memento_tui.documents.document import split_text
from memento_tui.errors import ToolFailure
from memento_tui.records import Passage, ToolResult
from memento_tui.retrieval.bm25 import ScoredPassage, search_in_memory

DEFAULT_MATCH_COUNT = 6
_PART_LENGTH = 6_000
_MAX_DOCUMENT_FRACTION = 0.085
_MIN_MATCH_COUNT = 2
_SNIPPET_LENGTH = 350
_OPENING_LENGTH = 200


def select_excerpt(
    passages: Sequence[Passage],
    query: str,
    part: int,
    warnings: str,
    search: Callable[[str, int], list[ScoredPassage]] | None = None,
    is_pageable: bool = True,
) -> ToolResult:
    """Return a short document whole. Of a long one, return `part`, or if that is 0, the matches."""
    if not passages:
        raise ToolFailure(warnings or "It has no text to read.")
    parts = _split_into_parts(passages)
    if part > len(parts) or part < 0:
        raise ToolFailure(f"There is no part {part}. The parts are 1 to {len(parts)}.")
    if len(parts) == 1:
        return ToolResult(warnings, tuple(passages))
    search = search or functools.partial(search_in_memory, passages)
    if not part and (matches := [m.passage for m in search(query, 2 * DEFAULT_MATCH_COUNT)]):
        selected, note = _fit_matches(passages, matches, query), "The passages that match best"
    else:
        selected, note = parts[max(part, 1) - 1], f"Part {max(part, 1)}"
    paging_hint = " For more, give a `query` or a `part`." if is_pageable else ""
    note += f" of a document in {len(parts)} parts.{paging_hint} {warnings}"
    return ToolResult(note.strip(), tuple(selected))


def _split_into_parts(passages: Sequence[Passage]) -> list[list[Passage]]:
    parts: list[list[Passage]] = [[]]
    length = 0
    for passage in passages:
        if length > _PART_LENGTH:
            parts.append([])
            length = 0
        parts[-1].append(passage)
        length += len(passage.title) + len(passage.text)
    return parts


def _fit_matches(passages: Sequence[Passage], matches: list[Passage], query: str) -> list[Passage]:
    """Include the opening, which names the author and the date in words that no query contains."""
    max_length = _MAX_DOCUMENT_FRACTION * sum(len(passage.text) for passage in passages)
    selected = matches[:DEFAULT_MATCH_COUNT]
    opening = replace(passages[0], text=next(split_text(passages[0].text, _OPENING_LENGTH)))
    if _measure_output([*selected, opening]) > max_length:  # Many snippets beat a few passages.
        selected = [matches[0], *(_extract_snippet(match, query) for match in matches[1:])]
    while len(selected) > _MIN_MATCH_COUNT and _measure_output([*selected, opening]) > max_length:
        selected.pop()
    return (
        selected if any(opening.text in match.text for match in selected) else [*selected, opening]
    )


def _extract_snippet(passage: Passage, query: str) -> Passage:
    text = passage.text
    if len(text) <= _SNIPPET_LENGTH or " | " in text:  # Table rows need their header.
        return passage
    offsets = [0, *(match.end() for match in re.finditer(r"[.!?]\s|[。！？\n]", text))]
    windows = [Passage("", "", next(split_text(text[o:], _SNIPPET_LENGTH), "")) for o in offsets]
    matches = search_in_memory(windows, query, 1)
    return replace(passage, text=(matches[0].passage if matches else windows[0]).text)


def _measure_output(passages: Sequence[Passage]) -> int:
    """Each distinct heading is printed once."""
    headings = {f"{passage.title} {passage.location}" for passage in passages}
    return sum(map(len, headings)) + sum(len(passage.text) + 20 for passage in passages)
