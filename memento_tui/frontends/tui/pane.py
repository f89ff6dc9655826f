"""The base class and the row widget of the side panes."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from memento_tui import events


class Pane(VerticalScroll):
    """Shows the latest run. A subclass sets TITLE and HINT, and overrides `render_event`."""

    TITLE: ClassVar[str]
    HINT: ClassVar[str]

    def compose(self) -> ComposeResult:
        self.border_title = self.TITLE
        yield Static(self.HINT, classes="hint")

    async def apply_event(self, event: events.Event) -> None:
        if isinstance(event, events.RunStarted):
            self.border_subtitle = ""
            await self.remove_children()
        await self.render_event(event)

    async def reset_content(self) -> None:
        self.border_subtitle = ""
        await self.show_hint(self.HINT)

    async def render_event(self, event: events.Event) -> None:
        raise NotImplementedError

    async def show_hint(self, hint: str) -> None:
        await self.remove_children()
        await self.mount(Static(hint, classes="hint", markup=False))


class MarkedRow(HorizontalGroup):
    """A marker column, and a text column that wraps."""

    def __init__(self, marker: Content, text: Content) -> None:
        self.marker = Static(marker, classes="marker")
        self.text = Static(text, classes="text")
        super().__init__(self.marker, self.text)
