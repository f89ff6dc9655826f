"""Parses a passage's location string into its document and its position in that document."""

import re
from dataclasses import dataclass

# Matches every suffix that a reader appends. A comma can also be part of a file name.
_POSITION = r"""(?P<position>
        (?i:(?<=\.zip)),\ .+
      | ,\ (?:page\ (?P<page>\d+) | line\ (?P<line>\d+) | slide\ \d+ | under\ “.*”
            | (?:sheet\ .+,\ )?cells\ [A-Z]+\d+:[A-Z]+\d+ | at\ (?:\$.*|\d+:\d\d:\d\d))
      | (?i:(?<=\.htm)|(?<=\.html)|(?<=\.xhtml))\#(?P<anchor>.+)
    )"""
# A location can have several parses. One whose URI ends in a file extension is preferred.
_URI_PATTERNS = (r"(?P<uri>.*?\.\w+)", r"(?P<uri>.*?)")


@dataclass(frozen=True)
class Locator:
    uri: str
    """The path or URL of the document."""
    position: str = ""
    """The position as displayed, such as "page 3" or "#fees"."""
    page: int | None = None
    line: int | None = None
    anchor: str = ""

    @classmethod
    def from_location(cls, location: str) -> "Locator":
        for uri_pattern in _URI_PATTERNS:
            if match := re.fullmatch(uri_pattern + _POSITION, location, re.VERBOSE | re.DOTALL):
                page, line = (int(match[key]) if match[key] else None for key in ("page", "line"))
                position = match["position"].removeprefix(", ")
                return cls(match["uri"], position, page, line, match["anchor"] or "")
        return cls(location)
