"""The facade that every front end calls. It owns the long-lived services."""

import asyncio
import contextlib
import functools
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from memento_tui import paths
from memento_tui.agent.ablations import Ablation
from memento_tui.agent.budget import Budget
from memento_tui.agent.evidence import Evidence
from memento_tui.agent.follow_ups import make_standalone_query
from memento_tui.agent.lessons import generate_lesson
from memento_tui.agent.model_caller import ModelCaller
from memento_tui.agent.protocols import ChatModel, Reviewer
from memento_tui.assistant.agent_factory import create_limits
from memento_tui.assistant.clock import PausableClock
from memento_tui.assistant.memory_service import MemoryService
from memento_tui.assistant.model_registry import ModelRegistry
from memento_tui.assistant.run_handle import RunHandle
from memento_tui.assistant.run_pipeline import RunDependencies
from memento_tui.assistant.thread import Thread
from memento_tui.assistant.tool_runtime import ToolRuntime
from memento_tui.choices import CHOICES
from memento_tui.citations.lexical.verifier import LexicalVerifier
from memento_tui.errors import MementoError, UsageError
from memento_tui.events import Emit, Notice, ignore_event
from memento_tui.inference.client import InferenceClient
from memento_tui.log import start_logging
from memento_tui.memory.bank import CaseBank
from memento_tui.models.config import ModelConfig
from memento_tui.records import (
    Approver,
    Case,
    Depth,
    Hit,
    Rating,
    Run,
    ToolResult,
    Usage,
    generate_id,
)
from memento_tui.retrieval.reranking import PassageReranker
from memento_tui.settings import Settings
from memento_tui.tools.mcp.external_servers import ExternalServers
from memento_tui.tools.permissions import Permissions, get_typed_addresses
from memento_tui.util.text import strip_control_characters

MAX_QUESTION_LENGTH = 20_000
LESSON_TIMEOUT_SECONDS = 30


