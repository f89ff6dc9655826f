"""The modal screens for a choice, a text field, a source and a read-only page."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Footer, Input, OptionList, Static, TextArea

from memento_tui.commands.display import Section, TextField
from memento_tui.frontends.tui.screens import BaseModalScreen
from memento_tui.records import Source
from memento_tui.util.text import strip_control_characters

_BACK_BINDING = Binding("escape", "dismiss", "Back")


def create_label(text: str, classes: str = "") -> Static:
    """Return a widget that shows untrusted `text` without markup or control characters."""
    return Static(strip_control_characters(text), classes=classes, markup=False)


class ChoiceScreen(BaseModalScreen[str | None]):
    AUTO_FOCUS = "OptionList"
    DEFAULT_CLASSES = "dialog"
    BINDINGS: ClassVar[list[BindingType]] = [_BACK_BINDING]

    def __init__(
        self,
        title: str,
        detail: str,
        options: Mapping[str, str],
        *,
        preview_option: Callable[[str], None] | None = None,
        initial_key: str | None = None,
        dismiss_on_typing: bool = False,
    ) -> None:
        super().__init__(classes="dialog previewing" if preview_option else None)
        self._title, self._detail = title, detail
        self._option_keys = list(options)
        self._preview_option = preview_option
        self._dismiss_on_typing = dismiss_on_typing
        self._option_list = OptionList(
            *map(strip_control_characters, options.values()), markup=False
        )
        self._option_list.highlighted = self._option_keys.index(initial_key) if initial_key else 0

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield create_label(self._title, "title")
            if self._detail:
                yield VerticalScroll(create_label(self._detail))
            yield self._option_list

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._preview_option:
            self._preview_option(self._option_keys[event.option_index])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._option_keys[event.option_index])

    def handle_text_input(self) -> None:
        if self._dismiss_on_typing:
            self.dismiss(None)


class _LineListEditor(TextArea):
    def on_key(self, event: events.Key) -> None:
        row, lines = self.cursor_location[0], self.text.split("\n")
        target_row = row + {"shift+up": -1, "shift+down": 1}.get(event.key, 0)
        if event.key == "enter":
            self.screen.dismiss(strip_control_characters(self.text).strip())
        elif event.key in ("ctrl+j", "shift+enter"):
            self.insert("\n")
        elif target_row != row and 0 <= target_row < len(lines):
            lines[row], lines[target_row] = lines[target_row], lines[row]
            self.replace("\n".join(lines), (0, 0), self.document.end)
            self.move_cursor((target_row, 0))
        elif event.key == "ctrl+d":
            self.action_delete_line()
        else:
            return
        event.prevent_default()
        event.stop()


class TextFieldScreen(BaseModalScreen[str | None]):
    """Dismissed with the text, or with None if the user cancels."""

    AUTO_FOCUS = "Input, TextArea"
    DEFAULT_CLASSES = "dialog"
    BINDINGS: ClassVar[list[BindingType]] = [_BACK_BINDING]

    def __init__(self, field: TextField) -> None:
        super().__init__()
        self._field = field

    def compose(self) -> ComposeResult:
        field, key_help = self._field, "enter accepts · esc leaves"
        with VerticalGroup():
            yield create_label(field.title, "title")
            if field.kind == "multiline":
                key_help += "\nshift+↑↓ moves a line · ctrl+d drops it · ctrl+j adds one"
                yield _LineListEditor(
                    strip_control_characters(field.initial_text), show_line_numbers=True
                )
            else:
                yield Input(
                    strip_control_characters(field.initial_text),
                    password=field.kind == "secret",
                    select_on_focus=False,
                )
            yield create_label(f"{field.hint}\n{key_help}".strip(), "hint")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(strip_control_characters(event.value).strip())


def format_quote_in_context(source: Source) -> Content:
    before, quote, after = source.split_context()
    code = (
        [(f"{source.code.strip()}\n\n", "$text-secondary"), ("printed\n", "dim")]
        if source.code
        else []
    )
    marked_quote = f"«{quote}»" if before.strip() or after.strip() else quote
    return Content.assemble(*code, (before, "dim"), (marked_quote, "bold"), (after, "dim"))


class SourceScreen(BaseModalScreen[None]):
    AUTO_FOCUS = "VerticalScroll"
    DEFAULT_CLASSES = "dialog"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter", "dismiss", "Back")]

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield create_label(f"[{self._source.n}] {self._source.title}", "title")
            yield create_label(self._source.location, "hint")
            yield VerticalScroll(Static(format_quote_in_context(self._source)))
            yield create_label("esc goes back", "hint")


class PageScreen(BaseModalScreen[None]):
    AUTO_FOCUS = "VerticalScroll"
    DEFAULT_CLASSES = "fullscreen"
    BINDINGS: ClassVar[list[BindingType]] = [_BACK_BINDING]

    def __init__(self, title: str, sections: Sequence[Section]) -> None:
        super().__init__()
        self._title = title
        self._sections = sections

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="page") as page:
            page.border_title = self._title
            for heading, lines in self._sections:
                yield create_label(heading, "title")
                yield create_label("\n".join(lines))
        yield Footer(compact=True, show_command_palette=False)
