"""`memento chat`: append-only output, for screen readers and slow connections."""

import asyncio
import base64
import contextlib
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.shortcuts import CompleteStyle

from memento_tui import events
from memento_tui.commands.completion import get_completions
from memento_tui.commands.controller import Controller
from memento_tui.commands.display import (
    BrowserKind,
    MessageKind,
    Section,
    StatusKind,
    TextField,
    ViewState,
)
from memento_tui.commands.mentions import attach_if_long
from memento_tui.errors import UsageError
from memento_tui.frontends import plain
from memento_tui.records import Case, Run, Source
from memento_tui.util.text import strip_control_characters, to_single_line
from memento_tui.views import formatting

if TYPE_CHECKING:
    from memento_tui.assistant import RunHandle
    from memento_tui.memory.bank import CaseBank

_MAX_LISTED_ROWS = 20


class _PromptCompleter(Completer):
    def get_completions(self, document: Document, event: object) -> Iterator[Completion]:
        for completion in get_completions(document.text_before_cursor):
            yield Completion(completion.text, -completion.replaced_length, completion.label)


class LineMode:
    """Implements both `Output` and `Dialogs`."""

    def __init__(self, flags: dict[str, Any], files: Sequence[str]) -> None:
        self._controller = Controller(self, self, flags, files)
        self._background_tasks: set[asyncio.Task[None]] = set()
        self._restored_input = ""
        self._is_exiting = False
        self._last_rating: tuple[str, list[str]] = ("", [])
        self._is_interactive = sys.stdin.isatty()
        self._key_bindings = KeyBindings()
        self._key_bindings.add("c-j")(lambda event: event.current_buffer.insert_text("\n"))

    async def run_session(self) -> None:
        controller = self._controller
        _print_text("Memento. Ask a question, then rate it with /up or /down. /help explains.")
        try:
            await controller.report_errors(controller.start_session())
            async for text in self._read_inputs():
                self._install_interrupt_handler()
                await controller.report_errors(self._submit_input(text))
                if self._is_exiting:
                    break
        finally:
            for task in self._background_tasks:
                task.cancel()
            await asyncio.gather(*self._background_tasks, return_exceptions=True)
            await controller.close()

    async def _submit_input(self, text: str) -> None:
        await self._controller.submit_input(attach_if_long(text))

    async def _read_inputs(self) -> AsyncIterator[str]:
        if not self._is_interactive:
            while line := await asyncio.to_thread(sys.stdin.readline):
                if line.strip():
                    yield line.strip()
            return
        prompt: PromptSession[str] = PromptSession(
            completer=_PromptCompleter(),
            complete_style=CompleteStyle.READLINE_LIKE,
            key_bindings=self._key_bindings,
        )
        for question in self._controller.list_recent_questions():
            prompt.history.store_string(question)
        while True:
            default_text, self._restored_input = self._restored_input, ""
            try:
                with patch_stdout(raw=True):
                    text = await prompt.prompt_async("> ", default=default_text)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            if text.strip():
                yield text

    def _install_interrupt_handler(self) -> None:
        """Make Ctrl+C cancel the run. prompt_toolkit removes the handler after each prompt."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._controller.run_queue.cancel_all)

    async def show_message(self, text: str, kind: MessageKind = "note") -> None:
        _print_text(f"Error: {text}" if kind == "error" else text)

    def show_status(self, text: str, kind: StatusKind = "result") -> None:
        if kind == "result":
            _print_text(f"{text}.")

    def show_background_event(self, event: events.Event) -> None:
        match event:
            case events.Notice(text):
                _print_text(text)
            case events.Progress(label, done=0, kind="download"):
                _print_text(f"{label}…")

    def apply_view_state(self, state: ViewState) -> None:
        """Line mode has no persistent widgets to update."""

    def run_in_background(self, operation: Awaitable[None]) -> None:
        task = asyncio.create_task(self._controller.report_errors(operation))
        self._background_tasks.add(task)
        task.add_done_callback(self._background_tasks.discard)

    async def stream_run(self, handle: "RunHandle") -> None:
        with contextlib.closing(plain.ProgressLog(redraw=False)) as log_event:
            async for event in handle:
                log_event(event)
        run = await handle.result()
        _print_lines(run.answer and f"\n{plain.format_answer(run)}", run.problem)
        _print_lines(
            formatting.format_run_metrics(run), run.answer and "Rate it with /up or /down."
        )

    async def show_thread(
        self, runs: Sequence[Run], focused_run: Run | None, keep_browser_open: bool = False
    ) -> None:
        if focused_run and not keep_browser_open:
            _print_text(f"Thread of {len(runs)}.\n{plain.format_run(focused_run)}")
        elif not runs:
            _print_text("New thread.")

    def show_rating(self, run_id: str, message: str, case: Case | None) -> None:
        lines = [message, *(formatting.format_case_notes(case) if case else ())]
        is_only_last_line_new = self._last_rating == (run_id, lines[:-1])
        _print_lines(*(lines[-1:] if is_only_last_line_new else lines))
        self._last_rating = (run_id, lines)

    async def show_source(self, source: Source) -> None:
        before, quote, after = source.split_context()
        title = f"[{source.n}] {source.title}"
        _print_lines(title, source.location, source.code, f"{before}«{quote}»{after}")

    async def show_page(self, title: str, sections: Sequence[Section]) -> None:
        paragraphs = ("\n".join([heading, *lines]) for heading, lines in sections)
        _print_text("\n\n".join([title, *paragraphs]))

    async def show_browser(
        self, kind: BrowserKind, query: str, bank: "CaseBank", on_select: Callable[[str], None]
    ) -> None:
        if kind == "history":
            lines = [
                formatting.format_history_entry(entry)
                for entry in bank.history.search_runs(query, _MAX_LISTED_ROWS)
            ]
            hint = "Give an id to /open, /again, /resume or /delete."
        else:
            lines = [
                f"{case.id}  {formatting.format_outcome(case)}  {to_single_line(case.task, 120)}"
                for case in bank.cases.search_cases(query, _MAX_LISTED_ROWS).values()
            ]
            hint = "Give an id to /edit, /pin or /delete."
        _print_text("\n".join([*lines, hint]) if lines else "Nothing found.")

    async def prompt_for_choice(
        self, title: str, detail: str, options: Mapping[str, str], dismiss_on_typing: bool = False
    ) -> str | None:
        keys_by_number = {str(number): key for number, key in enumerate(options, 1)}
        menu_lines = [f"{number}) {options[key]}" for number, key in keys_by_number.items()]
        hint = "\n".join([detail, *menu_lines, "Type a number."]).strip()
        return keys_by_number.get(await self.prompt_for_text(TextField(title, hint)) or "")

    async def prompt_for_text(self, field: TextField) -> str | None:
        _print_text(f"{field.title}\n{field.hint}".strip())
        if not self._is_interactive:
            return None
        prompt: PromptSession[str] = PromptSession(key_bindings=self._key_bindings)
        try:
            text = await prompt.prompt_async(
                ": ", default=field.initial_text, is_password=field.kind == "secret"
            )
        except (KeyboardInterrupt, EOFError):
            return None
        finally:
            self._install_interrupt_handler()
        return text.strip()

    async def prompt_for_theme(self) -> str | None:
        raise UsageError("Line mode has no colours. Choose a theme in the app.")

    def format_key_help(self) -> list[str]:
        return ["Tab completes. Up recalls. Ctrl+J breaks the line. Ctrl+C cancels. Ctrl+D quits."]

    def copy_via_terminal(self, text: str) -> None:
        if sys.stdout.isatty():  # OSC 52 sets the terminal's clipboard.
            print(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a", end="", flush=True)

    def has_user_input(self) -> bool:
        return not self._is_interactive

    def restore_input(self, text: str) -> None:
        self._restored_input = "" if text.startswith("/") else text

    def request_exit(self) -> None:
        self._is_exiting = True


def _print_text(text: str) -> None:
    print(strip_control_characters(text), flush=True)


def _print_lines(*lines: str) -> None:
    """Print the non-empty lines."""
    _print_text("\n".join(filter(None, lines)))
