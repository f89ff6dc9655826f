"""The key bindings and hooks that the app shares with its lazily imported modal screens."""

from typing import Any, TypeVar

from textual.app import App
from textual.binding import Binding
from textual.screen import ModalScreen

ResultT = TypeVar("ResultT")


class BaseModalScreen(ModalScreen[ResultT]):
    """Declares the hooks that the app calls. The defaults do nothing."""

    def can_run_command(self, name: str) -> bool:
        """Whether the key of this command is enabled while this screen is active."""
        return False

    def handle_text_input(self) -> None:
        """Called before a printable key or a paste is dispatched to this screen."""

    def reload_rows(self) -> None:
        """Called after a command that can have changed the bank."""


def create_command_binding(name: str, key: str, show_in_footer: bool = True) -> Binding:
    """Bind `key` to a slash command. `name` is also the id that the `keys` setting remaps."""
    action = "toggle_rating" if name in ("up", "down") else "run_command"
    return Binding(
        key, f"app.{action}('{name}')", name.title(), show_in_footer, priority=True, id=name
    )


def is_main_screen_active(app: App[Any]) -> bool:
    return len(app.screen_stack) == 1
