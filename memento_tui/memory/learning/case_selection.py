"""Selects the candidates that a planner receives, and the reason for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memento_tui.inference.embedder import Vectors
from memento_tui.memory.learning.gp_prior import BASE_RATE
from memento_tui.records import Case, Hit, RecallReason

DUPLICATE_SIMILARITY = 0.95
# Thresholds on Candidate.relevance, which is comparable across embedders.
HIGH_RELEVANCE = 0.6
MEDIUM_RELEVANCE = 0.3
LOW_RELEVANCE = 0.2
MIN_RELEVANCE = 0.1

# Upper confidence bound: add UCB_COEFFICIENT * posterior_std, so that plans with few ratings are
# still explored.
UCB_COEFFICIENT = 2.0
RELEVANCE_WEIGHT = 0.6


@dataclass(frozen=True, kw_only=True)
class RecallOptions:
    temperature: float = 0.0
    """Above 0, cases are sampled from a softmax of their scores instead of taking the top k."""
    include_local: bool = True
    discount_builtin_failures: bool = True
    """Set when a stronger model is in use, for which those failures are weak evidence."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    case: Case
    seq: int
    task_vector: Vectors
    similarity: float
    relevance: float
    """The similarity, rescaled so that this embedder's baseline for unrelated tasks is 0."""
    value: float
    posterior_std: float
    is_discounted: bool
    gumbel_noise: float
    """Taking the top scores with this noise is equivalent to sampling from their softmax."""

    @property
    def is_proven(self) -> bool:
        return self.value - self.posterior_std > BASE_RATE

    @property
    def score(self) -> float:
        upper_bound = self.value + UCB_COEFFICIENT * self.posterior_std
        return upper_bound + RELEVANCE_WEIGHT * self.relevance + self.gumbel_noise

    def to_hit(self, reason: RecallReason) -> Hit:
        return Hit(self.case, self.similarity, self.value, reason)


def select_by_similarity(candidates: Sequence[Candidate], k: int) -> list[Hit]:
    return [candidate.to_hit("alike") for candidate in _sort_by_similarity(candidates)[:k]]


def select_by_value(candidates: Sequence[Candidate], k: int) -> list[Hit]:
    """The paper's policy: the top `k` by Q alone."""
    ranked = sorted(_sort_by_similarity(candidates), key=lambda c: -c.value - c.gumbel_noise)
    return [candidate.to_hit("being tried") for candidate in ranked[:k]]


def select_by_priority(candidates: Sequence[Candidate], k: int, pinned_ids: set[str]) -> list[Hit]:
    """The `learned` policy: the first `k` of `_rank_candidates`, without duplicates."""
    selected: list[tuple[Candidate, RecallReason]] = []
    for candidate, reason in _rank_candidates(candidates, pinned_ids):
        if len(selected) == k:
            break
        if not any(_is_duplicate(candidate, other) for other, _ in selected):
            selected.append((candidate, reason))
    return [candidate.to_hit(reason) for candidate, reason in selected]


def _rank_candidates(
    candidates: Sequence[Candidate], pinned_ids: set[str]
) -> Iterator[tuple[Candidate, RecallReason]]:
    nearest = _sort_by_similarity(candidates)
    yield from ((c, "asked before") for c in nearest if c.similarity >= DUPLICATE_SIMILARITY)
    yield from (
        (c, "pinned") for c in nearest if c.case.id in pinned_ids and c.relevance >= LOW_RELEVANCE
    )

    others = [c for c in nearest if c.similarity < DUPLICATE_SIMILARITY]
    successes = [c for c in others if c.case.reward]
    failures = [c for c in others if not (c.case.reward or c.is_discounted) and c.value < BASE_RATE]
    relevant = [c for c in successes if c.relevance >= HIGH_RELEVANCE and c.value >= BASE_RATE]
    yield from ((c, _classify_success(c)) for c in relevant[:1])
    yield from ((c, "a warning") for c in failures[:1] if c.relevance >= HIGH_RELEVANCE)

    is_on_topic = any(c.relevance >= LOW_RELEVANCE for c in nearest[:1])
    eligible = [
        c for c in successes if c.is_proven or (is_on_topic and c.relevance >= MIN_RELEVANCE)
    ]
    yield from ((c, _classify_success(c)) for c in sorted(eligible, key=lambda c: -c.score))
    yield from ((c, "a warning") for c in failures if c.relevance >= MEDIUM_RELEVANCE)


def _classify_success(candidate: Candidate) -> RecallReason:
    if candidate.is_proven:
        return "proven"
    return "alike" if candidate.relevance >= MEDIUM_RELEVANCE else "being tried"


def _sort_by_similarity(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Descending. Among cases with the same task, the latest comes first."""
    return sorted(candidates, key=lambda c: (-round(c.similarity, 4), -c.seq))


def _is_duplicate(first: Candidate, second: Candidate) -> bool:
    return (
        first.case.reward == second.case.reward
        and float(first.task_vector @ second.task_vector) >= DUPLICATE_SIMILARITY
    )
