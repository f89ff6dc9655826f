"""The interfaces between the loop and its collaborators."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol

from memento_tui.agent.state import Answer, Plan, RunContext, RunState, StepInput, StepResult
from memento_tui.events import ignore_event
from memento_tui.records import Passage, Prompt, Reply, ToolResult, ToolSpec

TextListener = Callable[[str], None]

PassageSelector = Callable[[str, Sequence[Passage], int], Awaitable[tuple[Passage, ...]]]
"""Given a query, passages and a count, returns that many of the most relevant, best first."""

Reviewer = Callable[[Sequence[str]], Awaitable[Sequence[str]]]
"""Given the first plan's step descriptions, returns the ones to execute, in order."""


class Planner(Protocol):
    async def decide_next(self, context: RunContext, state: RunState) -> Plan | Answer:
        """Return the steps of round `state.round`, or the final answer."""

    async def force_answer(self, context: RunContext, state: RunState) -> Answer | None:
        """Answer from the results so far, after a limit. Return None if no answer was written."""


class Executor(Protocol):
    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult: ...


class ChatModel(Protocol):
    name: str
    context_window: int | None
    """In tokens, if known."""

    async def complete_prompt(self, prompt: Prompt, on_text: TextListener) -> Reply:
        """Make one request. `on_text` receives each new chunk of the reply."""


class Caller(Protocol):
    """A chat model with policy around it: budgets, retries, fallbacks or a tool-call encoding."""

    async def call_model(self, prompt: Prompt, on_draft: TextListener = ignore_event) -> Reply:
        """`on_draft` receives the whole text so far, which restarts after a retry."""


class Toolbox(Protocol):
    specs: tuple[ToolSpec, ...]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> ToolResult: ...
