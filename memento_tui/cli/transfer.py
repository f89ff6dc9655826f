"""The `memento bank` commands that export, import, back up and restore."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from datetime import date

from memento_tui import paths
from memento_tui.cli.options import load_settings, open_bank
from memento_tui.errors import ModelError, UsageError
from memento_tui.frontends import plain
from memento_tui.memory.transfer import exporter
from memento_tui.util.text import pluralize, to_single_line
from memento_tui.views import formatting

_MAX_PREVIEW_CASES = 20


def export_cases(args: Namespace) -> int:
    reward = args.rating and int(args.rating == "up")
    export_filter = exporter.ExportFilter(
        _normalize_date(args.since),
        _normalize_date(args.until),
        reward,
        args.search,
        args.share,
        args.include_private,
    )
    with open_bank(args) as bank:
        if args.share or args.dry_run:
            print_preview, case_count = print if args.dry_run else plain.print_status, 0
            for case_count, case in enumerate(exporter.select_cases(bank, export_filter), 1):
                if args.dry_run or case_count <= _MAX_PREVIEW_CASES:
                    heading = f"{formatting.format_outcome(case)}  {to_single_line(case.task)}"
                    print_preview("\n    ".join([heading, *formatting.format_case_lines(case)]))
            all_cases = exporter.select_cases(bank, replace(export_filter, shared=False))
            if omitted_count := sum(1 for _ in all_cases) - case_count:
                plain.print_status(
                    f"Left out {pluralize(omitted_count, 'case')} that came from private files or "
                    "tools. To export those too, add --include-private."
                )
            if args.dry_run:
                print(f"Would export {pluralize(case_count, 'case')}.")
                return 0
            if case_count > _MAX_PREVIEW_CASES:
                plain.print_status(
                    f"…and {case_count - _MAX_PREVIEW_CASES:,} more. "
                    "Add --dry-run to read them all."
                )
        case_count = exporter.export_cases(
            bank, args.path, args.force, export_filter, args.format == "reference"
        )
    print(f"Exported {pluralize(case_count, 'case')} to {to_single_line(str(args.path))}.")
    return 0


def import_cases(args: Namespace) -> int:
    from memento_tui.memory.transfer import importer

    with open_bank(args) as bank, closing(plain.ProgressLog()) as log:
        result = importer.import_cases(
            bank, args.path, args.dry_run, mine=args.mine, skip_invalid=args.skip_bad, report=log
        )
        log.close()
        for invalid_row in result.invalid_rows:
            plain.print_status(f"Skipped {invalid_row}.")
        print(formatting.format_import_result(result, args.dry_run), flush=True)
        try:
            if result.id:
                bank.update_learner(log)
        except ModelError as error:
            plain.print_status(
                f"The cases are saved, and will be embedded at the next use. {error}"
            )
    return 0


def list_imports(args: Namespace) -> int:
    from memento_tui.memory.transfer import importer

    with open_bank(args) as bank:
        records = importer.list_imports(bank)
    for record in records:
        changes = pluralize(record.change_count, "change") + ", as mine" * record.mine
        timestamp = formatting.format_timestamp(record.imported_at)
        print(f"{record.id:3}  {timestamp}  {record.origin} ({changes})")
    if not records:
        plain.print_status("Nothing has been imported.")
    return 0


def undo_import(args: Namespace) -> int:
    from memento_tui.memory.transfer import importer

    with open_bank(args) as bank:
        undone_count, kept_count = importer.undo_import(bank, args.import_id)
    note = f" Kept {pluralize(kept_count, 'case')} that changed since." if kept_count else ""
    print(f"Undid {pluralize(undone_count, 'change')}.{note}")
    return 0


def create_backup(args: Namespace) -> int:
    with open_bank(args) as bank:
        path = bank.back_up(args.path, args.force)
    print(f"Backed up to {to_single_line(str(path))}.")
    return 0


def restore_backup(args: Namespace) -> int:
    from memento_tui.memory.storage import backups

    old_path = backups.restore_backup(args.path, paths.get_bank_path(load_settings(args).bank))
    print("Restored." + (f" What the bank held before is in {old_path}." if old_path else ""))
    return 0


def _normalize_date(text: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise UsageError(f"{text!r} is not a date. Write it as 2027-01-31.") from None
