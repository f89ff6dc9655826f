"""A run and its steps."""

from dataclasses import dataclass, field
from typing import Literal

from memento_tui.choices import Depth
from memento_tui.records.case import Hit
from memento_tui.records.chat import Usage
from memento_tui.records.identifiers import get_timestamp
from memento_tui.records.passage import Claim, Passage, Source
from memento_tui.records.tool import ToolUse

Status = Literal["answered", "partial", "failed", "cancelled", "running"]
StepState = Literal["waiting", "running", "done", "failed", "stopped"]
StopReason = Literal["limit", "repeated_plan", "outage", "error", "cancelled", "interrupted"]


@dataclass(frozen=True)
class Step:
    JSON_KEYS = "id description depends_on round state result"

    id: int
    description: str
    depends_on: tuple[int, ...] = ()
    round: int = 1
    state: StepState = "waiting"
    result: str = ""


@dataclass(frozen=True)
class Run:
    """One question, with its plan, evidence and answer."""

    JSON_KEYS = """id thread question task planner executor local depth files started_at status
        answer problem plan cases calls sources claims evidence usage seconds private
        typed_addresses stop_reason"""

    id: str
    thread: str
    question: str
    task: str
    """The question in standalone form, which differs from `question` for a follow-up."""
    planner: str = ""
    executor: str = ""
    local: bool = False
    depth: Depth = "normal"
    files: tuple[str, ...] = ()
    started_at: str = field(default_factory=get_timestamp)
    status: Status = "failed"
    answer: str = ""
    problem: str = ""
    """The message for the outage, limit, error or cancellation that affected the run."""
    plan: tuple[Step, ...] = ()
    cases: tuple[Hit, ...] = ()
    calls: tuple[ToolUse, ...] = ()
    sources: tuple[Source, ...] = ()
    claims: tuple[Claim, ...] = ()
    evidence: tuple[Passage, ...] = ()
    """Every passage that a tool returned."""
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    private: bool = False
    """Its thread had attachments, used an MCP tool, or recalled a private case."""
    typed_addresses: tuple[str, ...] | None = None
    """The URLs and hosts that the user typed. None means that the user typed all of `question`."""
    stop_reason: StopReason | None = None
    """The kind of `problem`. None if there is none, or if release 0.1 saved the run."""
