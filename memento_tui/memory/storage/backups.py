"""Restores and searches backups, while other processes may have the bank open."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import apsw

from memento_tui.errors import BankError, UsageError
from memento_tui.memory.storage.database import Database, make_backup_path
from memento_tui.memory.storage.erasure import remove_temporary_files

_MAX_SQL_PARAMETERS = 30_000


def restore_backup(source: Path, bank_path: Path) -> Path | None:
    """Replace a bank's contents with a backup's. Return the path of the previous contents."""
    if not source.is_file():
        raise UsageError(f"Cannot restore {source}: there is no such file. Check the path.")
    remove_temporary_files(bank_path.parent)
    with contextlib.closing(Database(source, as_snapshot=True)) as snapshot:
        snapshot.check_integrity()
        snapshot.start_generation()
        saved_path = _save_current_bank(bank_path)
        with contextlib.closing(Database(bank_path)) as destination:
            destination.copy_from(snapshot)
    return saved_path


def find_backups_containing(db: Database, ids: list[str]) -> list[Path]:
    """Return the registered backups that still exist and have a case or run with one of `ids`."""
    parameters, matches = ids[:_MAX_SQL_PARAMETERS], []
    query = (
        "SELECT 1 FROM (SELECT id FROM cases UNION ALL SELECT id FROM runs)"
        f" WHERE id IN ({', '.join('?' * len(parameters))}) LIMIT 1"
    )
    for path in db.list_backups():
        with contextlib.suppress(apsw.Error), _connect_read_only(path) as backup:
            if backup.execute(query, parameters).fetchall():
                matches.append(path)
    return matches


def _save_current_bank(bank_path: Path) -> Path | None:
    if not bank_path.exists():
        return None
    try:
        with contextlib.closing(Database(bank_path)) as current:
            current.check_integrity()
            current.require_writable()
            current.back_up(saved_path := make_backup_path(bank_path, "before-restore"))
    except BankError as error:
        if not isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
            raise
        saved_path = make_backup_path(bank_path, "before-restore")
        for suffix in ("", "-wal", "-shm"):  # A damaged file is renamed, never overwritten.
            with contextlib.suppress(FileNotFoundError):
                Path(f"{bank_path}{suffix}").rename(f"{saved_path}{suffix}")
    return saved_path


@contextlib.contextmanager
def _connect_read_only(path: Path) -> Iterator[apsw.Connection]:
    with contextlib.closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READONLY)) as connection:
        yield connection
