"""The state and command dispatch behind the app and line mode."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from memento_tui import events
from memento_tui.commands.display import Dialogs, Output, StatusKind, TextField, ViewState
from memento_tui.commands.mentions import split_attachments
from memento_tui.commands.registry import Command, parse_command
from memento_tui.commands.run_queue import RunQueue
from memento_tui.errors import MementoError, UsageError, format_error
from memento_tui.settings import Settings
from memento_tui.util.text import to_single_line

if TYPE_CHECKING:
    from memento_tui.assistant import Assistant, RunHandle, Thread
    from memento_tui.memory.bank import CaseBank
    from memento_tui.records import Approval, Consent, Run

_MAX_RECENT_QUESTIONS = 200


class Controller:
    """`assistant`, `bank` and `thread` exist once `ensure_open` has returned."""

    assistant: Assistant
    bank: CaseBank
    thread: Thread

    def __init__(
        self, output: Output, dialogs: Dialogs, flags: dict[str, Any], files: Sequence[str] = ()
    ) -> None:
        self.output = output
        self.dialogs = dialogs
        self.flags = flags
        """Overrides of the saved settings, for this process only."""
        self.run_queue = RunQueue(self._publish_view_state)
        self.current_run: Run | None = None
        self.selected_id = ""
        """The id under the cursor in a browser. Commands prefer it to `current_run`."""
        self.rating_lock = asyncio.Lock()
        self._initial_files = files
        self._is_open = False
        self._open_lock = asyncio.Lock()

    @property
    def has_active_run(self) -> bool:
        return self.run_queue.active_handle is not None

    async def start_session(self) -> None:
        await self.ensure_open()
        self.thread.attach_paths(*self._initial_files)
        self._publish_view_state()
        await import_module(f"{__package__}.setup").run_startup(self)

    async def warm_up(self) -> None:
        self.report_progress(events.Progress("Loading models"))
        try:
            await self.assistant.warm_up(self.report_progress)
        finally:
            if not self.thread.runs:
                self.show_status_if_idle("Ready", "idle")

    async def ensure_open(self) -> None:
        """Each call retries after a failure, so corrected settings apply without a restart."""
        async with self._open_lock:
            if not self._is_open:
                settings = Settings.load(**self.flags)
                self.assistant = await asyncio.to_thread(self._create_assistant, settings)
                self.bank = self.assistant.bank
                self.thread, self._is_open = self.assistant.new_thread(), True
                self._publish_view_state()

    async def close(self) -> None:
        async with self._open_lock, self.rating_lock:
            if self._is_open:
                await self.assistant.close()

    async def submit_input(self, text: str) -> None:
        await self.report_errors(self._dispatch_input(text), text)

    async def run_command(self, command: Command, argument: str = "") -> None:
        if command.name not in ("quit", "help"):
            await self.ensure_open()
        module_name, function_name = command.handler.split(":")
        module = await asyncio.to_thread(import_module, f"{__package__}.{module_name}")
        await getattr(module, function_name)(self, argument.strip())

    async def report_errors(self, operation: Awaitable[None], input_text: str = "") -> None:
        """Await `operation`. On an exception, show one line and restore `input_text`."""
        try:
            await operation
        except Exception as error:
            if not isinstance(error, MementoError):
                import_module("memento_tui.log").log.info("Unexpected", exc_info=error)
            self.output.restore_input(input_text)
            await self.output.show_message(to_single_line(format_error(error)), "error")

    async def execute_run(
        self, start_run: Callable[[], RunHandle], input_text: str = ""
    ) -> Run | None:
        """Queue a run and stream it. Return None if it was cancelled while queued.

        Without an answer, `input_text` is restored to the prompt.
        """
        run = None
        async with self.run_queue.enqueue_run(start_run) as handle:
            if handle:
                await self.output.stream_run(handle)
                self.current_run = run = await handle.result()
            if not (run and run.answer):
                self.output.restore_input(input_text)
        return run

    async def show_thread(
        self, runs: Sequence[Run], focused_run: Run | None, keep_browser_open: bool = False
    ) -> None:
        """Redraw the conversation. Call it after assigning `thread` or `current_run`."""
        self._publish_view_state()
        await self.output.show_thread(runs, focused_run, keep_browser_open)

    def override_settings(self, **flags: object) -> None:
        settings = Settings.load(**self.flags | flags)
        self.flags |= flags
        self.assistant.apply_settings(settings)
        self._publish_view_state()

    def set_selected_id(self, record_id: str) -> None:
        self.selected_id = record_id

    def get_target_id(self, explicit_id: str = "") -> str:
        """Return the id that a command acts on: the explicit, selected or current one."""
        current_id = self.current_run.id if self.current_run else ""
        if not (target_id := explicit_id or self.selected_id or current_id):
            raise UsageError("There is no run here yet. Ask a question, or see /history.")
        return target_id

    def get_target_run(self, explicit_id: str = "") -> Run:
        return self.bank.history.get_run(self.get_target_id(explicit_id))

    def list_recent_questions(self) -> list[str]:
        if not self._is_open:
            return []
        return self.bank.history.list_questions(_MAX_RECENT_QUESTIONS)

    def require_idle(self) -> None:
        if self.has_active_run:
            raise UsageError("A run is in progress. Wait for it, or cancel it first.")

    def show_status_if_idle(self, text: str, kind: StatusKind = "result") -> None:
        if not self.has_active_run:
            self.output.show_status(text, kind)

    def report_progress(self, event: events.Event) -> None:
        # Progress with a total is shown during a run too, since the run may wait for that download.
        if not (self.has_active_run and isinstance(event, events.Progress) and not event.total):
            self.output.show_background_event(event)

    def _publish_view_state(self) -> None:
        self.output.apply_view_state(
            ViewState(
                settings=self.assistant.settings,
                attached_paths=self.thread.attached_paths,
                queued_count=self.run_queue.queued_count,
                has_active_run=self.has_active_run,
                current_run=self.current_run,
            )
        )

    async def _dispatch_input(self, text: str) -> None:
        if parsed_command := parse_command(text):
            await self.run_command(*parsed_command)
        else:
            await self._ask_question(text)

    async def _ask_question(self, text: str) -> None:
        await self.ensure_open()
        question, paths = split_attachments(text)
        self.thread.attach_paths(*paths)
        self._publish_view_state()
        if question or not paths:
            review = self._review_plan if self.assistant.settings.review_plan else None
            await self.execute_run(
                lambda: self.assistant.ask(question, thread=self.thread, review=review), text
            )

    async def _review_plan(self, steps: Sequence[str]) -> Sequence[str]:
        hint = "One step on each line. Leaving cancels the run."
        edited_plan = await self.dialogs.prompt_for_text(
            TextField("Review the plan", hint, "\n".join(steps), "multiline")
        )
        if edited_plan is None:
            self.run_queue.cancel_all()
            await asyncio.sleep(0)  # Deliver the cancellation before any step starts.
        return (edited_plan or "").splitlines()

    async def _request_consent(self, approval: Approval) -> Consent:
        # "no" is the first option, so an Enter that was meant for the prompt grants nothing.
        choices = sorted(approval.choices.items(), key=lambda choice: choice[0] != "no")
        options = {str(consent): label for consent, label in choices}
        choice = await self.dialogs.prompt_for_choice(approval.title, approval.detail, options)
        return cast("Consent", choice or "no")

    def _create_assistant(self, settings: Settings) -> Assistant:
        """Runs in a thread, which keeps these slow imports off the event loop."""
        from memento_tui.assistant import Assistant

        import_module(f"{__package__}.setup")
        return Assistant(settings, self._request_consent)
