"""Reorders retrieved passages with the cross-encoder, and removes near duplicates."""

from collections.abc import Sequence

from memento_tui.errors import ModelError
from memento_tui.events import Emit, Notice
from memento_tui.inference.client import InferenceClient
from memento_tui.records import Passage
from memento_tui.util.tokenization import compute_jaccard_similarity, tokenize_words

_DUPLICATE_SIMILARITY = 0.8
_FUSION_RANK_OFFSET = 3


class PassageReranker:
    def __init__(self, inference: InferenceClient) -> None:
        self._inference = inference
        self._is_available = True

    async def load_model(self, emit: Emit) -> None:
        await self._score_texts("", [], emit)

    async def select_passages(
        self, emit: Emit, query: str, passages: Sequence[Passage], count: int
    ) -> tuple[Passage, ...]:
        """Return the best `count` of `passages`, which must be in retrieval order."""
        if len(passages) <= 1:
            return tuple(passages)
        scores = await self._score_texts(query, [f"{p.title}\n{p.text}" for p in passages], emit)
        return fuse_rankings(passages, scores)[:count]

    async def _score_texts(self, query: str, texts: list[str], emit: Emit) -> list[float]:
        if self._is_available:
            try:
                return await self._inference.score_relevance(query, texts, emit)
            except ModelError as error:
                self._is_available = False
                emit(Notice(f"Passages are ranked by keyword only. {error}"))
        return [0.0] * len(texts)


def fuse_rankings(passages: Sequence[Passage], scores: Sequence[float]) -> tuple[Passage, ...]:
    """Apply reciprocal rank fusion to the order of `passages` and that of `scores`.

    Of near duplicates, only the one with the highest score is kept.
    """
    word_sets: dict[int, set[str]] = {}
    for index in sorted(range(len(passages)), key=lambda index: -scores[index]):
        words = set(tokenize_words(passages[index].text))
        if all(
            compute_jaccard_similarity(words, w) <= _DUPLICATE_SIMILARITY
            for w in word_sets.values()
        ):
            word_sets[index] = words
    fused_scores = {
        index: 1 / (_FUSION_RANK_OFFSET + index) + 1 / (_FUSION_RANK_OFFSET + rank)
        for rank, index in enumerate(word_sets)
    }
    return tuple(passages[index] for index in sorted(fused_scores, key=lambda i: -fused_scores[i]))
