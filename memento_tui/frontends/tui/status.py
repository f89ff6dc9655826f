"""The status line: the current activity, its token usage and cost, and the model names."""

import time

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Static

from memento_tui import events
from memento_tui.settings import Settings
from memento_tui.util.text import to_single_line
from memento_tui.views import formatting


class StatusLine(HorizontalGroup):
    def compose(self) -> ComposeResult:
        self._activity_label = Static("Loading…", id="activity", markup=False)
        self._settings_label = Static("", id="models", markup=False)
        self._status_text, self._is_busy = "Loading…", False
        self._run_start_time: float | None = None
        self._usage_text = ""
        self._elapsed_timer = self.set_interval(1, self._refresh_activity, pause=True)
        yield self._activity_label
        yield self._settings_label

    def show_settings(self, settings: Settings) -> None:
        model_names = dict.fromkeys(
            name.rpartition("/")[2] for name in (settings.planner, settings.executor)
        )
        parts = [
            settings.bank != "default" and f"bank {settings.bank}",
            settings.depth != "normal" and settings.depth,
            settings.review_plan and "review",
            to_single_line(" + ".join(model_names), 60),
        ]
        if (text := " · ".join(part for part in parts if part)) != self._settings_label.content:
            self._settings_label.update(text)

    def set_status(self, text: str, is_busy: bool = False) -> None:
        if (text, is_busy) != (self._status_text, self._is_busy):
            self._status_text, self._is_busy = text, is_busy
            self._refresh_activity()

    def apply_event(self, event: events.Event) -> None:
        match event:
            case events.Progress():
                self.set_status(formatting.format_progress(event), is_busy=True)
            case events.RunStarted():
                self._run_start_time, self._usage_text = time.monotonic(), ""
                self._elapsed_timer.resume()
                self.set_status("Getting ready…", is_busy=True)
            case events.PlanningBegan():
                self.set_status(
                    "Planning…" if event.round == 1 else "Reading the results…", is_busy=True
                )
            case events.PlanMade() | events.ToolReturned():
                self.set_status("Researching…", is_busy=True)
            case events.AnswerGrew():
                self.set_status("Answering…", is_busy=True)
            case events.UsageGrew(total):
                self._usage_text = f" · {formatting.format_usage(total)}"
            case events.RunFinished(run):
                self._run_start_time = None
                self._elapsed_timer.pause()
                self.set_status(f"{run.status.capitalize()} · {formatting.format_run_metrics(run)}")

    def _refresh_activity(self) -> None:
        content = (
            Content.styled(f"● {self._status_text}", "$text-accent")
            if self._is_busy
            else Content(self._status_text)
        )
        if self._run_start_time is not None:
            content += f" {time.monotonic() - self._run_start_time:.0f} s{self._usage_text}"
        self._activity_label.update(content, layout=False)
