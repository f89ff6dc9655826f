"""Assembles a streamed litellm response into a Reply."""

import json
from collections.abc import Callable
from typing import Any

from memento_tui.models.thinking import extract_visible_text
from memento_tui.records import Message, Reply, ToolCall, Usage, generate_id
from memento_tui.util.text import to_single_line

UsageListener = Callable[[str, Usage], None]
"""Receives a model's name and the usage of one call."""


def assemble_reply(response: Any, chunks: list[Any], usage: Usage) -> Reply:
    calls = _assemble_tool_calls(chunks)
    message = response.choices[0].message.model_dump(exclude_none=True)
    text = extract_visible_text(message.get("content", ""))
    return Reply(
        text=text.strip(),
        calls=calls,
        message=_build_history_message(message, text, calls),
        usage=usage,
        is_truncated=response.choices[0].finish_reason == "length",
    )


def _assemble_tool_calls(chunks: list[Any]) -> tuple[ToolCall, ...]:
    """Join each call's deltas. litellm's own builder merges distinct calls that share an index."""
    calls: list[dict[str, Any]] = []
    calls_by_index: dict[int, dict[str, Any]] = {}
    for chunk in chunks:
        for delta in (chunk.choices and chunk.choices[0].delta.tool_calls) or ():
            call = calls_by_index.get(delta.index)
            if call is None or (delta.function.name and delta.id and delta.id != call["id"]):
                call = {"id": delta.id or generate_id(), "name": "", "json": ""}
                calls_by_index[delta.index] = call
                calls.append(call)
            call["name"] = call["name"] or delta.function.name or ""
            call["json"] += delta.function.arguments or ""
    return tuple(
        ToolCall(c["id"], to_single_line(c["name"]), _parse_arguments(c["json"])) for c in calls
    )


def _parse_arguments(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _build_history_message(message: Message, text: str, calls: tuple[ToolCall, ...]) -> Message:
    """Keep the provider's other fields, such as signatures."""
    provider_calls = {call["id"]: call for call in message.pop("tool_calls", [])}
    if calls:
        message["tool_calls"] = [provider_calls.get(c.id, {}) | c.to_message() for c in calls]
    return message | {"role": "assistant", "content": text}
