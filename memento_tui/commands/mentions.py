"""Parses the `@path` mentions in the user's input."""

import os
import re
from pathlib import Path

from memento_tui import paths

_MAX_INLINE_PASTE_LENGTH = 10_000
_MENTION_PATTERN = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))""")
_PATH_PATTERN = re.compile(r"^(?:~|\.{0,2}/)|\.(?:pdf|md|txt|html?|csv|json|py|docx|xlsx)$", re.I)


def split_attachments(text: str) -> tuple[str, list[str]]:
    """Return the question and the mentioned paths. A non-path, such as `@dataclass`, stays text."""
    mentioned_paths: list[str] = []
    masked_text = _MENTION_PATTERN.sub(lambda mention: " " * len(mention[0]), text)
    question_start = len(masked_text) - len(masked_text.lstrip())
    question_end = len(masked_text.rstrip())

    def extract_path(mention: re.Match[str]) -> str:
        quoted_path = mention[1] or mention[2]
        token = quoted_path or mention[3].replace("\\ ", " ")
        path = token if quoted_path or _is_existing_path(token) else token.rstrip(".,;:!?)")
        if not (quoted_path or _is_likely_path(path)):
            return mention[0]
        mentioned_paths.append(path)
        is_inside_question = question_start < mention.start() < question_end
        return (Path(path).name if is_inside_question else "") + token[len(path) :]

    return _MENTION_PATTERN.sub(extract_path, text).strip(), mentioned_paths


def attach_if_long(pasted_text: str) -> str:
    """Save text that is too long for a question to a file, and return a mention of that file."""
    if len(pasted_text) <= _MAX_INLINE_PASTE_LENGTH:
        return pasted_text
    return f' @"{paths.save_paste(pasted_text.encode())}" '


def _is_likely_path(text: str) -> bool:
    parent = text.rpartition("/")[0]
    return _is_existing_path(text) or _is_existing_path(parent) or bool(_PATH_PATTERN.search(text))


def _is_existing_path(path: str) -> bool:
    # Unlike their pathlib equivalents, these functions do not raise on malformed input.
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111
