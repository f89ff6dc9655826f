"""The app's layout and key bindings."""

from __future__ import annotations

from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer

from memento_tui.commands.controller import Controller
from memento_tui.commands.registry import COMMANDS, COMMANDS_BY_NAME
from memento_tui.errors import MementoError
from memento_tui.frontends.tui.cases_pane import CasesPane
from memento_tui.frontends.tui.conversation import Conversation
from memento_tui.frontends.tui.display import TuiDialogs, TuiDisplay, import_deferred_modules
from memento_tui.frontends.tui.plan_pane import PlanPane
from memento_tui.frontends.tui.prompt import CompletionMenu, Prompt
from memento_tui.frontends.tui.screens import (
    BaseModalScreen,
    create_command_binding,
    is_main_screen_active,
)
from memento_tui.frontends.tui.status import StatusLine
from memento_tui.frontends.tui.tabs import TabBar
from memento_tui.frontends.tui.themes import load_themes
from memento_tui.frontends.tui.tool_pane import ToolPane
from memento_tui.settings import Settings

if TYPE_CHECKING:
    from memento_tui.records import Case, Rating

_FOOTER_COMMANDS = ("up", "down", "history", "bank", "help")
_ANSWER_COMMANDS = ("up", "down", "reason", "lesson", "copy", "save")
_GLOBAL_COMMANDS = ("quit", "import")


