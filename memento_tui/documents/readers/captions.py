"""SubRip and WebVTT captions, and the grouping of timed text into blocks."""

import html
import re
from collections.abc import Iterable

from memento_tui.documents.document import Block, Document
from memento_tui.util.decoding import decode_text

_CUE = re.compile(r"^(?:(\d+):)?(\d\d):(\d\d)[.,]\d+ +--> .*\n((?:.+\n?)+)", re.MULTILINE)
_PASSAGE_SECONDS = 20


def parse_document(data: bytes, name: str) -> Document:
    cues = _CUE.findall("\n".join(line.strip() for line in decode_text(data, name).splitlines()))
    timed_cues = ((3600 * int(h or 0) + 60 * int(m) + int(s), text) for h, m, s, text in cues)
    return Document(name, group_cues(timed_cues))


def group_cues(cues: Iterable[tuple[float, str]]) -> list[Block]:
    """Merge (start seconds, text) cues into one block per _PASSAGE_SECONDS, without markup."""
    groups: list[tuple[int, list[str]]] = []
    for seconds, text in cues:
        if not groups or seconds - groups[-1][0] >= _PASSAGE_SECONDS:
            groups.append((int(seconds), []))
        groups[-1][1].extend(html.unescape(re.sub(r"<[^>]*>|\{\\[^}]*\}", "", text)).split())
    return [
        Block(
            " ".join(words), location_suffix=f", at {_format_timestamp(start)}", starts_passage=True
        )
        for start, words in groups
    ]


def _format_timestamp(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
