"""Parses and rewrites the `[n]` and `[unverified]` markers of an answer."""

import re
from collections.abc import Callable, Container

UNVERIFIED = "[unverified]"

# Code spans are matched first, so that a subscript such as `items[1]` is not parsed as a marker.
_MARKER = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`"
    r"|(?P<space> ?)\[(?P<content>\d{1,4}(?:[,;–-] ?\d{1,4})*|unverified)\](?!\()",
    re.DOTALL,
)


def rewrite_markers(text: str, replace_marker: Callable[[re.Match[str], list[int]], str]) -> str:
    """Replace each marker with `replace_marker(match, citation_numbers)`."""
    return _MARKER.sub(
        lambda m: replace_marker(m, _parse_numbers(m["content"])) if m["content"] else m[0], text
    )


def find_cited_numbers(text: str, known_numbers: Container[int]) -> list[int]:
    number_lists = (_parse_numbers(match["content"] or "") for match in _MARKER.finditer(text))
    cited = (
        n for numbers in number_lists if all(n in known_numbers for n in numbers) for n in numbers
    )
    return list(dict.fromkeys(cited))


def strip_markers(text: str, known_numbers: Container[int]) -> str:
    return rewrite_markers(
        text, lambda match, numbers: "" if all(n in known_numbers for n in numbers) else match[0]
    )


def strip_unknown_markers(text: str, known_numbers: Container[int]) -> str:
    """Remove unknown citation numbers, and `[unverified]`, which only the verifier may add.

    Brackets that resemble data, such as `rows[7]` or `[40, 80]`, are kept.
    """

    def replace_marker(match: re.Match[str], numbers: list[int]) -> str:
        follows_word = not match["space"] and text[match.start() - 1 : match.start()].isalnum()
        is_data = len(numbers) > 1 or follows_word or 0 in numbers or max(numbers, default=0) > 999
        return match[0] if numbers and (is_data or numbers[0] in known_numbers) else ""

    return rewrite_markers(text, replace_marker)


def _parse_numbers(content: str) -> list[int]:
    ranges = re.findall(r"(\d+)(?:[–-] ?(\d+))?", content)
    return [n for a, b in ranges for n in range(int(a), max(int(a), int(b or a)) + 1)]
