"""The protocols that a front end implements for the controller."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from memento_tui.events import Event
from memento_tui.settings import Settings

if TYPE_CHECKING:
    from memento_tui.assistant import RunHandle
    from memento_tui.memory.bank import CaseBank
    from memento_tui.records import Case, Run, Source

Section = tuple[str, Sequence[str]]
"""A heading and its lines."""
MessageKind = Literal["note", "advice", "diff", "warning", "error"]
StatusKind = Literal["busy", "result", "idle"]
BrowserKind = Literal["history", "bank"]


@dataclass(frozen=True)
class TextField:
    title: str
    hint: str = ""
    initial_text: str = ""
    kind: Literal["single_line", "multiline", "secret"] = "single_line"


@dataclass(frozen=True, kw_only=True)
class ViewState:
    """A snapshot of the controller, which it publishes after each change."""

    settings: Settings = field(default_factory=Settings)
    attached_paths: tuple[str, ...] = ()
    queued_count: int = 0
    has_active_run: bool = False
    current_run: Run | None = None
    """The default target of commands: the run that finished or was opened last."""


class Output(Protocol):
    """Updates of the main view, which never wait for the user."""

    async def show_message(self, text: str, kind: MessageKind = "note") -> None: ...
    def show_status(self, text: str, kind: StatusKind = "result") -> None: ...
    def show_background_event(self, event: Event) -> None:
        """Show the progress or a notice of work that is not part of a run."""

    def apply_view_state(self, state: ViewState) -> None: ...
    async def stream_run(self, handle: RunHandle) -> None:
        """Show the run's events until it finishes."""

    async def show_thread(
        self, runs: Sequence[Run], focused_run: Run | None, keep_browser_open: bool = False
    ) -> None: ...
    def show_rating(self, run_id: str, message: str, case: Case | None) -> None: ...
    def format_key_help(self) -> list[str]: ...
    def copy_via_terminal(self, text: str) -> None: ...
    def has_user_input(self) -> bool:
        """Whether the user has typed or piped anything, which a dialog would interrupt."""

    def restore_input(self, text: str) -> None:
        """Put submitted text back in the prompt."""

    def run_in_background(self, operation: Awaitable[None]) -> None: ...
    def request_exit(self) -> None: ...


class Dialogs(Protocol):
    """Modal views. Each `prompt_for_*` method returns None if the user cancels."""

    async def show_source(self, source: Source) -> None: ...
    async def show_page(self, title: str, sections: Sequence[Section]) -> None: ...
    async def show_browser(
        self, kind: BrowserKind, query: str, bank: CaseBank, on_select: Callable[[str], None]
    ) -> None:
        """List runs or cases. `on_select` receives the id under the cursor, or "" for none."""

    async def prompt_for_choice(
        self, title: str, detail: str, options: Mapping[str, str], dismiss_on_typing: bool = False
    ) -> str | None:
        """Return a key of `options`, which maps keys to labels."""

    async def prompt_for_text(self, field: TextField) -> str | None: ...
    async def prompt_for_theme(self) -> str | None: ...
