"""Merges a file of cases into the bank in one transaction, and undoes such an import."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from memento_tui.errors import BankError, UsageError
from memento_tui.events import Emit, Progress, ignore_event
from memento_tui.memory.bank import CaseBank
from memento_tui.memory.storage.cases import Tombstone, compute_digest
from memento_tui.memory.storage.imports import PastImport
from memento_tui.memory.transfer.case_format import (
    REQUIRED_COLUMNS,
    UnsupportedVersion,
    parse_entry,
    serialize_entry,
)
from memento_tui.records import Case
from memento_tui.util.row_reader import InvalidRow, read_rows
from memento_tui.util.text import pluralize, to_single_line

_MAX_REPORTED_ROWS = 10

_Outcome = Literal["new", "same", "conflicting", "updated", "deleted", "ignored"]


@dataclass(frozen=True, kw_only=True)
class ImportResult:
    new: int = 0
    same: int = 0
    conflicting: int = 0
    """Rows that were not applied, because the bank's version or tombstone takes precedence."""
    updated: int = 0
    deleted: int = 0
    invalid: int = 0
    invalid_rows: tuple[str, ...] = field(default=(), compare=False)
    id: int | None = field(default=None, compare=False)
    """None for a dry run, or if nothing changed."""


def import_cases(
    bank: CaseBank,
    path: Path,
    dry_run: bool = False,
    *,
    mine: bool = False,
    skip_invalid: bool = False,
    report: Emit = ignore_event,
) -> ImportResult:
    """With `mine`, the later rating or deletion wins a conflict. Otherwise the bank's does."""
    counts: Counter[str] = Counter()
    invalid_rows: list[str] = []
    rows = read_rows(
        path,
        REQUIRED_COLUMNS,
        lambda offset, size: report(Progress(f"Reading {path.name}", offset, size)),
    )
    with bank.imports.open_transaction(commit=not dry_run):
        merger = _Merger(bank, path, mine)
        for line_number, row in rows:
            try:
                if isinstance(row, InvalidRow):
                    raise ValueError(row.cause)
                counts[merger.merge_entry(parse_entry(row))] += 1
            except UnsupportedVersion as error:
                raise BankError(
                    f"{path}, line {line_number}: {error}. Nothing was imported."
                ) from None
            except (ValueError, RecursionError) as error:
                counts["invalid"] += 1
                invalid_rows += [f"line {line_number}: {error}"][
                    : _MAX_REPORTED_ROWS - len(invalid_rows)
                ]
        if invalid_rows and not skip_invalid:
            total = (
                f" ({pluralize(counts['invalid'], 'invalid row')} in all)"
                if invalid_rows[1:]
                else ""
            )
            raise BankError(
                f"{path}, {'; '.join(invalid_rows[:3])}{total}. Nothing was imported. "
                "Fix the file, or add --skip-bad."
            )
        has_changes = bank.imports.finish_import(merger.import_id)
    if merger.has_erased and not dry_run:
        bank.erase_residual_data(merger.erased_files)
    del counts["ignored"]
    import_id = merger.import_id if has_changes and not dry_run else None
    return ImportResult(**counts, invalid_rows=tuple(invalid_rows), id=import_id)


def list_imports(bank: CaseBank) -> list[PastImport]:
    return bank.imports.list_imports()


def undo_import(bank: CaseBank, import_id: int) -> tuple[int, int]:
    """Return the number of reverted changes, and of cases kept because they were rated since."""
    undone_count = kept_count = 0
    with bank.imports.open_transaction():
        if not bank.imports.has_import(import_id):
            raise UsageError(f"There is no import {import_id}. See `memento bank imports`.")
        while change := bank.imports.pop_change(import_id):
            case_id, previous_json, timestamp = change
            stored = bank.cases.get_entry(case_id)
            if stored and _get_entry_time(stored) != timestamp:
                kept_count += isinstance(stored, Case)
            elif previous_json:
                entry = parse_entry(row := json.loads(previous_json))
                bank.cases.put_entry(
                    replace(entry, origin=row["origin"]) if isinstance(entry, Case) else entry
                )
                undone_count += 1
            else:
                bank.cases.remove_entry(case_id)
                undone_count += 1
        bank.imports.remove_import(import_id)
    bank.imports.truncate_wal()
    return undone_count, kept_count


