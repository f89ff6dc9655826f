"""The pane for the plan's steps and their states, grouped by round."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content
from textual.widgets import Static

from memento_tui import events
from memento_tui.frontends.tui.pane import MarkedRow, Pane

if TYPE_CHECKING:
    from memento_tui.records import Step, StepState

_STATE_MARKERS: dict[StepState, tuple[str, str]] = {
    "waiting": ("○", "$text-muted"),
    "running": ("●", "$text-accent"),
    "done": ("✓", "$text-success"),
    "failed": ("✗", "$text-error"),
    "stopped": ("■", "$text-muted"),
}


class PlanPane(Pane):
    TITLE = "Plan"
    HINT = "The planner's steps appear here."

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[int, MarkedRow] = {}

    async def render_event(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._rows.clear()
            case events.PlanMade(round, steps):
                rows = {
                    step.id: MarkedRow(_format_marker(step), _format_description(step))
                    for step in steps
                }
                self._rows |= rows
                await self.mount(Static(f"Round {round}", classes="round"), *rows.values())
                self.scroll_end(animate=False)
            case events.StepChanged(step):
                self._rows[step.id].marker.update(_format_marker(step))
                self._rows[step.id].text.update(_format_description(step))
            case events.RunFinished(run) if not run.plan and run.status == "running":
                await self.show_hint("There is no plan yet.")
            case events.RunFinished(run) if not run.plan:
                await self.show_hint("Answered directly." if run.answer else "No plan was made.")


def _format_marker(step: Step) -> Content:
    symbol, style = _STATE_MARKERS[step.state]
    return Content.styled(f"{symbol} {step.id}", style)


def _format_description(step: Step) -> Content:
    state: str = step.state
    if state == "waiting" and step.depends_on:
        state = f"waits for {', '.join(map(str, step.depends_on))}"
    return Content.assemble(step.description, ("" if state == "done" else f" · {state}", "dim"))
