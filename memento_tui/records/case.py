"""Rated runs, and what recall returns."""

from dataclasses import dataclass, field
from typing import Literal

from memento_tui.records.identifiers import generate_id, get_timestamp, is_builtin

Rating = Literal["up", "down"]
RecallReason = Literal["asked before", "pinned", "alike", "proven", "being tried", "a warning"]

DIRECT_ANSWER = "Answer directly"
REASONS = ("wrong", "unsupported", "incomplete", "too slow")


@dataclass(frozen=True)
class Case:
    """A rated run: its task, its executed plan, and a reward of 1 or 0."""

    JSON_KEYS = """task plan reward id shown local imported pinned reason lesson planner executor
        rated_at changed_at origin private"""

    task: str
    plan: list[str]
    reward: int
    id: str = field(default_factory=generate_id)
    shown: list[str] = field(default_factory=list)
    """The ids of the cases that were recalled for its run."""
    local: bool = False
    """Every model of the run was local, so a hosted planner receives this case only by consent."""
    imported: bool = field(default=False, compare=False)
    """Another user rated it."""
    pinned: bool = False
    reason: str = ""
    lesson: str = ""
    planner: str = ""
    executor: str = ""
    rated_at: str = field(default_factory=get_timestamp)
    changed_at: str = field(default_factory=get_timestamp)
    """Empty for a case imported without dates, until it is edited."""
    origin: str = field(default="", compare=False)
    """The file name and number of the import that added it."""
    private: bool = field(default=False, compare=False)
    """Its text can come from a file or an MCP tool, so recalling it enables the web guard."""

    @property
    def uses_builtin_model(self) -> bool:
        return is_builtin(self.planner) or is_builtin(self.executor)

    @property
    def is_builtin_model_failure(self) -> bool:
        """Such a failure is weak evidence about the plan, because the model is small."""
        return not self.reward and self.uses_builtin_model


@dataclass(frozen=True)
class TrackRecord:
    """How many rated runs recalled a case, and how many of those were rated up."""

    JSON_KEYS = "shown approved"

    shown: int = 0
    approved: int = 0


@dataclass(frozen=True)
class Hit:
    """A recalled case. `value` is Q: the probability that its plan succeeds on the new task."""

    JSON_KEYS = "case similarity value why record"

    case: Case
    similarity: float
    value: float
    why: RecallReason = "alike"
    record: TrackRecord = TrackRecord()
