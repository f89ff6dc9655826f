"""Converts successive drafts of a planner's reply into answer events."""

from dataclasses import dataclass

from memento_tui import events
from memento_tui.agent.plan_parser import extract_partial_answer


@dataclass
class AnswerStream:
    emit: events.Emit
    _emitted_text: str = ""

    def update_draft(self, draft: str) -> None:
        answer = extract_partial_answer(draft)
        if not answer.startswith(self._emitted_text):
            self.emit(events.AnswerWithdrawn())
            self._emitted_text = ""
        if answer != self._emitted_text:
            self.emit(events.AnswerGrew(answer[len(self._emitted_text) :]))
            self._emitted_text = answer
