"""Tool calls, their results, and requests for the user's approval."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from memento_tui.records.passage import Passage

Consent = Literal["no", "once", "always", "never"]


def is_external_tool(name: str) -> bool:
    """Only the tools of the user's MCP servers are named `server__tool`."""
    return "__" in name


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None if the model's arguments were not a JSON object."""

    def to_message(self) -> dict[str, Any]:
        """Malformed arguments become `{}`, because servers reject a history that contains them."""
        function = {"name": self.name, "arguments": json.dumps(self.arguments or {})}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True)
class ToolResult:
    JSON_KEYS = "text passages failed outage"

    text: str = ""
    passages: tuple[Passage, ...] = ()
    failed: bool = False
    outage: bool = False
    """It failed because a service was unavailable, not because of its arguments."""

    def format_output(self) -> str:
        """Format the result as the executor reads it, with each passage's citation number."""
        if self.failed:
            return f"Error: {self.text}"
        blocks, first_numbers = [self.text], dict[str, int]()
        for passage in self.passages:
            heading = f"{passage.title} ({passage.location})"
            if (first_number := first_numbers.setdefault(heading, passage.n)) != passage.n:
                heading = f"(same place as {first_number})"
            blocks.append(f"[{passage.n}] {heading}\n{passage.text}")
        return "\n\n".join(filter(None, blocks))


@dataclass(frozen=True)
class ToolUse:
    """A finished tool call, as a run stores it. `call` and `step` are their ids."""

    JSON_KEYS = "call step name arguments output failed seconds"

    call: int
    step: int
    name: str
    arguments: dict[str, Any]
    output: str
    failed: bool
    seconds: float


@dataclass(frozen=True)
class Approval:
    """A request for the user's consent. `choices` maps each possible answer to its label."""

    title: str
    detail: str
    choices: dict[Consent, str]


Approver = Callable[[Approval], Awaitable[Consent]]
