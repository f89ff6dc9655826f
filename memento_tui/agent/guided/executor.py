"""Executors for small models, which only read passages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memento_tui.agent.guided.prompts import build_reader_messages
from memento_tui.agent.guided.tool_policy import gather_passages
from memento_tui.agent.protocols import Caller, PassageSelector
from memento_tui.agent.state import RunContext, StepInput, StepResult
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.records import Passage, Prompt, ToolResult
from memento_tui.util.text import truncate_text

PASSAGE_COUNT = 3
_MAX_ANSWER_TOKENS = 40


@dataclass(frozen=True)
class GuidedExecutor:
    caller: Caller
    tools: ToolRunner
    select_passages: PassageSelector

    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult:
        passages = await self._retrieve_passages(context, step_input)
        if passages and step_input.has_dependents:
            return await self._read_passages(context, step_input, passages)
        # The planner reads the passages itself, which loses less than a small model's summary.
        return StepResult(ToolResult(passages=passages).format_output(), passages)

    async def _retrieve_passages(
        self, context: RunContext, step_input: StepInput
    ) -> tuple[Passage, ...]:
        query, tool_names = _build_query(step_input), {spec.name for spec in self.tools.specs}

        async def select_best(passages: Sequence[Passage]) -> tuple[Passage, ...]:
            return await self.select_passages(query, passages, PASSAGE_COUNT)

        async def call_tool(name: str, **arguments: Any) -> list[Passage]:
            if name not in tool_names or self.tools.is_exhausted:
                return []
            result = await self.tools.run_tool(step_input.step.id, name, arguments, select_best)
            return list(result.passages)

        passages = await gather_passages(call_tool, step_input.task, query, context.attachments)
        return await select_best(passages) if len(passages) > PASSAGE_COUNT else tuple(passages)

    async def _read_passages(
        self, context: RunContext, step_input: StepInput, passages: tuple[Passage, ...]
    ) -> StepResult:
        messages = build_reader_messages(context.today, step_input.step.description, passages)
        reply = await self.caller.call_model(Prompt(messages, max_tokens=_MAX_ANSWER_TOKENS))
        return StepResult(truncate_text(reply.text, 300), passages)


class GuidedAnsweringExecutor(GuidedExecutor):
    """Answers every step itself, for the ablation without a planner."""

    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult:
        passages = await self._retrieve_passages(context, step_input)
        return await self._read_passages(context, step_input, passages)


class GuidedToollessExecutor(GuidedExecutor):
    """Answers without evidence, for the ablation without tools."""

    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult:
        return await self._read_passages(context, step_input, ())


def _build_query(step_input: StepInput) -> str:
    """A first step uses the task, because a small planner's description often drops key terms."""
    results = [dependency.result for dependency in step_input.dependencies]
    return " ".join([step_input.step.description, *results]) if results else step_input.task
