"""The difference between two answers to the same question."""

from dataclasses import dataclass

from memento_tui.citations.lexical.fact_changes import AnswerFacts, find_changed_sentences
from memento_tui.citations.markers import strip_markers
from memento_tui.records import Run
from memento_tui.records.locator import Locator


@dataclass(frozen=True)
class AnswerDiff:
    JSON_KEYS = "since removed added lost_sources new_sources"

    since: str
    removed: list[str]
    added: list[str]
    lost_sources: list[str]
    new_sources: list[str]

    @classmethod
    def from_runs(cls, old: Run, new: Run) -> "AnswerDiff":
        old_sentences, new_sentences = _get_sentences(old), _get_sentences(new)
        removed_indexes, added_indexes = find_changed_sentences(
            AnswerFacts.from_texts(old_sentences, _get_evidence(old)),
            AnswerFacts.from_texts(new_sentences, _get_evidence(new)),
            new.task,
        )
        return cls(
            since=old.started_at,
            removed=[old_sentences[index] for index in removed_indexes],
            added=[new_sentences[index] for index in added_indexes],
            lost_sources=_find_unmatched_sources(old, new),
            new_sources=_find_unmatched_sources(new, old),
        )

    @property
    def lines(self) -> list[str]:
        texts_by_prefix = {
            "- ": self.removed,
            "+ ": self.added,
            "- source: ": self.lost_sources,
            "+ source: ": self.new_sources,
        }
        return [prefix + text for prefix, texts in texts_by_prefix.items() for text in texts]

    def __str__(self) -> str:
        day = self.since[:10]
        return (
            "\n".join([f"Changed since {day}", *self.lines])
            if self.lines
            else f"Nothing changed since {day}."
        )


def _get_sentences(run: Run) -> list[str]:
    answer = strip_markers(run.answer, {source.n for source in run.sources})
    texts = [claim.text for claim in run.claims] or filter(None, [answer])
    return [" ".join(text.split()) for text in texts]


def _get_evidence(run: Run) -> str:
    return "\n".join(source.context for source in run.sources)


def _find_unmatched_sources(run: Run, other: Run) -> list[str]:
    """Return the locations that `run` cites in documents that `other` does not use."""
    # A rewording can lose its citation, so an uncited answer is compared by what it retrieved.
    other_uris = {Locator.from_location(s.location).uri for s in other.sources or other.evidence}
    locations = {Locator.from_location(s.location).uri: s.location for s in run.sources}
    return [location for uri, location in locations.items() if uri not in other_uris]
