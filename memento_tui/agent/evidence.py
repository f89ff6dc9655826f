"""Numbers the passages that tools return in a thread. Nothing else can become a source."""

from collections.abc import Iterable
from dataclasses import replace

from memento_tui.records import Passage, ToolResult


class Evidence:
    def __init__(self, earlier_passages: Iterable[Passage] = ()) -> None:
        self._numbered = {passage: passage for passage in earlier_passages}
        self._last_number = max((passage.n for passage in self._numbered), default=0)

    @property
    def passages_by_number(self) -> dict[int, Passage]:
        return {passage.n: passage for passage in self._numbered.values()}

    def number_passages(self, result: ToolResult) -> ToolResult:
        """Return `result` with citation numbers. A passage that is already known keeps its own."""
        for passage in result.passages:
            if passage not in self._numbered:
                self._last_number += 1
                self._numbered[passage] = replace(passage, n=self._last_number)
        return replace(result, passages=tuple(self._numbered[p] for p in result.passages))
