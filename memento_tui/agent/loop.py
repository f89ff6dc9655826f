"""The agent loop: plan, execute the steps, and plan again until there is an answer."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from memento_tui import events
from memento_tui.agent.budget import Budget
from memento_tui.agent.context_window import truncate_preserving_citations
from memento_tui.agent.plan_parser import apply_plan_edits
from memento_tui.agent.protocols import Executor, Planner, Reviewer
from memento_tui.agent.scheduler import find_dependencies, run_in_dependency_order
from memento_tui.agent.state import Answer, Plan, RunContext, RunState, StepInput, StepResult
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.errors import ContextOverflow, LimitReached, ModelError, TransientModelError
from memento_tui.records import Step, StopReason
from memento_tui.util.text import pluralize

_MAX_FINDING_LENGTH = 1_500


@dataclass(frozen=True)
class Outcome:
    answer: str
    """The planner's answer. Empty if the run stopped before it wrote one."""
    findings: str = ""
    """The steps' results as Markdown, which stand in for a missing answer."""
    stop_reason: StopReason | None = None
    problem: str = ""

    @property
    def is_complete(self) -> bool:
        """An outage alone does not stop a run."""
        return self.stop_reason in (None, "outage")


@dataclass(frozen=True, kw_only=True)
class AgentLoop:
    context: RunContext
    state: RunState
    planner: Planner
    executor: Executor
    tools: ToolRunner
    budget: Budget
    emit: events.Emit
    review: Reviewer | None = None

    async def solve_task(self) -> Outcome:
        """Raise ModelError only if no step has a result to report instead."""
        try:
            answer = await self.budget.run_with_deadline(self._run_rounds())
        except LimitReached as limit:
            return Outcome(
                await self._force_answer(), self._format_findings(), limit.reason, str(limit)
            )
        except ModelError as error:
            if not (findings := self._format_findings()):
                raise
            return Outcome("", findings, "error", str(error))
        step_errors = [step.result for step in self.state.steps.values() if step.state == "failed"]
        outage = "" if self.state.passages else [self.tools.last_outage, *step_errors][-1]
        return Outcome(answer.text, stop_reason="outage" if outage else None, problem=outage)

    async def _run_rounds(self) -> Answer:
        state = self.state
        # A resumed run first finishes the steps that it had planned.
        await self._execute_steps([step for step in state.steps.values() if step.state != "done"])
        last_round = state.round + self.context.limits.rounds
        while True:
            round = state.round = state.round + 1
            self.emit(events.PlanningBegan(round))
            decision = await self.planner.decide_next(self.context, state)
            if isinstance(decision, Answer):
                return decision
            self._check_limits(decision, round > last_round)
            steps = await self._accept_first_plan(decision) if round == 1 else decision.steps
            state.steps |= {step.id: step for step in steps}
            self.emit(events.PlanMade(round, steps, state.task))
            await self._execute_steps(steps)

    async def _accept_first_plan(self, plan: Plan) -> tuple[Step, ...]:
        if self.context.earlier_runs and plan.task:
            self.state.task = plan.task
        if not self.review:
            return plan.steps
        return apply_plan_edits(plan.steps, await self.review([s.description for s in plan.steps]))

    async def _execute_steps(self, steps: Sequence[Step]) -> None:
        try:
            await run_in_dependency_order(
                steps, self._execute_step, self.context.limits.concurrent_steps
            )
        finally:
            for step in list(self.state.steps.values()):
                if step.state in ("waiting", "running"):
                    self._update_step(step.id, state="stopped")

    async def _execute_step(self, step: Step) -> None:
        if self.tools.is_exhausted:
            self._update_step(step.id, state="stopped")
            return
        steps = self.state.steps
        step_input = StepInput(
            task=self.state.task,
            step=step,
            dependencies=find_dependencies(step, steps),
            has_dependents=any(step.id in other.depends_on for other in steps.values()),
            report_partial_result=functools.partial(self._record_result, step.id),
        )
        self._update_step(
            step.id, state="running", result="" if step.state == "failed" else step.result
        )
        try:
            result = await self.executor.execute_step(self.context, step_input)
        except (TransientModelError, ContextOverflow) as error:
            self._update_step(step.id, state="failed", result=str(error))
        else:
            self._record_result(step.id, result, state="done")

    def _record_result(self, step_id: int, result: StepResult, **changes: Any) -> None:
        self.state.passages |= dict.fromkeys(result.passages)
        self._update_step(step_id, result=result.answer or "Nothing was found.", **changes)

    def _update_step(self, step_id: int, **changes: Any) -> None:
        step = self.state.steps[step_id] = replace(self.state.steps[step_id], **changes)
        self.emit(events.StepChanged(step))

    def _check_limits(self, plan: Plan, is_past_last_round: bool) -> None:
        limits = self.context.limits
        finished = {step.description for step in self.state.steps.values() if step.state == "done"}
        if is_past_last_round:
            raise LimitReached.for_setting("max_rounds", pluralize(limits.rounds, "round"))
        if self.tools.is_exhausted:
            raise LimitReached.for_setting(
                "max_tool_calls", pluralize(limits.tool_calls, "tool call")
            )
        if all(step.description in finished for step in plan.steps):
            raise LimitReached("Stopped, because the planner repeated its steps.", "repeated_plan")

    async def _force_answer(self) -> str:
        self.budget.release_answer_reserve()
        with contextlib.suppress(LimitReached, ModelError):
            if self._format_findings():
                request = self.planner.force_answer(self.context, self.state)
                if answer := await self.budget.run_with_deadline(request):
                    return answer.text
        return ""

    def _format_findings(self) -> str:
        return "\n\n".join(
            f"### {step.description}\n\n"
            + truncate_preserving_citations(step.result, _MAX_FINDING_LENGTH)
            for step in self.state.steps.values()
            if step.result and step.state != "failed"
        )