class MementoApp(App[None], inherit_bindings=False):
    TITLE = "Memento"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Prompt"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel_runs", "Cancel", id="cancel"),
        Binding("escape", "focus_prompt", show=False),
        *(
            create_command_binding(command.name, command.key, command.name in _FOOTER_COMMANDS)
            for command in COMMANDS
            if command.key
        ),
        Binding("f2", "select_next_tab", "Panes", id="panes"),
        Binding("ctrl+c", "handle_interrupt", show=False),
        Binding("pageup", "scroll_conversation(-1)", show=False, priority=True, id="page-up"),
        Binding("pagedown", "scroll_conversation(1)", show=False, priority=True, id="page-down"),
    ]

    def __init__(self, flags: dict[str, Any] | None = None, files: Sequence[str] = ()) -> None:
        self._has_painted = False
        super().__init__()
        try:
            settings = Settings.load(**flags or {})
        except MementoError:  # The controller reports this error after the first paint.
            settings = Settings()
        self._key_overrides = settings.keys
        self._startup_warnings: list[str] = []
        self._configure_theme(settings.theme)
        self.keys_by_id = self._configure_keys()
        self.conversation = Conversation(self.keys_by_id, self._get_case, self.run_in_background)
        self.panes = (PlanPane(), ToolPane(), CasesPane())
        self.tab_bar = TabBar(self.conversation, self.panes)
        self.completion_menu = CompletionMenu()
        self.prompt = Prompt(self.completion_menu)
        self.status_line = StatusLine()
        self.output = TuiDisplay(
            app=self,
            conversation=self.conversation,
            panes=self.panes,
            tab_bar=self.tab_bar,
            prompt=self.prompt,
            status_line=self.status_line,
            keys_by_id=self.keys_by_id,
            start_worker=self.run_in_background,
        )
        self.controller = Controller(self.output, TuiDialogs(self), flags or {}, files)

    def compose(self) -> ComposeResult:
        yield self.tab_bar
        yield Horizontal(self.conversation, Vertical(*self.panes, id="panes"), id="body")
        yield self.completion_menu
        yield self.prompt
        yield self.status_line
        yield Footer(compact=True)

    def refresh_css(self, animate: bool = True) -> None:
        # The stylesheet already has the theme's variables, so the first paint needs no reparse.
        if self._has_painted:
            super().refresh_css(animate)

    async def on_ready(self) -> None:
        self._has_painted = True
        if self._key_overrides:
            self.set_keymap(self._key_overrides)
        for warning in self._startup_warnings:
            await self.conversation.append_message(warning, "warning")
        self.run_in_background(self._start_controller())

    async def on_event(self, event: events.Event) -> None:
        is_text = isinstance(event, events.Paste) or (
            isinstance(event, events.Key) and event.is_printable
        )
        if is_text and not event.is_forwarded:
            if isinstance(self.screen, BaseModalScreen):
                self.screen.handle_text_input()
            if is_main_screen_active(self):
                self.action_focus_prompt()  # No other widget of the main screen accepts text.
        await super().on_event(event)

    def on_resize(self) -> None:
        self.call_after_refresh(self.refresh_bindings)  # The tab key depends on the width.

    async def on_unmount(self) -> None:
        await self.controller.close()

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        self.tab_bar.select_tab(0)
        self.run_worker(self.controller.submit_input(event.text))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("toggle_rating", "run_command"):
            return self._is_command_enabled(str(parameters[0]))
        if action == "scroll_conversation":
            return self.focused is self.prompt
        if action == "select_next_tab":
            return is_main_screen_active(self) and self.screen.has_class("narrow")
        return action != "cancel_runs" or self.output.view_state.has_active_run

    def action_run_command(self, name: str) -> None:
        if name == "quit":
            self.exit()
        else:
            self.run_in_background(self._run_command_and_reload(name))

    def action_toggle_rating(self, rating: Rating) -> None:
        from memento_tui.commands.rating import rate_run

        self.run_in_background(rate_run(self.controller, rating, "", toggle=True))

    def action_cancel_runs(self) -> None:
        self.controller.run_queue.cancel_all()
        self.action_focus_prompt()

    def action_focus_prompt(self) -> None:
        self.prompt.screen.set_focus(self.prompt)

    def action_handle_interrupt(self) -> None:
        if self.output.view_state.has_active_run:
            self.action_cancel_runs()
        else:
            self.notify(f"Press {self.keys_by_id['quit']} to quit.", markup=False)

    def action_scroll_conversation(self, direction: int) -> None:
        self.conversation.scroll_one_screen(direction)

    def action_select_next_tab(self) -> None:
        self.tab_bar.select_tab(self.tab_bar.selected_index + 1)
        self.action_focus_prompt()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for command in COMMANDS:
            help_text = f"/{command.name}  {self.keys_by_id.get(command.name, '')}"
            callback = partial(self.action_run_command, command.name)
            yield SystemCommand(command.summary, help_text, callback)

    def run_in_background(self, operation: Awaitable[None]) -> None:
        self.run_worker(self.controller.report_errors(operation))

    def _configure_theme(self, name: str) -> None:
        themes, warnings = load_themes()
        self._startup_warnings += warnings
        for theme in themes:
            self.register_theme(theme)
        if not self.get_theme(name):
            self._startup_warnings.append(f"There is no theme {name!r}. Type /theme to choose.")
        self.theme = name if self.get_theme(name) else Settings.theme
        self.stylesheet.set_variables(self.get_css_variables())

    def _configure_keys(self) -> dict[str, str]:
        """Bind the overrides of commands that have no default key. Return every id's key."""
        default_keys = {
            binding.id: binding.key
            for binding in self.BINDINGS
            if isinstance(binding, Binding) and binding.id
        }
        for name, key in self._key_overrides.items():
            if name in COMMANDS_BY_NAME and name not in default_keys:
                action = create_command_binding(name, key).action
                self._bindings.bind(key, action, show=False, priority=True)
            elif name not in default_keys:
                self._startup_warnings.append(
                    f"Under keys, {name!r} is not a command. Type /help to see them."
                )
        return {**default_keys, **self._key_overrides}

    def _is_command_enabled(self, name: str) -> bool:
        if not is_main_screen_active(self):
            return name in _GLOBAL_COMMANDS or (
                isinstance(self.screen, BaseModalScreen) and self.screen.can_run_command(name)
            )
        state = self.output.view_state
        has_answer = state.current_run and state.current_run.answer and not state.has_active_run
        return bool(has_answer) or name not in _ANSWER_COMMANDS

    def _get_case(self, case_id: str) -> Case | None:
        return self.controller.bank.cases.get_case(case_id)

    async def _start_controller(self) -> None:
        await import_deferred_modules()
        try:
            await self.controller.ensure_open()
        except MementoError:
            self.status_line.set_status("Not ready")
            raise
        self.prompt.prepend_history(self.controller.list_recent_questions())
        await self.controller.start_session()

    async def _run_command_and_reload(self, name: str) -> None:
        await self.controller.run_command(COMMANDS_BY_NAME[name])
        self.output.reload_browsers()
