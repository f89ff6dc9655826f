"""The pane for the cases that were recalled for the planner."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from memento_tui import events
from memento_tui.frontends.tui.pane import MarkedRow, Pane
from memento_tui.util.text import to_single_line
from memento_tui.views import formatting

if TYPE_CHECKING:
    from memento_tui.records import Hit


class CasesPane(Pane):
    TITLE = "Cases"
    HINT = "Rated runs that shape the plan appear here."

    async def render_event(self, event: events.Event) -> None:
        match event:
            case events.CasesRecalled(()):
                await self.show_hint("No case was recalled. Rate this answer to make one.")
            case events.CasesRecalled(hits):
                self.border_subtitle = f"{len(hits)} recalled"
                await self.mount_all(map(_create_case_row, hits))


def _create_case_row(hit: Hit) -> MarkedRow:
    style = "$text-success" if hit.case.reward else "$text-error"
    marker, outcome = formatting.format_outcome(hit.case).split()
    summary = hit.case.lesson or " → ".join(hit.case.plan)
    text = Content.assemble(
        to_single_line(hit.case.task, 120),
        (f"\n{outcome}", style),
        f" · similarity {hit.similarity:.2f} · Q {hit.value:.2f}",
        (f"\n{formatting.format_recall_reason(hit)}", "$text-secondary"),
        (f"\n{to_single_line(summary, 120)}", "dim"),
    )
    return MarkedRow(Content.styled(marker, style), text)
