"""The bank's asynchronous side: recall, ratings, saved runs, and consent to share local cases."""

import asyncio
from dataclasses import replace

from memento_tui.errors import MementoError, UsageError
from memento_tui.events import Emit, Notice, ignore_event
from memento_tui.inference.client import InferenceClient
from memento_tui.memory import worker_jobs
from memento_tui.memory.bank import CaseBank
from memento_tui.models.config import ModelConfig
from memento_tui.records import DIRECT_ANSWER, Approval, Approver, Case, Hit, Rating, Run, Usage
from memento_tui.settings import Settings
from memento_tui.util.text import to_single_line

MAX_REASON_LENGTH = 1_000


class MemoryService:
    def __init__(
        self, bank: CaseBank, inference: InferenceClient, approve: Approver | None
    ) -> None:
        self.bank = bank
        self._inference = inference
        self._approve = approve
        self._pending_usage: list[tuple[str, Usage]] = []

    def record_usage(self, model_name: str, usage: Usage) -> None:
        self._pending_usage.append((model_name, usage))

    async def save_run(self, run: Run | None) -> None:
        """Also write the usage recorded since the last call. With None, write only that."""
        usage, self._pending_usage = self._pending_usage, []
        await asyncio.to_thread(self.bank.history.save_run, run, usage)

    async def recall_for_models(
        self, settings: Settings, task: str, recipients: list[ModelConfig], emit: Emit
    ) -> tuple[Hit, ...]:
        """Recall the cases that every recipient may read. A failure gives a notice and no cases."""
        if settings.recall == "off" or not settings.k or not self.bank.cases.has_cases():
            return ()
        include_local = True
        for recipient in recipients:
            if not await self.may_share_local_cases(settings, recipient):
                include_local &= await self._request_consent(recipient, emit)
        try:
            return await self.recall_cases(settings, task, include_local, emit)
        except MementoError as error:
            emit(Notice(f"Planning without past cases. {error}"))
            return ()

    async def recall_cases(
        self, settings: Settings, task: str, include_local: bool, emit: Emit
    ) -> tuple[Hit, ...]:
        arguments = (self.bank.path, settings, task, include_local)
        return tuple(
            await self._inference.run_embedding_job(emit, worker_jobs.recall_cases, *arguments)
        )

    async def train_q(self, settings: Settings, emit: Emit) -> None:
        await self._inference.run_embedding_job(emit, worker_jobs.train_q, self.bank.path, settings)

    async def retain_case(
        self, settings: Settings, task: str, plan: list[str], reward: int, shown: list[str]
    ) -> Case:
        arguments = (self.bank.path, settings, task, plan, reward, shown)
        return await self._inference.run_embedding_job(
            ignore_event, worker_jobs.retain_case, *arguments
        )

    async def record_rating(self, run: Run, rating: Rating | None, reason: str) -> Case | None:
        """Make the rating durable. Return the run's case, if it becomes one."""
        if rating not in ("up", "down", None):
            raise UsageError(f"A rating is 'up', 'down' or None, not {rating!r}.")
        if len(reason) > MAX_REASON_LENGTH:
            raise UsageError(
                f"A reason can have {MAX_REASON_LENGTH:,} characters at most. Shorten it."
            )
        self.bank.history.require_finished(run.id)
        has_external_cause = rating == "down" and run.problem
        if rating is None or has_external_cause or run.status in ("failed", "cancelled"):
            await asyncio.to_thread(self.bank.forget, run.id)
            return None
        executed_steps = [step.description for step in run.plan if step.state in ("done", "failed")]
        case = Case(
            id=run.id,
            task=run.task,
            plan=executed_steps or [DIRECT_ANSWER],
            reward=int(rating == "up"),
            shown=[hit.case.id for hit in run.cases],
            reason=to_single_line(reason),
            planner=run.planner,
            executor=run.executor,
            local=run.local,
            private=run.private,
        )
        stored_case = self.bank.cases.get_case(run.id)
        if stored_case and (stored_case.reward, stored_case.reason) == (case.reward, case.reason):
            return stored_case
        case = replace(case, pinned=bool(stored_case and stored_case.pinned))
        await asyncio.to_thread(self.bank.store_case, case)
        return case

    async def may_share_local_cases(self, settings: Settings, model: ModelConfig) -> bool:
        has_consent = self.bank.get_consent(model.provider, model.host) == "always"
        return (
            settings.share_local_cases or has_consent or (await model.check_forwarding()).is_local
        )

    async def _request_consent(self, model: ModelConfig, emit: Emit) -> bool:
        """Ask once for each provider and host, and only if there is a local case."""
        if self.bank.get_consent(model.provider, model.host) or not self.bank.cases.has_cases(
            local=True
        ):
            return False
        if not self._approve:
            hint = "To show them, set share_local_cases = true."
            emit(Notice(f"Cases from local runs are kept from {model.name}. {hint}"))
            return False
        consent = await self._approve(
            Approval(
                f"Show your local cases to {model.name}?",
                "Some of your cases come from runs that never left this machine. Recalling "
                "one sends its question and plan to this provider. You are asked only once.",
                {"always": "Show them", "no": "Keep them here"},
            )
        )
        await asyncio.to_thread(self.bank.set_consent, model.provider, model.host, consent)
        return consent == "always"
