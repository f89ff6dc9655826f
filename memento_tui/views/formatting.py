"""Text formatting that several front ends share."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memento_tui.events import Progress
from memento_tui.util.text import pluralize, to_single_line

if TYPE_CHECKING:
    from memento_tui.memory.storage.history import HistoryEntry, Spending
    from memento_tui.memory.transfer.importer import ImportResult
    from memento_tui.records import Case, Hit, Rating, Run, TrackRecord, Usage

NO_SOURCES_WARNING = "Unverified: no source backs this answer."
_BAR_WIDTH = 20


def format_outcome(case: Case) -> str:
    return "▲ worked" if case.reward else "▼ failed"


def format_recall_reason(hit: Hit) -> str:
    return f"{hit.why} · {format_track_record(hit.record)}" + (
        hit.case.origin and f" · from {hit.case.origin}"
    )


def format_track_record(record: TrackRecord) -> str:
    return f"{record.approved} of {record.shown} up when shown" if record.shown else "new to plans"


def format_run_metrics(run: Run) -> str:
    return f"{run.seconds:.1f} s · {format_usage(run.usage)}"


def format_case_notes(case: Case) -> list[str]:
    notes = {"Reason": case.reason, "Lesson": case.lesson}
    return [f"{name}: {text}" for name, text in notes.items() if text]


def format_main_argument(arguments: dict[str, Any], limit: int) -> str:
    return to_single_line(str(next(iter(arguments.values()), "")), limit)


def shorten_location(location: str) -> str:
    """Shorten an absolute path of four or more components to its last two."""
    parts = location.split("/")
    return "/".join(["…", *parts[-2:]]) if location.startswith("/") and parts[4:] else location


def format_progress(event: Progress) -> str:
    label = to_single_line(event.label, 48)
    if not event.total:
        return f"{label}…"
    fraction = min(event.done / event.total, 1)
    return f"{('━' * round(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, '·')} {fraction:4.0%} {label}"


def format_usage(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}" if usage.cost else "free"
    return f"{usage.input_tokens:,} in, {usage.output_tokens:,} out · {cost}"


def format_rating_result(run: Run, rating: Rating | None, case: Case | None) -> str:
    if rating is None:
        return "Rating removed. This run no longer affects plans."
    if case is None:
        return f"Not kept as a case, since this run says nothing about its plan. {run.problem}"
    return format_rating(case)


def format_rating(case: Case) -> str:
    if case.reward:
        return "▲ Rated up. Similar questions will be planned with this case."
    return "▼ Rated down. The planner will see this as a failed plan."


def format_citation_notes(run: Run) -> list[str]:
    return [*filter(None, [format_citation_summary(run)]), *format_citation_warnings(run)]


def format_citation_summary(run: Run) -> str:
    """The citation check is lexical, so the text says "matches" and never "is true"."""
    if not (run.answer and run.sources and run.claims):
        return ""
    matched_count = sum(claim.status != "unverified" for claim in run.claims)
    return f"Wording matches a source for {matched_count} of {pluralize(len(run.claims), 'claim')}."


def format_citation_warnings(run: Run) -> list[str]:
    if not run.answer or not run.sources:
        return [NO_SOURCES_WARNING] if run.answer else []
    warnings = [
        f"Unverified: “{to_single_line(claim.text, 60)}” – {to_single_line(claim.problem)}."
        for claim in run.claims
        if claim.status == "unverified"
    ]
    return warnings + [
        f"[{s.n}] {s.paper.notice}." for s in run.sources if s.paper and s.paper.notice
    ]


def format_timestamp(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def format_history_entry(entry: HistoryEntry) -> str:
    rating = {None: "unrated", 1: "up", 0: "down"}[entry.reward]
    state = rating if entry.status == "answered" else entry.status
    return (
        f"{entry.id}  {format_timestamp(entry.started_at)}  {state:9}  "
        f"{to_single_line(entry.question, 120)}"
    )


def format_case_lines(case: Case) -> list[str]:
    steps = [f"{number}. {to_single_line(step, 300)}" for number, step in enumerate(case.plan, 1)]
    details = [
        *format_case_notes(case),
        "Pinned" * case.pinned,
        case.origin and f"From {case.origin}",
    ]
    return [*steps, *map(to_single_line, filter(None, details))]


def format_spending_lines(rows: list[Spending]) -> list[str]:
    width = max((len(row.model) for row in rows), default=0)
    return [
        f"{row.day}  {to_single_line(row.model):{width}}  {pluralize(row.calls, 'call'):>11}  "
        f"{format_usage(row.usage)}"
        for row in rows
    ] or ["No model has been called yet."]


def format_import_result(result: ImportResult, dry_run: bool = False) -> str:
    text = (
        f"{'Would import' if dry_run else 'Imported'} {pluralize(result.new, 'new case')}. "
        f"{result.same:,} the same, {result.conflicting:,} in conflict (yours kept)"
    )
    optional_counts = {
        "updated": result.updated,
        "deleted": result.deleted,
        "bad and skipped": result.invalid,
    }
    text += "".join(f", {count:,} {label}" for label, count in optional_counts.items() if count)
    return f"{text}." + (f" To undo it: memento bank undo {result.id}" if result.id else "")


def format_deletion_result(backups: list[Path]) -> str:
    backup_list = "".join(f"\n  {to_single_line(str(path))}" for path in backups)
    return "Deleted, and erased from the bank's file." + (
        backup_list and f" These backups still hold it:{backup_list}"
    )