class Assistant:
    """Use it with `async with`. Without `approve`, whatever needs the user's consent is refused."""

    def __init__(
        self,
        settings: Settings | None = None,
        approve: Approver | None = None,
        *,
        bank_path: Path | None = None,
        ablation: Ablation | None = None,
    ) -> None:
        start_logging()
        settings = settings or Settings.load()
        self.bank = CaseBank.open(
            bank_path or paths.get_bank_path(settings.bank), embedder=settings.embedder
        )
        self._clock = PausableClock()
        self._approve = approve and self._clock.pause_during(approve)
        self._ablation = ablation
        self._inference = InferenceClient()
        self._reranker = PassageReranker(self._inference)
        self._memory = MemoryService(self.bank, self._inference, self._approve)
        self._tool_runtime = ToolRuntime(settings, self._inference, self._approve)
        self._active_runs: set[RunHandle] = set()
        self.apply_settings(settings)

    def apply_settings(self, settings: Settings) -> None:
        """Use `settings` for later runs. The bank stays the same."""
        self.settings = settings
        self._models = ModelRegistry(settings, self._inference, self._memory.record_usage)
        self._tool_runtime.apply_settings(settings)
        self._dependencies = RunDependencies(
            settings=settings,
            models=self._models,
            memory=self._memory,
            tool_runtime=self._tool_runtime,
            reranker=self._reranker,
            verifier=LexicalVerifier(),
            clock=self._clock,
            ablation=self._ablation,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        try:
            for handle in self._active_runs:
                handle.cancel()
            await asyncio.gather(*(handle.completion for handle in self._active_runs))
            with contextlib.suppress(MementoError):
                await self._memory.save_run(None)
        finally:
            self._inference.close()
            self.bank.close()
            await self._tool_runtime.close()

    @property
    def uses_builtin_model(self) -> bool:
        return self._models.uses_builtin_model

    @property
    def model_advice(self) -> str:
        """What the user should know about the selected models, if anything."""
        return self.uses_builtin_model * (
            "The built-in model is small: it can look a fact up, but it reasons poorly and makes "
            "mistakes. For a stronger one, type /model in the app, or set MEMENTO_MODEL to any "
            "litellm model, such as openai/gpt-5 or ollama/qwen3."
        )

    @property
    def external_servers(self) -> ExternalServers:
        return self._tool_runtime.servers

    async def warm_up(self, emit: Emit = ignore_event) -> None:
        """Load the models and start the MCP servers before the first question."""

        async def load_models_and_tools() -> None:
            await self._dependencies.load_models(emit)
            await self._tool_runtime.warm_up()

        await asyncio.gather(load_models_and_tools(), self.update_q(emit))
        for error_message in await self.external_servers.wait_until_ready():
            emit(Notice(error_message))

    def new_thread(self) -> Thread:
        return Thread(Permissions(self.settings, self._approve))

    def reopen_thread(self, run_id: str) -> Thread:
        """Return the saved thread of this run, ready for follow-ups."""
        thread = replace(self.new_thread(), id=self.bank.history.get_run(run_id).thread)
        thread.restore_runs(self.bank.history.get_thread_runs(thread.id))
        return thread

    def ask(
        self,
        question: str,
        files: Iterable[str | os.PathLike[str]] = (),
        *,
        thread: Thread | None = None,
        depth: Depth | None = None,
        review: Reviewer | None = None,
        typed_addresses: tuple[str, ...] | None = None,
    ) -> RunHandle:
        """Start a run. Invalid input raises here, and any later failure ends the run as `failed`.

        If the user did not type `question`, pass the URLs that they did type, or `()`, as
        `typed_addresses`. The question then grants no access to any other address.
        """
        if len(question) > MAX_QUESTION_LENGTH:
            raise UsageError(
                f"A question can have {MAX_QUESTION_LENGTH:,} characters at most. Attach long "
                "text as a file."
            )
        if not (question := strip_control_characters(question).strip()):
            raise UsageError("The question is empty. Type what you want to know.")
        if (depth := depth or self.settings.depth) not in CHOICES["depth"]:
            raise UsageError(f"The depth is quick, normal or deep, not {depth!r}.")
        thread = thread or self.new_thread()
        thread.attach_paths(*files)
        earlier_task = next((run.task for run in reversed(thread.runs) if run.answer), "")
        task = make_standalone_query(question, earlier_task)
        run = Run(
            generate_id(), thread.id, question, task, depth=depth, typed_addresses=typed_addresses
        )
        return self._start_run(run, thread, review)

    def resume(self, run_id: str, *, thread: Thread | None = None) -> RunHandle:
        """Continue an interrupted or partial run from its finished steps."""
        self.check_resumable(run := self.bank.history.get_run(run_id))
        return self._start_run(run, thread or self.reopen_thread(run.id), None)

    def check_resumable(self, run: Run) -> None:
        self.bank.history.require_finished(run.id)
        if run.status == "answered":
            raise UsageError("That run is complete. To repeat it, ask it again.")
        if self.bank.cases.get_case(run.id):
            raise UsageError("That run is already rated. Remove the rating, or ask again.")

    def ask_again(self, run_id: str, *, thread: Thread | None = None) -> tuple[Run, RunHandle]:
        """Repeat a run's task in a new thread. Also return the latest answer, to compare with."""
        history, thread = self.bank.history, thread or self.new_thread()
        run, addresses = history.get_run(run_id), None
        latest_run = history.find_latest_answer(run.task) or run
        if run.task != run.question or run.typed_addresses is not None:
            # A model can have written `run.task`, from the private text of its thread.
            if run.private:
                thread.permissions.mark_local_data_read()
            thread_runs = history.get_thread_runs(run.thread)
            addresses = tuple(a for other in thread_runs for a in get_typed_addresses(other))
        handle = self.ask(
            run.task, run.files, thread=thread, depth=run.depth, typed_addresses=addresses
        )
        return latest_run, handle

    async def rate(
        self, run_id: str, rating: Rating | None, why: str = "", *, emit: Emit = ignore_event
    ) -> Case | None:
        """Rate a run, or clear its rating with None, and wait for Q and the lesson.

        Return the run's case. A run without an answer has none, nor has one that is rated down
        after an outage or a limit, because that rating says nothing about its plan.
        """
        if not (case := await self.record_rating(run_id, rating, why)):
            return None
        await asyncio.gather(self.try_update_q(emit), self.write_lesson(case))
        return self.bank.cases.get_case(case.id)

    async def record_rating(self, run_id: str, rating: Rating | None, why: str = "") -> Case | None:
        """The first half of `rate`. Once this returns, the rating is durable."""
        return await self._memory.record_rating(self.bank.history.get_run(run_id), rating, why)

    async def update_q(self, emit: Emit = ignore_event) -> None:
        """Load the embedder, embed any new cases, and fine-tune Q on them."""
        await self._memory.train_q(self.settings, emit)

    async def try_update_q(self, emit: Emit = ignore_event) -> bool:
        """Like `update_q`, but a failure is a notice, since the next recall retries it."""
        try:
            await self.update_q(emit)
        except MementoError as error:
            emit(Notice(f"The rating is saved, and Q will learn from it later. {error}"))
            return False
        return True

    async def write_lesson(self, case: Case) -> str:
        """Have the planner model summarize a case in one line. Return "" if none was stored."""
        planner_config = self._models.configs["planner"]
        if case.lesson or (
            case.local
            and not await self._memory.may_share_local_cases(self.settings, planner_config)
        ):
            return ""
        with contextlib.suppress(MementoError, TimeoutError):
            async with asyncio.timeout(LESSON_TIMEOUT_SECONDS):
                lesson = await generate_lesson(self._models.models["planner"], case)
            if not lesson:
                return ""
            is_stored = await asyncio.to_thread(self.bank.set_lesson_if_unchanged, case, lesson)
            return lesson if is_stored else ""
        return ""

    async def recall_cases(self, task: str, k: int, include_local: bool) -> tuple[Hit, ...]:
        settings = replace(self.settings, k=Settings.load(k=k).k)
        return await self._memory.recall_cases(settings, task, include_local, ignore_event)

    async def retain_case(self, task: str, plan: list[str], reward: int, shown: list[str]) -> Case:
        return await self._memory.retain_case(self.settings, task, plan, reward, shown)

    async def load_chat_model(self, config: ModelConfig, emit: Emit = ignore_event) -> ChatModel:
        """Return a model for direct calls, whose usage is added to this bank's spending."""
        model = self._models.create_model(config)
        await model.load_model(emit)
        return model

    async def call_tool(
        self, name: str, arguments: dict[str, Any], thread: Thread, emit: Emit = ignore_event
    ) -> ToolResult:
        """Call one tool as the executor would."""
        budget = Budget(create_limits(self.settings, "normal"), self._clock.get_time, Usage())
        vision_caller = ModelCaller(self._models.vision_model, budget, emit)
        describe_image = functools.partial(self._models.describe_image, vision_caller)
        context = self._tool_runtime.create_context(thread, describe_image, emit)
        if thread.attached_paths and name == "search_files":
            _, skip_notice = await context.retriever.sync_index()
            thread.emit_notices_once(emit, skip_notice)
        async with self._tool_runtime.open_toolbox(context, thread, emit) as toolbox:
            return Evidence().number_passages(await toolbox.call_tool(name, arguments))

    def _start_run(self, run: Run, thread: Thread, review: Reviewer | None) -> RunHandle:
        files = tuple(map(strip_control_characters, thread.attached_paths))
        is_private = bool(run.private or files or thread.permissions.has_private_text)
        run = replace(
            run,
            planner=self.settings.planner,
            executor=self.settings.executor,
            files=files,
            private=is_private,
        )
        handle = RunHandle(
            run, thread, self._dependencies, review and self._clock.pause_during(review)
        )
        self._active_runs.add(handle)
        handle.completion.add_done_callback(lambda _: self._active_runs.discard(handle))
        return handle
