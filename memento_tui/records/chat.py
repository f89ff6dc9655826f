"""Requests to chat models, and their replies."""

from dataclasses import dataclass
from typing import Any

from memento_tui.records.tool import ToolCall, ToolSpec

Message = dict[str, Any]


def make_system_message(text: str) -> Message:
    return {"role": "system", "content": text}


def make_user_message(*paragraphs: str) -> Message:
    return {"role": "user", "content": "\n\n".join(filter(None, paragraphs))}


def make_assistant_message(text: str) -> Message:
    return {"role": "assistant", "content": text}


@dataclass(frozen=True)
class Usage:
    JSON_KEYS = "input_tokens output_tokens cost"

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars, or None if a model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    message: Message
    """The reply as it must be sent back to the model, including signed thinking blocks."""
    usage: Usage
    is_truncated: bool = False