class _Merger:
    def __init__(self, bank: CaseBank, path: Path, mine: bool) -> None:
        self._bank, self._mine = bank, mine
        self.has_erased, self.erased_files = False, list[str]()
        self.import_id = bank.imports.begin_import(to_single_line(str(path.absolute())), mine)
        self._origin = f"{to_single_line(path.name, 80)} (import {self.import_id})"

    def merge_entry(self, entry: Case | Tombstone) -> _Outcome:
        if isinstance(entry, Tombstone) and not self._mine:
            return "ignored"
        if isinstance(entry, Case):
            entry = replace(
                entry,
                imported=entry.imported or not self._mine,
                pinned=entry.pinned and self._mine,
                origin=self._origin,
            )
            entry = entry if entry.id else self._assign_id(entry)
        stored = self._bank.cases.get_entry(entry.id)
        is_applied = stored is None or (
            self._mine and _make_precedence_key(entry) > _make_precedence_key(stored)
        )
        if is_applied:
            self._replace_entry(stored, entry)
        if not isinstance(stored, Case):
            if isinstance(entry, Tombstone):
                return "ignored"
            return "new" if is_applied else "conflicting"
        if isinstance(entry, Tombstone):
            return "deleted" if is_applied else "conflicting"
        if _get_contents(stored) == _get_contents(entry):
            is_edited = (stored.lesson, stored.pinned) != (entry.lesson, entry.pinned)
            return "updated" if is_applied and is_edited else "same"
        return "updated" if is_applied else "conflicting"

    def _assign_id(self, case: Case) -> Case:
        """Match the nth row with a digest to the bank's nth entry with it, or derive an id."""
        digest = compute_digest(case)
        occurrence = self._bank.imports.count_occurrence(digest)
        stored_id = self._bank.cases.find_id_by_digest(digest, offset=occurrence - 1)
        stored = self._bank.cases.get_case(stored_id) if stored_id else None
        new_id = digest if occurrence == 1 else f"{digest}-{occurrence}"
        return stored or replace(case, id=stored_id or new_id)

    def _replace_entry(self, stored: Case | Tombstone | None, entry: Case | Tombstone) -> None:
        origin = stored.origin if isinstance(stored, Case) else ""
        previous_json = json.dumps(serialize_entry(stored) | {"origin": origin}) if stored else None
        self._bank.imports.add_change(
            self.import_id, entry.id, previous_json, _get_entry_time(entry)
        )
        if stored is None and isinstance(entry, Case):
            self._bank.cases.add_case(entry)
        else:
            self._bank.cases.put_entry(entry)
        # Only a cleared rating can be undone. A deletion keeps no copy of the case.
        if isinstance(entry, Tombstone) and entry.erased is not False:
            self.erased_files += self._bank.erase_copies(entry.id, keep_run=not entry.erased)
            self.has_erased = True


def _get_contents(case: Case) -> tuple[object, ...]:
    return case.task, case.plan, case.reward, case.reason


def _get_entry_time(entry: Case | Tombstone) -> str:
    return entry.deleted_at if isinstance(entry, Tombstone) else entry.rated_at


def _make_precedence_key(entry: Case | Tombstone) -> tuple[str, ...]:
    """A total order that is the same on every machine. A case without dates sorts first."""
    if isinstance(entry, Tombstone):
        return entry.deleted_at, "~~" if entry.erased else "~"
    return entry.changed_at and entry.rated_at, entry.changed_at, json.dumps(serialize_entry(entry))
