"""The app's `Output` and `Dialogs`. Modules that the first paint does not need load lazily."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App
from textual.content import Content
from textual.screen import Screen

from memento_tui import events
from memento_tui.commands.display import (
    BrowserKind,
    MessageKind,
    Section,
    StatusKind,
    TextField,
    ViewState,
)
from memento_tui.commands.registry import COMMANDS
from memento_tui.frontends.tui.conversation import Conversation
from memento_tui.frontends.tui.pane import Pane
from memento_tui.frontends.tui.prompt import Prompt
from memento_tui.frontends.tui.screens import BaseModalScreen, is_main_screen_active
from memento_tui.frontends.tui.status import StatusLine
from memento_tui.frontends.tui.tabs import TabBar
from memento_tui.util.text import strip_control_characters, to_single_line

if TYPE_CHECKING:
    from memento_tui.assistant import RunHandle
    from memento_tui.memory.bank import CaseBank
    from memento_tui.records import Case, Run, Source

_FIXED_KEY_HELP = {
    "enter": "Ask. During a run, the question is queued",
    "ctrl+j": "Break the line",
    "up, down": "Earlier questions",
    "tab": "Complete, or move to sources and tool calls",
    "ctrl+p": "The command palette",
}
_BINDING_HELP_BY_ID = {
    "cancel": "Cancel the run",
    "panes": "The next tab, on a narrow terminal",
    "page-up": "Scroll up",
    "page-down": "Scroll down",
}


async def import_deferred_modules() -> None:
    """Import them in a thread, so that their first use does not block the event loop."""
    for module_name in ("run_view", "dialogs", "browsers"):
        await asyncio.to_thread(import_module, f"{__package__}.{module_name}")


@dataclass(kw_only=True, eq=False, repr=False)
class TuiDisplay:
    """Implements `Output` with the widgets of the main screen."""

    app: App[None]
    conversation: Conversation
    panes: Sequence[Pane]
    tab_bar: TabBar
    prompt: Prompt
    status_line: StatusLine
    keys_by_id: Mapping[str, str]
    start_worker: Callable[[Awaitable[None]], None]
    view_state: ViewState = field(default_factory=ViewState)

    async def show_message(self, text: str, kind: MessageKind = "note") -> None:
        if not self.app.is_running:
            return
        if is_main_screen_active(self.app) or kind == "advice":
            await self.conversation.append_message(text, kind)
        else:
            self.app.notify(
                strip_control_characters(text),
                severity="error" if kind == "error" else "information",
                markup=False,
            )

    def show_status(self, text: str, kind: StatusKind = "result") -> None:
        self.status_line.set_status(text, is_busy=kind == "busy")

    def show_background_event(self, event: events.Event) -> None:
        if isinstance(event, events.Notice):
            self.app.notify(
                strip_control_characters(event.text), severity="warning", markup=False, timeout=12
            )
        else:
            self.status_line.apply_event(event)

    def apply_view_state(self, state: ViewState) -> None:
        self.view_state = self.conversation.view_state = state
        file_names = to_single_line(", ".join(Path(path).name for path in state.attached_paths))
        self.prompt.border_title = Content(f"Attached: {file_names}") if file_names else ""
        self.prompt.border_subtitle = f"{state.queued_count} queued" if state.queued_count else ""
        self.status_line.show_settings(state.settings)
        self.app.refresh_bindings()

    def reload_browsers(self) -> None:
        for screen in self.app.screen_stack:
            if isinstance(screen, BaseModalScreen):
                screen.reload_rows()

    def run_in_background(self, operation: Awaitable[None]) -> None:
        self.start_worker(operation)

    async def stream_run(self, handle: RunHandle) -> None:
        async with contextlib.aclosing(aiter(handle)) as event_stream:
            async for event in event_stream:
                if isinstance(event, events.RunStarted):
                    run_view = await self.conversation.start_run_view(event.question)
                await self._broadcast_event(event)
                await run_view.apply_event(event)
        run = await handle.result()
        self.conversation.register_finished_run(run, run_view)
        if 0 < self.view_state.settings.notify_after <= run.seconds and run.status != "cancelled":
            self._notify_run_finished(run)

    async def show_thread(
        self, runs: Sequence[Run], focused_run: Run | None, keep_browser_open: bool = False
    ) -> None:
        while not (keep_browser_open or is_main_screen_active(self.app)):
            await self.app.screen.dismiss()
        with self.app.batch_update():
            await self.conversation.load_thread(runs, focused_run)
            for pane in self.panes:
                await pane.reset_content()
            self.show_status("Ready", "idle")
            if run := focused_run:
                start_event = events.RunStarted(run.id, run.question)
                for event in (start_event, *events.replay_events(run), events.RunFinished(run)):
                    await self._broadcast_event(event)
        self.app.refresh_bindings()

    def show_rating(self, run_id: str, message: str, case: Case | None) -> None:
        self.conversation.show_rating(run_id, message, case)
        self.reload_browsers()
        if not (case or is_main_screen_active(self.app)):
            self.app.notify(message, markup=False)

    def format_key_help(self) -> list[str]:
        help_by_id = _BINDING_HELP_BY_ID | {command.name: command.summary for command in COMMANDS}
        help_by_key = _FIXED_KEY_HELP | {
            key: help_by_id[name] for name, key in self.keys_by_id.items() if name in help_by_id
        }
        return [f"{key:20}{help_text}" for key, help_text in help_by_key.items()]

    def copy_via_terminal(self, text: str) -> None:
        self.app.copy_to_clipboard(text)

    def has_user_input(self) -> bool:
        return bool(self.prompt.text or self.prompt.has_submitted)

    def restore_input(self, text: str) -> None:
        if text and self.app.is_running:
            self.prompt.restore_text(text)

    def request_exit(self) -> None:
        self.app.exit()

    async def _broadcast_event(self, event: events.Event) -> None:
        self.status_line.apply_event(event)
        self.tab_bar.apply_event(event)
        for pane in self.panes:
            await pane.apply_event(event)

    def _notify_run_finished(self, run: Run) -> None:
        self.app.bell()
        if not self.app.is_headless and self.app._driver:
            self.app._driver.write(f"\x1b]9;Memento: {run.status}\a")  # OSC 9: a desktop alert.
        self.app.notify(
            to_single_line(run.question, 80), title=run.status.capitalize(), markup=False
        )


class TuiDialogs:
    """Implements `Dialogs` with modal screens."""

    def __init__(self, app: App[None]) -> None:
        self._app = app
        self._prompt_lock = asyncio.Lock()

    async def show_source(self, source: Source) -> None:
        from memento_tui.frontends.tui.dialogs import SourceScreen

        await self._app.push_screen(SourceScreen(source))

    async def show_page(self, title: str, sections: Sequence[Section]) -> None:
        from memento_tui.frontends.tui.dialogs import PageScreen

        await self._app.push_screen(PageScreen(title, sections))

    async def show_browser(
        self, kind: BrowserKind, query: str, bank: CaseBank, on_select: Callable[[str], None]
    ) -> None:
        from memento_tui.frontends.tui.browsers import BankScreen, HistoryScreen

        if is_main_screen_active(self._app):
            screen_class = HistoryScreen if kind == "history" else BankScreen
            await self._app.push_screen(screen_class(query, bank, on_select))

    async def prompt_for_choice(
        self, title: str, detail: str, options: Mapping[str, str], dismiss_on_typing: bool = False
    ) -> str | None:
        from memento_tui.frontends.tui.dialogs import ChoiceScreen

        screen = ChoiceScreen(title, detail, options, dismiss_on_typing=dismiss_on_typing)
        return await self._wait_for_result(screen)

    async def prompt_for_text(self, field: TextField) -> str | None:
        from memento_tui.frontends.tui.dialogs import TextFieldScreen

        return await self._wait_for_result(TextFieldScreen(field))

    async def prompt_for_theme(self) -> str | None:
        from memento_tui.frontends.tui.dialogs import ChoiceScreen

        app, original_theme = self._app, self._app.theme
        names = sorted(
            app.available_themes, key=lambda name: (not name.startswith("memento"), name)
        )
        screen = ChoiceScreen(
            "Theme",
            "Enter keeps it.",
            {name: name for name in names},
            preview_option=partial(setattr, app, "theme"),
            initial_key=original_theme,
        )
        selected_theme = await self._wait_for_result(screen)
        app.theme = selected_theme or original_theme
        return selected_theme

    async def _wait_for_result(self, screen: Screen[str | None]) -> str | None:
        """Show one prompt at a time. Cancelling the caller dismisses its screen."""
        async with self._prompt_lock:
            results: asyncio.Queue[str | None] = asyncio.Queue()
            await self._app.push_screen(screen, results.put_nowait)
            try:
                return await results.get()
            except asyncio.CancelledError:
                if screen.is_active and self._app.is_running:
                    screen.dismiss(None)
                raise
