"""The ClaimVerifier protocol, with its input and output types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from memento_tui.records import Passage
from memento_tui.util.sentences import Span


@dataclass(frozen=True)
class UnverifiedClaim:
    text: str
    """One factual sentence, without citation markers."""
    cited_numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Verdict:
    quotes: dict[Passage, Span] = field(default_factory=dict)
    """The span of each passage that supports the claim, or that comes closest."""
    problem: str = ""
    """Why the claim is unsupported. Empty if it is supported."""
    is_near_miss: bool = False
    """The quotes contain enough of the claim's words, although a detail can differ."""


class ClaimVerifier(Protocol):
    async def verify_claims(
        self, question: str, claims: Sequence[UnverifiedClaim], evidence: Mapping[int, Passage]
    ) -> list[Verdict]:
        """Return one verdict for each claim, in order. `evidence` is keyed by citation number."""
