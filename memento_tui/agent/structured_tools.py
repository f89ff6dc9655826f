"""Tool calls through a JSON schema, for a model without working native tool calls."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import json_repair

from memento_tui.agent import prompts
from memento_tui.agent.protocols import Caller, TextListener
from memento_tui.errors import RequestRejected
from memento_tui.events import Emit, Notice, ignore_event
from memento_tui.records import (
    Message,
    Prompt,
    Reply,
    ToolCall,
    ToolSpec,
    generate_id,
    make_assistant_message,
    make_system_message,
    make_user_message,
)

_FAILURE_THRESHOLD = 2
_TEXTUAL_CALL = re.compile(r'<tool_call>|<function=|\[TOOL_CALLS\]|\{\s*"(?:name|tool)"\s*:\s*"')


@dataclass(frozen=True)
class StructuredToolCaller:
    caller: Caller

    async def call_model(self, prompt: Prompt, on_draft: TextListener = ignore_event) -> Reply:
        if not prompt.tools:
            return await self.caller.call_model(prompt, on_draft)
        reply = await self.caller.call_model(encode_tools_as_schema(prompt), on_draft)
        return parse_structured_reply(reply)


@dataclass(frozen=True)
class AdaptiveToolCaller:
    """Uses native tool calls until they have failed twice, then structured output."""

    caller: Caller
    model_name: str
    failure_counts: Counter[str]
    """By model name. Shared between runs."""
    emit: Emit

    async def call_model(self, prompt: Prompt, on_draft: TextListener = ignore_event) -> Reply:
        if prompt.tools and not self._has_switched:
            try:
                reply = await self.caller.call_model(prompt, on_draft)
            except RequestRejected as rejection:
                if not rejection.concerns_tools:
                    raise
                self._record_failures(_FAILURE_THRESHOLD)
            else:
                if not has_malformed_tool_call(reply, prompt.tools):
                    return reply
                # A malformed native call can be answered with its error. A textual one cannot.
                self._record_failures(1 if reply.calls else _FAILURE_THRESHOLD)
                if not self._has_switched:
                    return reply
        return await StructuredToolCaller(self.caller).call_model(prompt, on_draft)

    @property
    def _has_switched(self) -> bool:
        return self.failure_counts[self.model_name] >= _FAILURE_THRESHOLD

    def _record_failures(self, count: int) -> None:
        had_switched = self._has_switched
        self.failure_counts[self.model_name] += count
        if self._has_switched and not had_switched:
            self.emit(Notice(f"{self.model_name} will now use its tools by structured output."))


def has_malformed_tool_call(reply: Reply, tools: Sequence[ToolSpec]) -> bool:
    """Whether the model tried to call a tool, and made no usable call."""
    names = {tool.name for tool in tools}
    if reply.calls:
        return not any(call.name in names and call.arguments is not None for call in reply.calls)
    return bool(_TEXTUAL_CALL.search(reply.text)) and any(name in reply.text for name in names)


def encode_tools_as_schema(prompt: Prompt) -> Prompt:
    """Describe the prompt's tools in its system message, and constrain the reply by a schema."""
    system_message, *other_messages = prompt.messages
    signatures = "\n".join(
        f"{tool.name}({', '.join(tool.parameters.get('properties', ()))}): {tool.description}"
        for tool in prompt.tools
    )
    instructions = prompts.STRUCTURED_TOOL_INSTRUCTIONS.format(tools=signatures)
    messages = [make_system_message(f"{system_message['content']}\n\n{instructions}")]
    for message in map(_convert_to_text_message, other_messages):
        # Many chat templates require alternating roles.
        if message["role"] == messages[-1]["role"]:
            message["content"] = f"{messages.pop()['content']}\n\n{message['content']}"
        messages.append(message)
    call_schemas = [
        prompts.make_object_schema(
            tool={"type": "string", "enum": [tool.name]}, arguments=tool.parameters
        )
        for tool in prompt.tools
    ]
    findings_schema = prompts.make_object_schema(findings={"type": "string"})
    return Prompt(messages, schema={"type": "object", "anyOf": [*call_schemas, findings_schema]})


def parse_structured_reply(reply: Reply) -> Reply:
    """Convert a JSON reply to a tool call or to findings. Other text is returned unchanged."""
    try:
        fields = json_repair.loads(reply.text[reply.text.index("{") :])
    except (ValueError, RecursionError):
        return reply
    if not isinstance(fields, dict):
        return reply
    if not isinstance(name := fields.get("tool", fields.get("name")), str):
        return replace(reply, text=str(fields.get("findings", reply.text)))
    arguments = fields.get("arguments")
    return replace_with_tool_call(reply, name, arguments if isinstance(arguments, dict) else None)


def replace_with_tool_call(reply: Reply, name: str, arguments: dict[str, Any] | None) -> Reply:
    call = ToolCall(generate_id(), name, arguments)
    message = make_assistant_message("") | {"tool_calls": [call.to_message()]}
    return replace(reply, text="", calls=(call,), message=message)


def _convert_to_text_message(message: Message) -> Message:
    if message["role"] == "tool":
        return make_user_message(message["content"])
    calls = [
        json.dumps({"tool": function["name"], "arguments": json.loads(function["arguments"])})
        for function in (call["function"] for call in message.get("tool_calls", ()))
    ]
    return {"role": message["role"], "content": "\n".join(calls) or message["content"]}
