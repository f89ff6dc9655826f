"""Planners for capable models, which reply with a JSON plan or the final answer."""

from dataclasses import dataclass, replace
from typing import Any

from memento_tui.agent import prompts
from memento_tui.agent.answer_stream import AnswerStream
from memento_tui.agent.plan_parser import parse_planner_reply
from memento_tui.agent.protocols import Caller
from memento_tui.agent.state import Answer, Plan, RunContext, RunState
from memento_tui.errors import ModelError
from memento_tui.records import Prompt, ToolSpec, make_assistant_message, make_user_message
from memento_tui.util.text import to_single_line

_MAX_ATTEMPTS = 3


@dataclass(frozen=True, kw_only=True)
class JsonPlanner:
    caller: Caller
    stream: AnswerStream
    tool_specs: tuple[ToolSpec, ...]
    instructions: str = ""
    """How much research to do, and what form the answer takes."""
    first_reply_schema: dict[str, Any] | None = None
    """Constrains the first reply of a run, so that the model plans instead of guessing."""

    async def decide_next(self, context: RunContext, state: RunState) -> Plan | Answer:
        steps = list(state.steps.values())
        base_prompt = self._build_prompt(context, state, prompts.NEXT_ROUND_REQUEST)
        prompt = replace(base_prompt, schema=None if steps else self.first_reply_schema)
        for _ in range(_MAX_ATTEMPTS):
            reply = await self.caller.call_model(prompt, self.stream.update_draft)
            decision = parse_planner_reply(reply.text, steps, state.round)
            if isinstance(decision, Answer):
                return decision
            self.stream.update_draft("")
            if decision and not reply.is_truncated:
                return decision
            # Before any step has run, the reply must be a plan, so a schema can enforce that.
            correction = [
                make_assistant_message(to_single_line(reply.text, 1_000) or "…"),
                make_user_message(prompts.INVALID_REPLY if steps else prompts.JSON_PLAN_REQUEST),
            ]
            schema = None if steps else prompts.PLAN_SCHEMA
            prompt = Prompt([*base_prompt.messages, *correction], schema=schema)
        raise ModelError(
            "The planner wrote neither a plan nor an answer. Choose a stronger model, or set "
            'profile = "guided".'
        )

    async def force_answer(self, context: RunContext, state: RunState) -> Answer | None:
        prompt = self._build_prompt(context, state, prompts.FORCED_ANSWER_REQUEST)
        reply = await self.caller.call_model(prompt, self.stream.update_draft)
        decision = parse_planner_reply(reply.text, (), 0)
        return decision if isinstance(decision, Answer) else None

    def _build_prompt(self, context: RunContext, state: RunState, last_request: str) -> Prompt:
        steps = list(state.steps.values())
        return Prompt(
            prompts.build_planner_messages(
                context, self.tool_specs, self.instructions, steps, last_request
            )
        )
