"""The loop against in-memory implementations of Planner and Executor."""

import time

import pytest

from memento_tui import events
from memento_tui.agent.budget import Budget
from memento_tui.agent.evidence import Evidence
from memento_tui.agent.loop import AgentLoop
from memento_tui.agent.state import Answer, Limits, Plan, RunContext, RunState, StepResult
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.errors import ModelError, TransientModelError
from memento_tui.records import Passage, Step, Usage

LIMITS = Limits(rounds=2, tool_calls=5, concurrent_steps=1, tokens=1_000, cost=1, seconds=60)


class ScriptedPlanner:
    def __init__(self, decisions):
        self.decisions = list(decisions)

    async def decide_next(self, context, state):
        if isinstance(decision := self.decisions.pop(0), Exception):
            raise decision
        return decision

    async def force_answer(self, context, state):
        return Answer(" + ".join(passage.text for passage in state.passages))


class RecordingExecutor:
    def __init__(self):
        self.inputs = {}

    async def execute_step(self, context, step_input):
        step = step_input.step
        self.inputs[step.id] = step_input
        if step.description == "fail":
            raise TransientModelError("The server is down.")
        return StepResult(f"result {step.id}", (Passage("", "", step.description),))


async def run_loop(*decisions):
    executor = RecordingExecutor()
    loop = AgentLoop(
        context=RunContext(question="Why?", today="2027-01-01", limits=LIMITS),
        state=RunState("Why?"),
        planner=ScriptedPlanner(decisions),
        executor=executor,
        tools=ToolRunner(
            toolbox=None, evidence=Evidence(), max_call_count=5, emit=events.ignore_event
        ),
        budget=Budget(LIMITS, time.monotonic, Usage()),
        emit=events.ignore_event,
    )
    return await loop.solve_task(), executor.inputs


async def test_step_receives_only_its_dependencies_results():
    first_round = Plan((Step(1, "a"), Step(2, "b"), Step(3, "c", (1,)), Step(4, "d", (3,))))

    outcome, inputs = await run_loop(first_round, Plan((Step(5, "e", round=2),)), Answer("Done"))

    assert {id: [step.result for step in i.dependencies] for id, i in inputs.items()} == {
        1: [],
        2: [],
        3: ["result 1"],
        4: ["result 1", "result 3"],
        5: ["result 1", "result 2", "result 3", "result 4"],
    }
    assert [id for id, step_input in inputs.items() if step_input.has_dependents] == [1, 3]
    assert (outcome.answer, outcome.stop_reason) == ("Done", None)


@pytest.mark.parametrize(
    ("last_decisions", "stop_reason", "answer"),
    [
        ([Plan((Step(2, "a", round=2),))], "repeated_plan", "a"),
        ([Plan((Step(2, "b", round=2),)), Plan((Step(3, "c", round=3),))], "limit", "a + b"),
        ([ModelError("The key expired.")], "error", ""),
    ],
)
async def test_early_stop_has_a_typed_reason(last_decisions, stop_reason, answer):
    outcome, _ = await run_loop(Plan((Step(1, "a"),)), *last_decisions)

    assert (outcome.stop_reason, outcome.answer, outcome.is_complete) == (
        stop_reason,
        answer,
        False,
    )
    assert "result 1" in outcome.findings


async def test_failed_step_without_evidence_is_an_outage():
    outcome, _ = await run_loop(Plan((Step(1, "fail"),)), Answer("Unknown"))

    assert (outcome.stop_reason, outcome.problem) == ("outage", "The server is down.")
    assert outcome.is_complete


async def test_model_error_without_findings_is_raised():
    with pytest.raises(ModelError, match="expired"):
        await run_loop(ModelError("The key expired."))
