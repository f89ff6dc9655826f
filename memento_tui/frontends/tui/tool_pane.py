"""The pane for tool calls, with the arguments, duration and result of each."""

from textual.content import Content
from textual.widgets import Collapsible, Static

from memento_tui import events
from memento_tui.frontends.tui.pane import Pane
from memento_tui.util.text import pluralize, strip_control_characters, truncate_text
from memento_tui.views import formatting

_MAX_DETAIL_LENGTH = 20_000


class ToolEntry(Collapsible):
    def __init__(self, call: events.ToolCalled) -> None:
        self._call = call
        self._output = Static("", markup=False)
        self.is_pending = True
        argument_lines = "\n".join(f"{name}: {value}" for name, value in call.arguments.items())
        details = strip_control_characters(
            truncate_text(f"step {call.step}\n{argument_lines}", _MAX_DETAIL_LENGTH)
        )
        super().__init__(
            Static(details, markup=False, classes="arguments"),
            self._output,
            collapsed_symbol="▸",
            expanded_symbol="▾",
        )
        self._update_title("running", "$text-accent")

    def show_result(self, result: events.ToolReturned) -> None:
        self.is_pending = False
        self._output.update(truncate_text(result.output, _MAX_DETAIL_LENGTH))
        marker, style = ("✗", "$text-error") if result.failed else ("✓", "$text-success")
        self._update_title(f"{marker} {result.seconds:.1f} s", style)

    def mark_stopped(self) -> None:
        self._update_title("stopped", "$text-muted")

    def _update_title(self, state: str, style: str) -> None:
        summary = formatting.format_main_argument(self._call.arguments, 120)
        title = Content.assemble((self._call.name, "bold"), " ", (state, style), " ", summary)
        self.title = title  # type: ignore[assignment]  # A plain string would be parsed as markup.


class ToolPane(Pane):
    TITLE = "Tool log"
    HINT = "Each tool call appears here. Click one, or press Enter on it, to open it."

    def __init__(self) -> None:
        super().__init__(can_focus=False)
        self._entries: dict[int, ToolEntry] = {}

    async def render_event(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._entries.clear()
            case events.ToolCalled():
                self._entries[event.call] = ToolEntry(event)
                self.border_subtitle = pluralize(len(self._entries), "call")
                await self.mount(self._entries[event.call])
                if not self.has_focus_within:
                    self.scroll_end(animate=False)
            case events.ToolReturned():
                self._entries[event.call].show_result(event)
            case events.RunFinished(run):
                for entry in self._entries.values():
                    if entry.is_pending:
                        entry.mark_stopped()
                if not self._entries:
                    suffix = " yet" if run.status == "running" else ""
                    await self.show_hint(f"No tool was called{suffix}.")
