"""The input box, with input history and completion."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widgets import Static, TextArea

from memento_tui.commands.completion import Completion, get_completions
from memento_tui.commands.mentions import attach_if_long
from memento_tui.errors import format_error
from memento_tui.util.text import strip_control_characters

_MAX_VISIBLE_COMPLETIONS = 6


class CompletionMenu(Static):
    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self.completions: list[Completion] = []
        self.selected_index = 0

    def set_completions(self, completions: list[Completion], selected_index: int = 0) -> None:
        """An empty list hides the menu. `selected_index` wraps around."""
        self.completions, self.display = completions, bool(completions)
        self.selected_index = selected_index % (len(completions) or 1)
        start = max(self.selected_index - _MAX_VISIBLE_COMPLETIONS + 1, 0)
        visible_completions = completions[start : start + _MAX_VISIBLE_COMPLETIONS]
        lines = [
            Content.assemble(
                (f"› {completion.label:20}", "bold $text-primary")
                if index == self.selected_index
                else f"  {completion.label:20}",
                (completion.description, "dim"),
            )
            for index, completion in enumerate(visible_completions, start)
        ]
        if completions:
            self.update(Content("\n").join(lines))


class Prompt(TextArea):
    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, menu: CompletionMenu) -> None:
        super().__init__(
            placeholder="Ask a question. @ attaches a file, / gives commands.",
            highlight_cursor_line=False,
        )
        self.has_submitted = False
        self._menu = menu
        self._input_history: list[str] = []
        self._history_offset = 0
        """The displayed entry's distance from the end of the history. 0 stands for the draft."""
        self._draft = ""

    def prepend_history(self, questions: Sequence[str]) -> None:
        self._input_history = [*questions, *self._input_history]

    def restore_text(self, text: str) -> None:
        """Never overwrite a draft: `text` is still in the input history."""
        if not self.text.strip():
            self._replace_text(text)

    def on_text_area_changed(self) -> None:
        self._menu.set_completions([] if self._history_offset else self._get_completions())

    def on_blur(self) -> None:
        self._menu.set_completions([])

    def on_key(self, event: events.Key) -> None:
        # These keys are not bindings, since a binding could run before the queued text keys.
        key, menu = event.key, self._menu
        direction = {"up": -1, "down": 1}.get(key, 0)
        is_at_edge = (
            self.navigator.is_first_wrapped_line
            if key == "up"
            else self.navigator.is_last_wrapped_line
        )
        if key == "enter":
            self._submit_text()
        elif key in ("ctrl+j", "shift+enter"):
            self.insert("\n")
        elif key == "tab" and (completions := self._get_completions()):
            index = menu.selected_index if completions == menu.completions else 0
            self._apply_completion(completions[index])
        elif key == "escape" and menu.completions:
            menu.set_completions([])
        elif direction and menu.completions:
            menu.set_completions(menu.completions, menu.selected_index + direction)
        elif direction and is_at_edge(self.cursor_location):
            self._show_history_entry(self._history_offset - direction)
        else:
            return
        event.prevent_default()
        event.stop()

    def on_paste(self, event: events.Paste) -> None:
        # TextArea's handler runs after this one, and inserts the modified `event.text`.
        try:
            event.text = attach_if_long(
                strip_control_characters(event.text.replace("\r\n", "\n").replace("\r", "\n"))
            )
        except Exception as error:
            event.text = ""
            self.notify(format_error(error), severity="error", markup=False)

    def _submit_text(self) -> None:
        completions = self._menu.completions
        if self.text.startswith("/") and completions and completions == self._get_completions():
            completion = completions[self._menu.selected_index]
            if completion.text.startswith("/"):
                self._apply_completion(completion)
        if self.text.strip() and self._input_history[-1:] != [self.text]:
            self._input_history.append(self.text)
        self.has_submitted, self._history_offset = True, 0
        self.post_message(self.Submitted(self.text))
        self.clear()

    def _get_completions(self) -> list[Completion]:
        return get_completions(self.get_text_range((0, 0), self.cursor_location))

    def _apply_completion(self, completion: Completion) -> None:
        row, column = self.cursor_location
        self.replace(completion.text, (row, column - completion.replaced_length), (row, column))

    def _show_history_entry(self, offset: int) -> None:
        if 0 <= offset <= len(self._input_history):
            self._draft = self._draft if self._history_offset else self.text
            self._history_offset = offset
            self._replace_text(self._input_history[-offset] if offset else self._draft)

    def _replace_text(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)
