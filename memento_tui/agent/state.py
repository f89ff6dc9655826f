"""The data of one run, as the loop, the planner and the executor see it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from memento_tui.records import Hit, Passage, Run, Step


@dataclass(frozen=True, kw_only=True)
class Limits:
    rounds: int
    tool_calls: int
    concurrent_steps: int
    tokens: int
    cost: float
    seconds: int


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """The inputs of a run, which never change during it."""

    question: str
    today: str
    limits: Limits
    cases: tuple[Hit, ...] = ()
    attachments: tuple[str, ...] = ()
    earlier_runs: tuple[Run, ...] = ()
    """The thread's latest answered runs."""


@dataclass
class RunState:
    """The paper's subtask memory: every step so far, with its result. Only the loop writes it."""

    task: str
    """The question in standalone form."""
    steps: dict[int, Step] = field(default_factory=dict)
    passages: dict[Passage, None] = field(default_factory=dict)
    """The passages of every step's result, as an ordered set."""
    round: int = 0
    """The round that is being planned or executed."""


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    task: str = ""
    """The planner's standalone restatement of a follow-up, if it wrote one."""


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class StepResult:
    answer: str
    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StepInput:
    task: str
    step: Step
    dependencies: tuple[Step, ...] = ()
    """The finished steps that `step` depends on, with their results."""
    has_dependents: bool = False
    report_partial_result: Callable[[StepResult], None] = lambda result: None
    """Keeps what the step has found so far, in case a limit or a cancellation stops it."""
