"""Exports cases as JSON Lines, optionally filtered or redacted for sharing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memento_tui.memory.bank import CaseBank
from memento_tui.memory.transfer.case_format import serialize_entry, serialize_reference_case
from memento_tui.memory.transfer.redaction import redact_text
from memento_tui.records import REASONS, Case
from memento_tui.util.private_files import write_atomically

_encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@dataclass(frozen=True)
class ExportFilter:
    since: str = ""
    until: str = ""
    """ISO dates, both inclusive."""
    reward: int | None = None
    search: str = ""
    shared: bool = False
    include_private: bool = False
    """Whether a shared export includes the cases that came from private data."""


def select_cases(bank: CaseBank, selection: ExportFilter) -> Iterator[Case]:
    """Imported cases come first, so that the destination bank has the same training window."""
    for imported in (True, False):
        for case in bank.cases.filter_cases(
            text=selection.search,
            since=selection.since,
            until=selection.until,
            reward=selection.reward,
            imported=imported,
            include_private=selection.include_private or not selection.shared,
        ):
            yield _redact_case(case) if selection.shared else case


def export_cases(
    bank: CaseBank,
    path: Path,
    replace_existing: bool = False,
    selection: ExportFilter | None = None,
    reference_format: bool = False,
) -> int:
    """Write `path` atomically, and return the number of cases.

    An unfiltered export in Memento's format also contains the tombstones.
    """
    bank.check_output_path(path)
    selection, case_count = selection or ExportFilter(), 0
    with (
        write_atomically(path, replace_existing) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
        bank.cases.open_transaction(write=False),
    ):
        for case in select_cases(bank, selection):
            row = serialize_reference_case(case) if reference_format else serialize_entry(case)
            file.write(_encode_json(row) + "\n")
            case_count += 1
        if selection == ExportFilter() and not reference_format:
            file.writelines(
                _encode_json(serialize_entry(tombstone)) + "\n"
                for tombstone in bank.cases.list_tombstones()
            )
    return case_count


def _redact_case(case: Case) -> Case:
    """A free-text reason is dropped, because it often contains the answer."""
    return replace(
        case,
        task=redact_text(case.task),
        plan=[redact_text(step) for step in case.plan],
        reason=case.reason if case.reason in REASONS else "",
        lesson=redact_text(case.lesson),
        planner=_redact_model_name(case.planner),
        executor=_redact_model_name(case.executor),
        pinned=False,
    )


def _redact_model_name(name: str) -> str:
    """The part after the provider can be the path of a local directory."""
    provider, slash, model = name.partition("/")
    return provider + slash + redact_text(model)
