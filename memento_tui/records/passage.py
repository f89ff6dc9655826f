"""Evidence and citations."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Paper:
    JSON_KEYS = "authors year doi venue notice"

    authors: tuple[str, ...] = ()
    year: str = ""
    doi: str = ""
    venue: str = ""
    notice: str = ""
    """A retraction, a withdrawal or an expression of concern."""


@dataclass(frozen=True)
class Passage:
    """Text that a tool returned, with its location."""

    JSON_KEYS = "title location text code paper n"

    title: str
    location: str
    text: str
    code: str = ""
    """The code that printed `text`, if any."""
    paper: Paper | None = None
    n: int = field(default=0, compare=False)
    """Its citation number in one thread. Equality ignores it, so never cache a Passage by value."""


@dataclass(frozen=True)
class Source:
    """A cited passage. `context` is its whole text, and `quote` the supporting part."""

    JSON_KEYS = "n title location quote context code paper"

    n: int
    title: str
    location: str
    quote: str
    context: str
    code: str = ""
    paper: Paper | None = None

    def split_context(self) -> tuple[str, str, str]:
        """Return the text before the quote, the quote and the text after it.

        A saved quote can be empty. The whole context is then returned as the quote.
        """
        return self.context.partition(self.quote) if self.quote.strip() else ("", self.context, "")


@dataclass(frozen=True)
class Claim:
    """A factual sentence of an answer, with the result of its citation check."""

    JSON_KEYS = "text status sources problem"

    text: str
    status: Literal["matched", "computed", "unverified"]
    sources: tuple[int, ...] = ()
    problem: str = ""
