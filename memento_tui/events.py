"""A run is one stream of these events, and `RunFinished` is always the last."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from memento_tui.records import Hit, Passage, Run, Step, Usage


@dataclass(frozen=True)
class RunStarted:
    id: str
    question: str


@dataclass(frozen=True)
class Progress:
    """Slow preparation, such as a download or indexing. `total` is 0 when it is not known."""

    label: str
    done: int = 0
    total: int = 0
    kind: Literal["download", "processing"] = "processing"


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class CasesRecalled:
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class PlanningBegan:
    round: int


@dataclass(frozen=True)
class PlanMade:
    round: int
    steps: tuple[Step, ...]
    task: str = ""
    """The run's task, which the planner can restate for a follow-up."""


@dataclass(frozen=True)
class StepChanged:
    step: Step


@dataclass(frozen=True)
class ToolCalled:
    call: int
    step: int
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolReturned:
    call: int
    output: str
    failed: bool
    seconds: float
    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True)
class AnswerGrew:
    text: str


@dataclass(frozen=True)
class AnswerWithdrawn:
    """The answer text streamed so far must be discarded."""


@dataclass(frozen=True)
class UsageGrew:
    total: Usage


@dataclass(frozen=True)
class RunFinished:
    run: Run


Event = (
    RunStarted
    | Progress
    | Notice
    | CasesRecalled
    | PlanningBegan
    | PlanMade
    | StepChanged
    | ToolCalled
    | ToolReturned
    | AnswerGrew
    | AnswerWithdrawn
    | UsageGrew
    | RunFinished
)
Emit = Callable[[Event], None]


def ignore_event(event: object) -> None:
    """An event listener that does nothing."""


def replay_events(run: Run) -> Iterator[Event]:
    """Yield the events for a saved run's cases, plan and tool calls."""
    yield CasesRecalled(run.cases)
    for round in sorted({step.round for step in run.plan}):
        yield PlanMade(round, tuple(step for step in run.plan if step.round == round))
    for use in run.calls:
        yield ToolCalled(use.call, use.step, use.name, use.arguments)
        yield ToolReturned(use.call, use.output, use.failed, use.seconds)
