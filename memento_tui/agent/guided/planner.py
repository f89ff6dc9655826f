"""The planner for small models: one round of one or two steps, then a short answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memento_tui.agent.answer_stream import AnswerStream
from memento_tui.agent.guided import prompts
from memento_tui.agent.guided.executor import PASSAGE_COUNT
from memento_tui.agent.plan_parser import MAX_DESCRIPTION_LENGTH, extract_list_items
from memento_tui.agent.protocols import Caller, PassageSelector
from memento_tui.agent.scheduler import find_dependencies
from memento_tui.agent.state import Answer, Plan, RunContext, RunState
from memento_tui.errors import ModelError
from memento_tui.records import Passage, Prompt, Step
from memento_tui.util.text import to_single_line
from memento_tui.util.tokenization import extract_content_words

_MAX_PLAN_TOKENS = 48
_MAX_ANSWER_TOKENS = 80


@dataclass(frozen=True)
class GuidedPlanner:
    caller: Caller
    stream: AnswerStream
    select_passages: PassageSelector

    async def decide_next(self, context: RunContext, state: RunState) -> Plan | Answer:
        if state.round == 1:
            return await self._write_plan(context, state.task)
        return await self.force_answer(context, state)

    async def force_answer(self, context: RunContext, state: RunState) -> Answer:
        task, passages = state.task, tuple(state.passages)
        # The other steps' results are their passages, which `state.passages` already holds.
        findings = [
            dependency.result
            for step in state.steps.values()
            for dependency in find_dependencies(step, state.steps)
        ]
        if len(passages) > PASSAGE_COUNT:
            query = " ".join([task, *findings])
            passages = await self.select_passages(query, passages, PASSAGE_COUNT)
        answer = await self._read_passages(context, task, passages, findings)
        # A small model can merely repeat the question. It often does better on a single passage.
        for passage in passages if len(passages) > 1 else ():
            if _is_grounded_in(passages, answer, task):
                break
            retried_answer = await self._read_passages(context, task, [passage], findings)
            answer = retried_answer if _is_grounded_in([passage], retried_answer, task) else answer
        if not answer:
            raise ModelError("The model gave no answer. Reword the question, or choose another.")
        return Answer(answer)

    async def _write_plan(self, context: RunContext, task: str) -> Plan:
        messages = prompts.build_planner_messages(context, task)
        reply = await self.caller.call_model(Prompt(messages, max_tokens=_MAX_PLAN_TOKENS))
        descriptions = extract_list_items(reply.text)[: -1 if reply.is_truncated else None]
        # A small model sometimes copies an example instead of planning for the question.
        task_words = set(extract_content_words(task))
        if not descriptions or task_words.isdisjoint(extract_content_words(descriptions[0])):
            descriptions = [to_single_line(f"Look up: {task}", MAX_DESCRIPTION_LENGTH)]
        first, *others = dict.fromkeys(descriptions)
        return Plan((Step(1, first), *(Step(2, text, (1,)) for text in others[:1])))

    async def _read_passages(
        self, context: RunContext, task: str, passages: Sequence[Passage], findings: Sequence[str]
    ) -> str:
        messages = prompts.build_reader_messages(context.today, task, passages, findings)
        prompt = Prompt(messages, max_tokens=_MAX_ANSWER_TOKENS)
        reply = await self.caller.call_model(prompt, self.stream.update_draft)
        # After its answer, the model can invent another question, or stop in mid-sentence.
        answer = re.split(r"\s+Question:", reply.text)[0]
        complete_sentences = re.match(r".*[.!?](?=\s)", answer, re.DOTALL)
        is_truncated = reply.is_truncated and answer == reply.text
        return complete_sentences[0] if is_truncated and complete_sentences else answer


def _is_grounded_in(passages: Sequence[Passage], answer: str, question: str) -> bool:
    """Whether `answer` has a content word that is in `passages` and not in `question`."""
    new_words = set(extract_content_words(answer)) - set(extract_content_words(question))
    return any(
        new_words.intersection(extract_content_words(f"{p.title} {p.text}")) for p in passages
    )
