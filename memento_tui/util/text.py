"""Small text helpers that every layer shares."""

import re
from typing import Any

# Escape sequences are matched first, so that their printable parameters are removed too.
_CONTROL_SEQUENCE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_URL = re.compile(r"https?://[^\s<>\"`\[\]]+|https?://\[[0-9a-f:.]+\][^\s<>\"`]*", re.IGNORECASE)


def strip_control_characters(text: str) -> str:
    """Remove escape sequences, control characters except tab and newline, and bidi controls."""
    return _CONTROL_SEQUENCE.sub("", text)


def sanitize_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {strip_control_characters(key): sanitize_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return [sanitize_json(child) for child in value]
    return strip_control_characters(value) if isinstance(value, str) else value


def to_single_line(text: str, limit: int | None = None) -> str:
    line = " ".join(strip_control_characters(text).split())
    return line if limit is None else truncate_text(line, limit)


def truncate_text(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def extract_urls(text: str) -> list[str]:
    """Return the URLs in `text`, without trailing punctuation or unbalanced parentheses."""
    urls = []
    for match in _URL.findall(text):
        url = match.rstrip(".,;:!?'")
        unbalanced_count = max(url.count(")") - url.count("("), 0)
        trailing_count = len(url) - len(url.rstrip(")"))
        urls.append(url[: len(url) - min(unbalanced_count, trailing_count)].rstrip(".,;:!?'"))
    return urls


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
