"""Output for scripts and plain terminals: results on stdout, progress on stderr."""

import asyncio
import json
import signal
import sys
from collections.abc import Callable
from typing import Any

from memento_tui import events
from memento_tui.records import Approval, Consent, Hit, Run
from memento_tui.records.serialization import serialize_record
from memento_tui.util.text import strip_control_characters, to_single_line
from memento_tui.views import formatting


def print_status(text: str) -> None:
    print(strip_control_characters(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2), flush=True)


class ProgressLog:
    """Prints events to stderr. With `redraw`, a terminal shows an in-place progress bar."""

    def __init__(self, redraw: bool = True) -> None:
        self._active_label = ""
        self._redraw = redraw and sys.stderr.isatty()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Progress):
            self._render_progress(event)
        elif lines := _format_event(event):
            self.close()
            print_status("\n".join(lines))

    def close(self) -> None:
        if self._active_label and self._redraw:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._active_label = ""

    def _render_progress(self, progress: events.Progress) -> None:
        if self._redraw:
            print(
                f"\r\x1b[K{formatting.format_progress(progress)}",
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif progress.label != self._active_label:
            print_status(f"{progress.label}…")
        self._active_label = progress.label


def _format_event(event: events.Event) -> list[str]:
    match event:
        case events.Notice(text):
            return [text]
        case events.CasesRecalled(hits):
            return [
                f"Case   {format_hit(hit)} ({formatting.format_recall_reason(hit)})" for hit in hits
            ]
        case events.PlanMade(_, steps):
            return [f"Step {step.id} {to_single_line(step.description, 200)}" for step in steps]
        case events.ToolCalled(_, _, name, arguments):
            return [f"Tool   {name} {formatting.format_main_argument(arguments, 120)}"]
        case events.ToolReturned(_, output, True, _):
            return [f"       {to_single_line(output, 200)}"]
    return []


def format_hit(hit: Hit) -> str:
    scores = f"similarity {hit.similarity:.2f}  Q {hit.value:.2f}"
    return f"{formatting.format_outcome(hit.case)}  {scores}  {to_single_line(hit.case.task, 120)}"


def serialize_hit(hit: Hit) -> dict[str, Any]:
    """Flatten the hit: its case's keys come first, then its own."""
    fields = serialize_record(hit)
    return {**fields.pop("case"), **fields}


def serialize_run(run: Run) -> dict[str, Any]:
    return {**serialize_record(run), "cases": [serialize_hit(hit) for hit in run.cases]}


def format_answer(run: Run) -> str:
    sources = [f"[{source.n}] {source.title}\n    {source.location}" for source in run.sources]
    parts = [
        run.answer,
        "\n".join(formatting.format_citation_notes(run)),
        sources and "\n".join(["Sources", *sources]),
    ]
    return "\n\n".join(str(part) for part in parts if part)


def format_run(run: Run) -> str:
    event_lines = [line for event in events.replay_events(run) for line in _format_event(event)]
    parts = [
        run.question,
        "\n".join(event_lines),
        format_answer(run),
        run.problem,
        formatting.format_run_metrics(run),
    ]
    return strip_control_characters("\n\n".join(filter(None, parts)))


def handle_stop_signals(on_stop: Callable[[], None]) -> None:
    """Call `on_stop` on SIGINT, SIGTERM or SIGHUP instead of exiting, so the run can be saved."""
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(signal_number, on_stop)


async def prompt_for_approval(approval: Approval) -> Consent:
    choices = dict(enumerate(approval.choices, 1))
    menu = "   ".join(f"{n}) {approval.choices[choice]}" for n, choice in choices.items())
    print_status(f"\n{approval.title}\n{approval.detail}\n{menu}")
    # Wait on the event loop, because Ctrl+C cannot cancel a blocking read in a thread.
    loop, input_ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, input_ready.set)
    try:
        await input_ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    answer = sys.stdin.readline().strip()
    return choices.get(int(answer), "no") if answer.isdecimal() else "no"
