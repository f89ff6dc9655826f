"""Erases the data of deleted runs outside the bank's tables: pastes, caches and temp files."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

import apsw

from memento_tui import paths
from memento_tui.errors import BankError, CorruptIndex
from memento_tui.memory.storage.database import Database
from memento_tui.retrieval.index import open_index

# A newer paste that no run refers to can still be in the prompt of an open app.
_ORPHANED_PASTE_SECONDS = 86_400
_SELECT_PASTED_FILES = (
    "SELECT value FROM runs, json_each(record, '$.files') WHERE instr(record, '/pasted-')"
)


def erase_residual_data(db: Database, attached_files: Iterable[str]) -> None:
    """Call this after a deletion has committed. `attached_files` are the deleted runs' files."""
    index_path = paths.get_index_path()
    _remove_pastes(db, index_path.parent, {Path(file).name for file in attached_files})
    for directory in (db.path.parent, db.path.parent / "backups", index_path.parent):
        remove_temporary_files(directory)
    if index_path.exists():
        with contextlib.suppress(CorruptIndex), open_index(index_path) as index:
            index.erase_missing_files()
    if not db.truncate_wal():
        raise BankError("It is deleted, but its text stays on disk until every Memento quits.")


def remove_temporary_files(directory: Path) -> None:
    """Remove the partial copies that a killed restore, backup or paste left in `directory`."""
    for suffix in ("restoring*", "part*"):
        for path in directory.glob(f".{'[0-9a-f]' * 12}.{suffix}"):
            path.unlink(missing_ok=True)


def _remove_pastes(db: Database, cache_directory: Path, deleted_names: set[str]) -> None:
    cutoff = time.time() - _ORPHANED_PASTE_SECONDS
    candidates = [
        path
        for path in cache_directory.glob("pasted-*")
        if path.name in deleted_names or path.stat().st_mtime < cutoff
    ]
    if not candidates:
        return
    rows = db.query_rows(_SELECT_PASTED_FILES)
    for bank_path in {*map(paths.get_bank_path, paths.list_bank_names())} - {db.path}:
        with (
            contextlib.suppress(apsw.Error),
            contextlib.closing(apsw.Connection(str(bank_path), apsw.SQLITE_OPEN_READONLY)) as other,
        ):
            rows += other.execute(_SELECT_PASTED_FILES).fetchall()
    names_in_use = {Path(file).name for (file,) in rows}
    for path in candidates:
        if path.name not in names_in_use:
            path.unlink(missing_ok=True)
