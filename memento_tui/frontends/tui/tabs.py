"""The tab bar, which switches between the conversation and the panes on a narrow terminal."""

from collections.abc import Sequence

from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from memento_tui import events
from memento_tui.frontends.tui.pane import Pane


class TabBar(Static):
    def __init__(self, conversation: Widget, panes: Sequence[Pane]) -> None:
        super().__init__()
        self.selected_index = 0
        self._tab_widgets = [conversation, *panes]
        self._tab_titles = ["Answer", *(pane.TITLE for pane in panes)]
        self._item_counts = [0] * len(self._tab_widgets)
        self.auto_links = False

    def render(self) -> Content:
        return Content(" ").join(map(self._format_tab, range(len(self._tab_widgets))))

    def select_tab(self, index: int) -> None:
        """`index` wraps around."""
        self.selected_index = index % len(self._tab_widgets)
        for widget in self._tab_widgets:
            widget.set_class(widget is self._tab_widgets[self.selected_index], "selected")
        self.screen.set_class(self.selected_index > 0, "pane-selected")
        self.refresh()

    def action_select_tab(self, index: int) -> None:
        self.select_tab(index)

    def apply_event(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._item_counts = [0] * len(self._tab_widgets)
            case events.PlanMade(_, steps):
                self._item_counts[1] += len(steps)
            case events.ToolCalled():
                self._item_counts[2] += 1
            case events.CasesRecalled(hits):
                self._item_counts[3] = len(hits)
            case _:
                return
        self.refresh()

    def _format_tab(self, index: int) -> Content:
        title, item_count = self._tab_titles[index], self._item_counts[index]
        label = f"{title} {item_count}" if item_count else title
        tab = (
            Content.styled(f"[{label}]", "bold $text-primary")
            if index == self.selected_index
            else Content.styled(f" {label} ", "dim")
        )
        return tab.stylize(Style.from_meta({"@click": f"select_tab({index})"}))
