"""The scrolling list of questions and answers. A long thread is mounted one page at a time."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from memento_tui.commands.display import MessageKind, ViewState
from memento_tui.util.text import pluralize, strip_control_characters

if TYPE_CHECKING:
    from memento_tui.frontends.tui.run_view import RunView
    from memento_tui.records import Case, Run

_WELCOME_TEXT = Content.assemble(
    ("Memento", "bold $text-primary"),
    "\nAsk a question, then rate the answer. Your ratings shape the next plans.",
)
_RUNS_PER_PAGE = 4
_MAX_MOUNTED_RUNS = 3 * _RUNS_PER_PAGE


class Conversation(VerticalScroll):
    """A `direction` is -1 for up and 1 for down."""

    def __init__(
        self,
        keys_by_id: Mapping[str, str],
        get_case: Callable[[str], Case | None],
        start_worker: Callable[[Awaitable[None]], None],
    ) -> None:
        super().__init__()
        self.view_state = ViewState()
        self._keys_by_id = keys_by_id
        self._get_case = get_case
        self._start_worker = start_worker
        self._runs: list[Run] = []
        self._run_views: dict[str, RunView] = {}
        self._earlier_run_count = 0
        self._is_loading_page = False

    def compose(self) -> ComposeResult:
        yield Static(_WELCOME_TEXT, classes="message")

    async def append_message(self, text: str, kind: MessageKind) -> None:
        await self._append_widget(
            Static(strip_control_characters(text), classes=f"{kind} message", markup=False)
        )

    async def load_thread(self, runs: Sequence[Run], focused_run: Run | None) -> None:
        """Mount the page that ends with `focused_run`, by default the last page."""
        self._runs = list(runs)
        focused_id = focused_run and focused_run.id
        end = next((count for count, run in enumerate(runs, 1) if run.id == focused_id), len(runs))
        await self._mount_runs(max(end - _RUNS_PER_PAGE, 0), end)
        self.anchor()

    async def start_run_view(self, question: str) -> RunView:
        from memento_tui.frontends.tui.run_view import RunView

        if self._later_run_count or len(self._run_views) >= _MAX_MOUNTED_RUNS:
            await self._mount_runs(max(len(self._runs) - 1, 0), len(self._runs))
        for run_view in self._run_views.values():
            run_view.hide_key_hint()
        await self._append_widget(run_view := RunView(question))
        return run_view

    def register_finished_run(self, run: Run, run_view: RunView) -> None:
        self._runs.append(run)
        self._run_views[run.id] = run_view
        run_view.show_key_hint(run, self._keys_by_id)

    def show_rating(self, run_id: str, message: str, case: Case | None) -> None:
        if run_view := self._run_views.get(run_id):
            run_view.show_rating(message, case, self._keys_by_id)

    def scroll_one_screen(self, direction: int) -> None:
        if not self._load_page_if_at_edge(direction):
            (self.scroll_page_up if direction < 0 else self.scroll_page_down)(animate=False)

    def on_mouse_scroll_up(self) -> None:
        self._load_page_if_at_edge(-1)

    def on_mouse_scroll_down(self) -> None:
        self._load_page_if_at_edge(1)

    @property
    def _later_run_count(self) -> int:
        return len(self._runs) - self._earlier_run_count - len(self._run_views)

    async def _append_widget(self, widget: Widget) -> None:
        await self.mount(widget)
        self.anchor()

    def _load_page_if_at_edge(self, direction: int) -> bool:
        """Return whether the adjacent page has started to load."""
        is_at_edge = self.scroll_y <= 0 if direction < 0 else self.scroll_y >= self.max_scroll_y
        unmounted_count = self._earlier_run_count if direction < 0 else self._later_run_count
        is_busy = self._is_loading_page or self.view_state.has_active_run
        if is_busy or not (is_at_edge and unmounted_count):
            return False
        self._is_loading_page = True
        self._start_worker(self._load_adjacent_page(direction))
        return True

    async def _load_adjacent_page(self, direction: int) -> None:
        if direction < 0:
            start, end = max(self._earlier_run_count - _RUNS_PER_PAGE, 0), self._earlier_run_count
        else:
            start = self._earlier_run_count + len(self._run_views)
            end = start + _RUNS_PER_PAGE
        try:
            with self.app.batch_update():
                await self._mount_runs(start, end)
            self.anchor(direction < 0)
            if direction > 0:
                self.scroll_home(animate=False)
        finally:
            self._is_loading_page = False

    async def _mount_runs(self, start: int, end: int) -> None:
        from memento_tui.frontends.tui.run_view import RunView
        from memento_tui.views.formatting import format_rating

        runs = self._runs[start:end]
        self._earlier_run_count = start
        self._run_views = {run.id: RunView(run.question, run) for run in runs}
        header = f"↑ {pluralize(start, 'earlier run')}" if start else _WELCOME_TEXT
        widgets: list[Widget] = [Static(header, classes="message"), *self._run_views.values()]
        if self._later_run_count:
            footer = f"↓ {pluralize(self._later_run_count, 'later run')}"
            widgets.append(Static(footer, classes="message hint"))
        await self.remove_children()
        await self.mount_all(widgets)
        current_run = self.view_state.current_run
        for run in runs:
            if current_run and run.id == current_run.id:
                self._run_views[run.id].show_key_hint(run, self._keys_by_id)
            if case := self._get_case(run.id):
                self.show_rating(run.id, format_rating(case), case)
