"""Immutable values that pass between layers.

A record that is stored or printed lists its keys in `JSON_KEYS`. Those keys are part of the
released formats: a new one needs a default, and none may be renamed.
"""

from memento_tui.choices import Depth, RecallMode
from memento_tui.records.case import (
    DIRECT_ANSWER,
    REASONS,
    Case,
    Hit,
    Rating,
    RecallReason,
    TrackRecord,
)
from memento_tui.records.chat import (
    Message,
    Prompt,
    Reply,
    Usage,
    make_assistant_message,
    make_system_message,
    make_user_message,
)
from memento_tui.records.identifiers import generate_id, get_timestamp, is_builtin
from memento_tui.records.passage import Claim, Paper, Passage, Source
from memento_tui.records.run import Run, Status, Step, StepState, StopReason
from memento_tui.records.tool import (
    Approval,
    Approver,
    Consent,
    ToolCall,
    ToolResult,
    ToolSpec,
    ToolUse,
    is_external_tool,
)

__all__ = [
    "DIRECT_ANSWER", "REASONS", "Approval", "Approver", "Case", "Claim", "Consent", "Depth", "Hit",
    "Message", "Paper", "Passage", "Prompt", "Rating", "RecallMode", "RecallReason", "Reply", "Run",
    "Source", "Status", "Step", "StepState", "StopReason", "ToolCall", "ToolResult", "ToolSpec",
    "ToolUse", "TrackRecord", "Usage", "generate_id", "get_timestamp", "is_builtin",
    "is_external_tool", "make_assistant_message", "make_system_message", "make_user_message",
]  # fmt: skip
