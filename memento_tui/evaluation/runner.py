"""Runs each arm's questions concurrently, on that arm's scratch bank, within the spending cap."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from memento_tui import events
from memento_tui.agent.model_caller import RETRY_DELAYS_SECONDS
from memento_tui.assistant import Assistant, RunHandle
from memento_tui.errors import MementoError, TransientModelError
from memento_tui.evaluation import scoring
from memento_tui.evaluation.dataset import Question
from memento_tui.evaluation.experiment import Arm, Experiment
from memento_tui.evaluation.results import Result, ResultStore
from memento_tui.models.config import derive_model_config, get_model_config
from memento_tui.records import Usage

# Deliberately high, so that the cap also limits a model whose price is unknown.
FALLBACK_PRICE_PER_TOKEN = 10 / 1e6
_MAX_CONSECUTIVE_ERRORS = 8

EvaluationStopReason = Literal["cancelled", "budget", "errors"]


@dataclass(kw_only=True)
class Runner:
    experiment: Experiment
    store: ResultStore
    files: Sequence[str]
    judge_model: str
    concurrency: int
    max_cost: float
    emit: events.Emit
    stop_reason: EvaluationStopReason | None = None
    stop_message: str = ""
    _active_runs: set[RunHandle] = field(default_factory=set)
    _consecutive_error_count: int = 0

    async def run_arms(self, arms: Sequence[Arm]) -> None:
        self._charge_usage(Usage())  # A resumed evaluation can already be at the cap.
        for arm in arms:
            bank_name = re.sub(r"[^\w.=-]+", "-", arm.name)
            path = self.store.directory / "banks" / f"{bank_name}.sqlite"
            async with Assistant(arm.settings, bank_path=path, ablation=arm.ablation) as assistant:
                for iteration in range(1, self.experiment.iteration_count + 1):
                    await self._run_iteration(assistant, arm, iteration)

    def request_stop(self, reason: EvaluationStopReason, message: str) -> None:
        """Cancel the active runs and start no more. The first reason is the one that is kept."""
        if not self.stop_reason:
            self.stop_reason, self.stop_message = reason, message
        for handle in self._active_runs:
            handle.cancel()

    async def _run_iteration(self, assistant: Assistant, arm: Arm, iteration: int) -> None:
        # Once a later iteration has trained the bank, a retry would inflate this one's score.
        if any(key[:2] == (arm.name, iteration + 1) for key in self.store.results):
            return
        if arm.uses_memory and self.experiment.held_out_questions:
            await self._run_pass(assistant, arm, iteration, is_scored=False)
        await self._run_pass(assistant, arm, iteration, is_scored=True)

    async def _run_pass(
        self, assistant: Assistant, arm: Arm, iteration: int, is_scored: bool
    ) -> None:
        experiment = self.experiment
        questions = experiment.scored_questions if is_scored else experiment.training_questions
        is_training = arm.uses_memory and questions is experiment.training_questions
        duplicate_numbers = experiment.find_duplicate_numbers()
        pending_questions, done_count = iter(questions), 0
        label = f"{arm.name}, pass {iteration}" + ("" if is_scored else ", training")

        async def consume_questions() -> None:
            nonlocal done_count
            for question in pending_questions:
                template = Result(
                    arm=arm.name,
                    iteration=iteration,
                    number=question.number,
                    attempt=1,
                    scored=is_scored,
                    data_set=question.data_set,
                    question=question.text,
                    truths=question.ground_truths,
                )
                first, *_ = [
                    await self._run_attempt(assistant, question, replace(template, attempt=attempt))
                    for attempt in range(1, (experiment.attempt_count if is_scored else 1) + 1)
                ]
                if self.stop_reason:
                    return
                if is_training and not first.error and question.number not in duplicate_numbers:
                    await assistant.record_rating(first.run, "up" if first.is_correct else "down")
                self.emit(events.Progress(label, done_count := done_count + 1, len(questions)))

        # A built-in model serializes its calls, so queueing time would inflate each run's time.
        async with asyncio.TaskGroup() as group:
            for _ in range(1 if assistant.uses_builtin_model else self.concurrency):
                group.create_task(consume_questions())

    async def _run_attempt(
        self, assistant: Assistant, question: Question, template: Result
    ) -> Result:
        """Reuse a saved result that has no error. If only the judge failed, retry only that."""
        saved_result = self.store.results.get(template.key)
        if self.stop_reason or (saved_result and not saved_result.error):
            return saved_result or replace(template, error=self.stop_message)
        if saved_result and saved_result.answer:
            result = replace(saved_result, error="", charged=0)
        else:
            result = await self._answer_question(assistant, question, template)
        if not result.error:
            result = await self._score_result(assistant, result)
        self.store.add_result(result)
        self._consecutive_error_count = self._consecutive_error_count + 1 if result.error else 0
        if (error_count := self._consecutive_error_count) >= _MAX_CONSECUTIVE_ERRORS:
            self.request_stop(
                "errors", f"Stopped after {error_count} consecutive errors. {result.error}"
            )
        return result

    async def _answer_question(
        self, assistant: Assistant, question: Question, template: Result
    ) -> Result:
        try:
            attachments = question.copy_attachments(self.store.directory / "files")
            handle = assistant.ask(
                question.text, [*self.files, *map(str, attachments)], typed_addresses=()
            )
        except (MementoError, ValueError) as error:
            return replace(template, error=str(error))
        self._active_runs.add(handle)
        cost = 0.0
        async for event in handle:
            if isinstance(event, events.UsageGrew):
                cost += self._charge_usage(event.total, already_charged=cost)
            elif isinstance(event, events.Progress) and event.total:
                self.emit(event)
        self._active_runs.discard(handle)
        run = await handle.result()
        error_message = "" if run.stop_reason in ("limit", "repeated_plan") else run.problem
        return replace(
            template,
            answer="" if error_message else scoring.extract_answer(run),
            error=error_message,
            run=run.id,
            sources=len(run.sources),
            cases=len(run.cases),
            usage=run.usage,
            seconds=run.seconds,
            charged=cost,
        )

    async def _score_result(self, assistant: Assistant, result: Result) -> Result:
        scores, costs = scoring.score_answer(result.answer, result.truths), [result.charged]
        judge_config = derive_model_config(
            self.judge_model, get_model_config(assistant.settings, "planner")
        )
        retry_delays = list(RETRY_DELAYS_SECONDS)
        while self.judge_model and "pm" not in scores:
            try:
                judge = await assistant.load_chat_model(judge_config)
                scores["pm"] = await scoring.judge_partial_match(
                    judge,
                    result.question,
                    result.answer,
                    result.truths,
                    on_usage=lambda usage: costs.append(self._charge_usage(usage)),
                )
            except MementoError as error:
                if self.stop_reason or not (
                    retry_delays and isinstance(error, TransientModelError)
                ):
                    return replace(result, error=f"The judge failed. {error}", charged=sum(costs))
                await asyncio.sleep(retry_delays.pop(0))
        return replace(result, scores=scores, charged=sum(costs))

    def _charge_usage(self, usage: Usage, already_charged: float = 0) -> float:
        """Add the uncharged part of `usage` to the total cost, and return it in US dollars."""
        token_count = usage.input_tokens + usage.output_tokens
        cost = FALLBACK_PRICE_PER_TOKEN * token_count if usage.cost is None else usage.cost
        self.store.total_cost += (increment := max(cost - already_charged, 0))
        if self.store.total_cost >= self.max_cost:
            self.request_stop(
                "budget", f"Stopped at the spending cap of ${self.max_cost:g} (--budget)."
            )
        return increment
