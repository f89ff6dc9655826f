"""The history and bank browsers: a search box, a paginated list and a preview."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Footer, Input, OptionList, Static

from memento_tui.frontends.tui.screens import BaseModalScreen, create_command_binding
from memento_tui.memory.bank import CaseBank
from memento_tui.records import Case
from memento_tui.util.text import strip_control_characters, to_single_line, truncate_text
from memento_tui.views import formatting

_PAGE_SIZE = 60
_PREFETCH_ROW_COUNT = 10
_REWARD_MARKERS = {None: ("·", "dim"), 1: ("▲", "$text-success"), 0: ("▼", "$text-error")}


@dataclass(frozen=True)
class _Row:
    seq: int
    id: str
    label: Content
    disabled_commands: tuple[str, ...] = ()


class _BrowserScreen(BaseModalScreen[None]):
    """Commands act on the row under the cursor, and typed text goes to the search box."""

    AUTO_FOCUS = "Input"
    DEFAULT_CLASSES = "fullscreen"
    LIST_TITLE: ClassVar[str]
    EMPTY_MESSAGE: ClassVar[str]
    ROW_COMMANDS: ClassVar[tuple[str, ...]]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back"),
        Binding("up", "move_cursor(-1)", show=False),
        Binding("down", "move_cursor(1)", show=False),
        Binding("pageup", "move_cursor(-10)", show=False),
        Binding("pagedown", "move_cursor(10)", show=False),
    ]

    def __init__(self, query: str, bank: CaseBank, on_select: Callable[[str], None]) -> None:
        super().__init__()
        self._bank = bank
        self._report_selection = on_select
        self._rows: list[_Row] = []
        self._selected_row: _Row | None = None
        self._search_box = Input(
            query, placeholder="Type to search", compact=True, select_on_focus=False
        )
        self._option_list = OptionList(classes="page")
        self._option_list.can_focus = False
        self._preview = Static()

    def search_rows(self, query: str, limit: int, before_seq: int | None) -> list[_Row]:
        raise NotImplementedError

    def build_preview(self, record_id: str) -> Content:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self._option_list.border_title = self.LIST_TITLE
        yield self._search_box
        yield self._option_list
        yield VerticalScroll(self._preview, classes="page")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.reload_rows()
        self.watch(self._option_list, "scroll_y", self._load_next_page, init=False)

    def on_unmount(self) -> None:
        self._report_selection("")

    def on_input_changed(self) -> None:
        self._rows, self._option_list.highlighted = [], None
        self.reload_rows()

    def on_option_list_option_highlighted(self) -> None:
        row = self._rows[self._option_list.highlighted or 0] if self._rows else None
        self._selected_row = row
        self._report_selection(row.id if row else "")
        placeholder = "Nothing matches." if self._search_box.value else self.EMPTY_MESSAGE
        self._preview.update(self.build_preview(row.id) if row else placeholder)
        self.refresh_bindings()

    def action_move_cursor(self, offset: int) -> None:
        index = (self._option_list.highlighted or 0) + offset
        self._option_list.highlighted = max(min(index, len(self._rows) - 1), 0)

    def can_run_command(self, name: str) -> bool:
        row = self._selected_row
        return row is not None and name in self.ROW_COMMANDS and name not in row.disabled_commands

    def reload_rows(self) -> None:
        index, limit = self._option_list.highlighted or 0, max(len(self._rows), _PAGE_SIZE)
        self._rows = self.search_rows(self._search_box.value, limit, None)
        self._option_list.set_options(row.label for row in self._rows)
        self._option_list.highlighted = min(index, len(self._rows) - 1) if self._rows else None
        self.on_option_list_option_highlighted()

    def _load_next_page(self) -> None:
        option_list = self._option_list
        if self._rows and option_list.scroll_y > option_list.max_scroll_y - _PREFETCH_ROW_COUNT:
            next_rows = self.search_rows(self._search_box.value, _PAGE_SIZE, self._rows[-1].seq)
            self._rows += next_rows
            option_list.add_options(row.label for row in next_rows)


class HistoryScreen(_BrowserScreen):
    LIST_TITLE = "History"
    EMPTY_MESSAGE = "There are no runs yet. Ask a question first."
    ROW_COMMANDS = (
        *("up", "down", "reason", "lesson"),
        *("open", "again", "resume", "delete", "copy", "save"),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        create_command_binding("open", "enter"),
        create_command_binding("up", "ctrl+y"),
        create_command_binding("down", "ctrl+n"),
        create_command_binding("again", "f5"),
        create_command_binding("resume", "f6"),
        create_command_binding("delete", "f8"),
    ]

    def search_rows(self, query: str, limit: int, before_seq: int | None) -> list[_Row]:
        return [
            _Row(
                entry.seq,
                entry.id,
                Content.assemble(
                    _REWARD_MARKERS[entry.reward],
                    (f" {formatting.format_timestamp(entry.started_at)}  ", "dim"),
                    ("" if entry.status == "answered" else f"{entry.status}  ", "$text-warning"),
                    to_single_line(entry.question, 200),
                ),
                disabled_commands=("resume",) if entry.status == "running" else (),
            )
            for entry in self._bank.history.search_runs(query, limit, before_seq)
        ]

    def build_preview(self, record_id: str) -> Content:
        run, case = self._bank.history.get_run(record_id), self._bank.cases.get_case(record_id)
        plan = " → ".join(step.description for step in run.plan)
        notes = [
            plan and f"Plan: {plan}",
            run.problem,
            *(formatting.format_case_notes(case) if case else ()),
        ]
        return _format_preview(run.question, notes, truncate_text(run.answer, 5_000))


class BankScreen(_BrowserScreen):
    LIST_TITLE = "Bank"
    EMPTY_MESSAGE = "There are no cases yet. Rate an answer, or import some."
    ROW_COMMANDS = ("edit", "lesson", "pin", "delete", "export")
    BINDINGS: ClassVar[list[BindingType]] = [
        create_command_binding("edit", "enter"),
        create_command_binding("lesson", "ctrl+t"),
        create_command_binding("pin", "f5"),
        create_command_binding("export", "f6"),
        create_command_binding("import", "f7"),
        create_command_binding("delete", "f8"),
    ]

    def search_rows(self, query: str, limit: int, before_seq: int | None) -> list[_Row]:
        cases_by_seq = self._bank.cases.search_cases(query, limit, before_seq)
        return [_Row(seq, case.id, _format_case_label(case)) for seq, case in cases_by_seq.items()]

    def build_preview(self, record_id: str) -> Content:
        if not (case := self._bank.cases.get_case(record_id)):
            return Content("This case has just been deleted.")
        summary = [
            formatting.format_outcome(case),
            formatting.format_timestamp(case.rated_at),
            formatting.format_track_record(self._bank.cases.get_track_record(record_id)),
        ]
        body = "\n".join(formatting.format_case_lines(case))
        return _format_preview(case.task, [" · ".join(summary)], body)


def _format_case_label(case: Case) -> Content:
    tags = "pinned  " * case.pinned + "imported  " * case.imported
    return Content.assemble(
        _REWARD_MARKERS[case.reward],
        (f" {tags}", "$text-secondary"),
        to_single_line(case.task, 200),
    )


def _format_preview(title: str, notes: list[str], body: str) -> Content:
    return Content.assemble(
        (to_single_line(title, 500), "bold"),
        ("".join(f"\n{to_single_line(note)}" for note in notes if note), "dim"),
        f"\n\n{strip_control_characters(body)}",
    )
