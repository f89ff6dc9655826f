"""One run from question to saved answer: prepare, run the agent, verify citations, save."""

import asyncio
import functools
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memento_tui import events
from memento_tui.agent.ablations import Ablation
from memento_tui.agent.budget import Budget
from memento_tui.agent.evidence import Evidence
from memento_tui.agent.loop import AgentLoop, Outcome
from memento_tui.agent.model_caller import ModelCaller
from memento_tui.agent.protocols import Reviewer
from memento_tui.agent.state import RunContext, RunState
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.assistant.agent_factory import AgentFactory, create_limits
from memento_tui.assistant.clock import PausableClock
from memento_tui.assistant.memory_service import MemoryService
from memento_tui.assistant.model_registry import ROLES, ModelRegistry
from memento_tui.assistant.run_recorder import RunRecorder
from memento_tui.assistant.thread import Thread
from memento_tui.assistant.tool_runtime import ToolRuntime
from memento_tui.citations.claims import verify_answer
from memento_tui.citations.verifier import ClaimVerifier
from memento_tui.errors import MementoError, format_error, unwrap_exception_group
from memento_tui.log import log
from memento_tui.records import Hit, Run
from memento_tui.retrieval.reranking import PassageReranker
from memento_tui.settings import Settings
from memento_tui.tools.context import ToolContext
from memento_tui.util.text import strip_control_characters, to_single_line

_MAX_EARLIER_RUNS = 5


@dataclass(frozen=True, kw_only=True)
class RunDependencies:
    """The services of an Assistant that a run uses."""

    settings: Settings
    models: ModelRegistry
    memory: MemoryService
    tool_runtime: ToolRuntime
    reranker: PassageReranker
    verifier: ClaimVerifier
    clock: PausableClock
    ablation: Ablation | None

    async def load_models(self, emit: events.Emit) -> None:
        try:
            await self.models.load_models(emit)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if any(map(self.models.is_guided, ROLES)):
            await self.reranker.load_model(emit)


