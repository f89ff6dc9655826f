"""Executors for capable models. A step's messages are the paper's tool memory, and end with it."""

import asyncio
import json
from dataclasses import dataclass

from memento_tui.agent import prompts
from memento_tui.agent.protocols import Caller
from memento_tui.agent.state import RunContext, StepInput, StepResult
from memento_tui.agent.structured_tools import replace_with_tool_call
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.records import Message, Prompt, Reply, ToolCall, ToolResult

MAX_TURNS_PER_STEP = 8


@dataclass(frozen=True)
class ToolCallingExecutor:
    caller: Caller
    tools: ToolRunner
    instructions: str = ""

    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult:
        messages = prompts.build_executor_messages(context, step_input, self.instructions)
        history: list[Message] = []
        call_keys: set[str] = set()
        gathered = StepResult("")
        for _ in range(MAX_TURNS_PER_STEP):
            if self.tools.is_exhausted:
                break
            prompt = Prompt([*messages, *history], self.tools.specs)
            reply = await (
                self.caller.call_model(prompt)
                if history
                else self._get_first_reply(prompt, step_input)
            )
            if not reply.calls:
                return StepResult(reply.text or gathered.answer, gathered.passages)
            if all(_make_call_key(call) in call_keys for call in reply.calls):
                break
            results = await asyncio.gather(
                *(self._run_call(step_input.step.id, call, call_keys) for call in reply.calls)
            )
            history.append(reply.message)
            history += (
                {"role": "tool", "tool_call_id": call.id, "content": result.format_output()}
                for call, result in zip(reply.calls, results, strict=True)
            )
            outputs = "\n\n".join(m["content"] for m in history if m["role"] == "tool")
            passages = (passage for result in results for passage in result.passages)
            gathered = StepResult(outputs, (*gathered.passages, *passages))
            step_input.report_partial_result(gathered)
        if not history:
            return StepResult(prompts.CALL_LIMIT_REACHED)
        summary_messages = prompts.build_summary_messages(gathered.answer)
        reply = await self.caller.call_model(Prompt([*messages, *summary_messages]))
        return StepResult(reply.text or gathered.answer, gathered.passages)

    async def _get_first_reply(self, prompt: Prompt, step_input: StepInput) -> Reply:
        return await self.caller.call_model(prompt)

    async def _run_call(self, step_id: int, call: ToolCall, call_keys: set[str]) -> ToolResult:
        if (key := _make_call_key(call)) in call_keys:
            return ToolResult(prompts.REPEATED_CALL)
        call_keys.add(key)
        if call.arguments is None:
            return ToolResult(prompts.INVALID_ARGUMENTS)
        if self.tools.is_exhausted:
            return ToolResult(prompts.CALL_LIMIT_REACHED)
        return await self.tools.run_tool(step_id, call.name, call.arguments)


class SearchEnforcingExecutor(ToolCallingExecutor):
    """If the model skips its tools and has no dependencies to read, a schema forces a search."""

    async def _get_first_reply(self, prompt: Prompt, step_input: StepInput) -> Reply:
        reply = await super()._get_first_reply(prompt, step_input)
        if reply.calls or step_input.dependencies:
            return reply
        messages = prompts.build_search_query_messages(step_input)
        query_reply = await self.caller.call_model(Prompt(messages, schema=prompts.SEARCH_SCHEMA))
        try:
            arguments = {"query": json.loads(query_reply.text)["query"]}
        except (ValueError, KeyError, TypeError):
            return reply
        return replace_with_tool_call(query_reply, "search_files", arguments)


def _make_call_key(call: ToolCall) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)
