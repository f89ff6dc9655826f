"""Removes `<think>` reasoning from a reply, however the stream splits its tags."""

from collections.abc import Callable
from dataclasses import dataclass

from memento_tui.util.text import strip_control_characters

_OPEN_TAG, _CLOSE_TAG = "<think>", "</think>"


@dataclass
class VisibleTextStream:
    """Accumulates a reply, and passes the new text outside its reasoning to `on_text`."""

    on_text: Callable[[str], None]
    raw_text: str = ""
    _emitted_length: int = 0

    def append_chunk(self, chunk: str) -> None:
        self.raw_text += chunk
        if new_text := _strip_leading_reasoning(self.raw_text)[self._emitted_length :]:
            self.on_text(strip_control_characters(new_text))
            self._emitted_length += len(new_text)


def extract_visible_text(reply: str) -> str:
    text = _strip_leading_reasoning(reply)
    # Some chat templates write the opening tag themselves, so only the closing tag arrives.
    before, close_tag, after = text.partition(_CLOSE_TAG)
    return strip_control_characters(
        after.lstrip() if close_tag and _OPEN_TAG not in before else text
    )


def _strip_leading_reasoning(text: str) -> str:
    """The result for a prefix of a reply is a prefix of the result for the whole reply."""
    text = text.lstrip()
    if text.startswith(_OPEN_TAG):
        return _strip_leading_reasoning(text.partition(_CLOSE_TAG)[2])
    return "" if _OPEN_TAG.startswith(text) else text