class RunPipeline:
    def __init__(
        self,
        run: Run,
        thread: Thread,
        dependencies: RunDependencies,
        review: Reviewer | None,
        publish: events.Emit,
    ) -> None:
        """A `run` that already has steps is resumed. `publish` receives every event."""
        self._run = run
        self._thread = thread
        self._dependencies = dependencies
        self._review = review
        self._publish = publish
        self._start_time = time.monotonic()
        self._run_lock = dependencies.memory.bank.history.lock_run(run.id)
        self._recorder = RunRecorder(run, dependencies.memory.save_run)
        self._emit(events.RunStarted(run.id, run.question))
        for event in events.replay_events(run) if run.plan else ():
            publish(event)
        log.info("%s: started with %s and %s", run.id, run.planner, run.executor)

    async def answer_question(self) -> dict[str, Any]:
        """The cancellable part of the run. Return the final values of its Run fields."""
        run, thread, dependencies, emit = self._run, self._thread, self._dependencies, self._emit
        thread.permissions.register_question(run)
        limits = create_limits(dependencies.settings, run.depth)
        budget = Budget(limits, dependencies.clock.get_time, run.usage)
        vision_caller = ModelCaller(dependencies.models.vision_model, budget, emit)
        describe_image = functools.partial(dependencies.models.describe_image, vision_caller)
        is_repeated = dependencies.memory.bank.history.has_same_task(run)
        tool_context = dependencies.tool_runtime.create_context(
            thread, describe_image, emit, run.task, is_repeated
        )

        cases = await self._prepare_run(tool_context)
        budget.restart_timer()  # Downloading and indexing do not count against max_seconds.

        answered_runs = [other for other in thread.runs if other.answer and other.id != run.id]
        context = RunContext(
            question=run.question,
            today=datetime.now().astimezone().date().isoformat(),
            limits=limits,
            cases=cases,
            attachments=run.files,
            earlier_runs=tuple(answered_runs[-_MAX_EARLIER_RUNS:]),
        )
        last_round = max((step.round for step in run.plan), default=0)
        state = RunState(
            run.task, {step.id: step for step in run.plan}, dict.fromkeys(run.evidence), last_round
        )
        evidence = Evidence([*thread.evidence, *run.evidence])
        async with dependencies.tool_runtime.open_toolbox(tool_context, thread, emit) as toolbox:
            tools = ToolRunner(
                toolbox=toolbox,
                evidence=evidence,
                max_call_count=limits.tool_calls,
                first_call_id=max((use.call for use in run.calls), default=0) + 1,
                emit=emit,
            )
            outcome = await self._create_loop(context, state, tools, budget).solve_task()
        return await self._verify_outcome(outcome, state.task, evidence)

    async def save_result(self, answer_task: asyncio.Task[dict[str, Any]]) -> Run:
        """Wait for `answer_question`, and save the run however that ended."""
        await asyncio.wait([answer_task])
        fields: dict[str, Any] = {
            "status": "cancelled",
            "stop_reason": "cancelled",
            "problem": "Cancelled.",
        }
        if not answer_task.cancelled():
            error = answer_task.exception()
            fields = self._describe_failure(error) if error else answer_task.result()
        seconds = self._run.seconds + time.monotonic() - self._start_time
        with self._run_lock:
            run, save_error = await self._recorder.finish_run(**fields, seconds=seconds)
        log.info("%s: %s. %s", run.id, run.status, run.problem)
        if save_error:
            self._publish(events.Notice(f"This run was not saved. {save_error}"))
        self._thread.runs = [*(other for other in self._thread.runs if other.id != run.id), run]
        self._publish(events.RunFinished(run))
        return run

    def _emit(self, event: events.Event) -> None:
        self._recorder.record_event(event)
        self._publish(event)

    async def _prepare_run(self, tool_context: ToolContext) -> tuple[Hit, ...]:
        """Load the models, index the attachments and recall cases, concurrently."""
        self._recorder.update_run(local=await self._dependencies.models.are_all_local())
        async with asyncio.TaskGroup() as group:
            group.create_task(self._dependencies.load_models(self._emit))
            recall = group.create_task(self._recall_cases())
            if self._thread.attached_paths:
                self._thread.emit_notices_once(
                    self._emit, *await tool_context.retriever.sync_index()
                )
        return recall.result()

    async def _recall_cases(self) -> tuple[Hit, ...]:
        if self._run.plan:
            return self._run.cases
        dependencies = self._dependencies
        hits = await dependencies.memory.recall_for_models(
            dependencies.settings, self._run.task, dependencies.models.case_recipients, self._emit
        )
        if any(hit.case.private for hit in hits):
            self._thread.permissions.mark_private_case_recalled()
        self._emit(events.CasesRecalled(hits))
        return hits

    def _create_loop(
        self, context: RunContext, state: RunState, tools: ToolRunner, budget: Budget
    ) -> AgentLoop:
        dependencies = self._dependencies
        shared: dict[str, Any] = {
            "context": context,
            "tools": tools,
            "budget": budget,
            "emit": self._emit,
        }
        factory = AgentFactory(
            settings=dependencies.settings,
            models=dependencies.models,
            ablation=dependencies.ablation,
            select_passages=functools.partial(dependencies.reranker.select_passages, self._emit),
            **shared,
        )
        planner, executor = factory.create_planner(self._run.depth), factory.create_executor()
        return AgentLoop(
            state=state, planner=planner, executor=executor, review=self._review, **shared
        )

    async def _verify_outcome(
        self, outcome: Outcome, task: str, evidence: Evidence
    ) -> dict[str, Any]:
        status = "answered" if outcome.is_complete else "partial"
        fields = {"status": status, "stop_reason": outcome.stop_reason, "problem": outcome.problem}
        if not outcome.answer and self._run.answer:  # A saved answer beats raw findings.
            return fields
        text = outcome.answer or outcome.findings
        verified = await verify_answer(
            self._dependencies.verifier, task, text, evidence.passages_by_number
        )
        preamble = (
            "This is what was found so far.\n\n" if outcome.findings else "Nothing was found."
        )
        answer = strip_control_characters(
            verified.text if outcome.answer else preamble + verified.text
        )
        return fields | {"answer": answer, "sources": verified.sources, "claims": verified.claims}

    def _describe_failure(self, error: BaseException) -> dict[str, Any]:
        if not isinstance(unwrap_exception_group(error), MementoError):
            log.info("%s: crashed", self._run.id, exc_info=error)
        return {
            "status": "failed",
            "stop_reason": "error",
            "problem": to_single_line(format_error(error)),
        }
