"""The connection to the bank's SQLite file: migrations, transactions and error mapping."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import apsw

from memento_tui.errors import BankError
from memento_tui.memory.storage import migrations
from memento_tui.records import generate_id, get_timestamp
from memento_tui.util.private_files import create_private_file, write_atomically

APPLICATION_ID = 0x4D454D4F
_BUSY_TIMEOUT_SECONDS = 60


class Database:
    def __init__(self, path: Path, as_snapshot: bool = False) -> None:
        """Open or create a bank. One that cannot be written is opened read-only.

        With `as_snapshot`, an anonymous temporary copy is opened and `path` is not modified.
        """
        self.path = path
        self._lock = threading.RLock()
        self._is_snapshot = as_snapshot
        with self._translate_errors():
            self._is_read_only = not (as_snapshot or _is_writable(path))
            self._is_original = not (as_snapshot or self._is_read_only)
            if self._is_original:
                create_private_file(path)
                self._connection = apsw.Connection(str(path))
            else:
                self._connection = _open_without_writing(path, as_snapshot)
        try:
            self._initialize_connection()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def execute_sql(self, sql: str, *parameters: Any) -> list[Any]:
        with self._lock, self._translate_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def query_rows(self, sql: str, *parameters: Any) -> list[Any]:
        """Run a statement that does not write, without waiting for another thread.

        A writer holds the shared connection while it waits for another process, which would
        block the event loop. The committed state is then read through a separate connection.
        """
        if self._lock.acquire(blocking=not self._is_original):
            try:
                return self.execute_sql(sql, *parameters)
            finally:
                self._lock.release()
        with (
            self._translate_errors(),
            closing(apsw.Connection(str(self.path), apsw.SQLITE_OPEN_READONLY)) as connection,
        ):
            _configure_connection(connection)
            return connection.execute(sql, parameters).fetchall()

    def query_value(self, sql: str, *parameters: Any) -> Any:
        """Return the first column of the first row of `query_rows`, or None if there is no row."""
        rows = self.query_rows(sql, *parameters)
        return rows[0][0] if rows else None

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._lock, self._translate_errors():
            self._connection.executemany(sql, rows)

    def get_state(self, name: str) -> Any:
        return self.query_value("SELECT value FROM state WHERE name = ?", name)

    def set_state(self, name: str, value: str | int | bytes) -> None:
        self.execute_sql("INSERT OR REPLACE INTO state (name, value) VALUES (?, ?)", name, value)

    def start_generation(self) -> None:
        """Invalidate what any process has cached about the cases."""
        self.set_state("generation", generate_id())

    def require_writable(self) -> None:
        if self._is_read_only:
            with self._translate_errors():
                raise apsw.ReadOnlyError

    def check_integrity(self) -> None:
        with self._translate_errors():
            if (result := self.query_value("PRAGMA integrity_check(1)")) != "ok":
                raise apsw.CorruptError(result)

    def back_up(self, path: Path, replace: bool = False) -> None:
        """Write a vacuumed copy, which contains no deleted data, and register its path."""
        with write_atomically(path, replace) as temporary_path:
            try:
                self.execute_sql("VACUUM INTO ?", str(temporary_path))
            except BankError as error:
                if isinstance(error.__cause__, apsw.FullError | apsw.IOError):
                    raise OSError(0, _describe_io_error(error.__cause__)) from error
                raise
        with self._translate_errors():
            create_private_file(self._backup_list_path)
            with self._backup_list_path.open("a", encoding="utf-8") as file:
                file.write(f"{path.resolve().as_uri()}\n")

    def list_backups(self) -> list[Path]:
        """The list is a separate file, because a restore replaces the bank's contents."""
        from urllib.parse import unquote

        lines = (
            self._backup_list_path.read_text("utf-8").split()
            if self._backup_list_path.exists()
            else []
        )
        return [Path(unquote(line.removeprefix("file://"))) for line in dict.fromkeys(lines)]

    def copy_from(self, source: Database) -> None:
        self.require_writable()
        with (
            self._lock,
            self._translate_errors(),
            self._connection.backup("main", source._connection, "main") as backup,
        ):
            backup.step()

    def truncate_wal(self) -> bool:
        """Erase deleted text from the write-ahead log. Return False if a reader blocked that."""
        return not self.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]

    @property
    def _backup_list_path(self) -> Path:
        return self.path.with_name(f"{self.path.name}.backups")

    @contextmanager
    def open_transaction(self, *, write: bool = True, commit: bool = True) -> Iterator[None]:
        """Begin a transaction, or join the one that is open. Without `commit`, it is rolled back.

        With `write`, it acquires the write lock at once: upgrading a read lock fails instead of
        waiting for other writers.
        """
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.execute_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.execute_sql("COMMIT" if commit else "ROLLBACK")
            finally:
                if self._connection.in_transaction:
                    self.execute_sql("ROLLBACK")

    def _initialize_connection(self) -> None:
        _configure_connection(self._connection)
        version = self._read_schema_version()
        if self._is_snapshot and not version:
            raise BankError(f"{self.path} is not a Memento backup. Choose another file.")
        if self._is_original:
            self._enable_wal()
        self.execute_sql(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL"
        )
        if version < len(migrations.MIGRATIONS):
            if version and self._is_original:
                self.back_up(make_backup_path(self.path, "before-upgrade"))
            with self.open_transaction():
                for migration in migrations.MIGRATIONS[self._read_schema_version() :]:
                    self.execute_sql(migration)
                self.execute_sql(f"PRAGMA application_id = {APPLICATION_ID}")
                self.execute_sql(f"PRAGMA user_version = {len(migrations.MIGRATIONS)}")
        if self._is_read_only:
            self.execute_sql("PRAGMA query_only = ON")

    def _read_schema_version(self) -> int:
        with self.open_transaction(write=False):
            is_bank = self.query_value("PRAGMA application_id") == APPLICATION_ID
            if not is_bank and self.query_value("SELECT count(*) FROM sqlite_schema"):
                raise BankError(f"{self.path} is not a Memento bank. Choose another file.")
            version: int = self.query_value("PRAGMA user_version")
        if version > len(migrations.MIGRATIONS):
            raise BankError(f"{self.path} was written by a newer Memento. Upgrade to open it.")
        return version

    def _enable_wal(self) -> None:
        # The busy timeout does not apply to this pragma, which concurrent start-ups contend for.
        deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
        with self._translate_errors():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    return
                except apsw.BusyError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise BankError(
                f"{self.path} is damaged or is not a bank, and was not modified. Use "
                "`memento bank restore`, or rename it to start a new bank."
            ) from error
        except apsw.BusyError as error:
            raise BankError(f"Another process has locked {self.path}. Try again.") from error
        except (apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError, OSError) as e:
            raise BankError(
                f"Cannot use {self.path}: {_describe_io_error(e)}. Check the free space and the "
                "directory's permissions."
            ) from e


class Store:
    """Base class of the objects that own a bank's tables. They share one connection."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.open_transaction = db.open_transaction


def _configure_connection(connection: apsw.Connection) -> None:
    connection.set_busy_timeout(_BUSY_TIMEOUT_SECONDS * 1000)
    connection.enable_load_extension(True)
    connection.load_extension(_find_vector_extension())
    connection.enable_load_extension(False)
    connection.create_scalar_function("casefold", _fold_case, 1, deterministic=True)


def _describe_io_error(error: Exception) -> str:
    """Use the error's type, because the backup API reports its text as "not an error"."""
    descriptions: dict[type, str] = {
        apsw.FullError: "the disk is full",
        apsw.IOError: "a disk read or write failed",
        apsw.ReadOnlyError: "it is read-only",
        apsw.CantOpenError: "it cannot be opened",
    }
    return descriptions.get(type(error)) or getattr(error, "strerror", None) or str(error)


def _is_writable(path: Path) -> bool:
    directory = next(parent for parent in path.absolute().parents if parent.exists())
    return os.access(directory, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def _open_without_writing(path: Path, as_snapshot: bool) -> apsw.Connection:
    """Connect read-only, or to an anonymous copy if `as_snapshot` or if a migration is due.

    SQLite unlinks an anonymous database's file when it creates it, so a kill leaves nothing.
    """
    if not path.exists():
        return apsw.Connection("")
    has_wal, has_shm = (Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-shm"))
    # A WAL reader needs the -shm file, which cannot be created here.
    query = "immutable=1" if not has_wal else "" if has_shm else "vfs=unix-none"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with ExitStack() as stack:
        original = apsw.Connection(f"{path.absolute().as_uri()}?{query}", flags)
        stack.callback(original.close)
        if has_wal and not has_shm:
            original.pragma("locking_mode", "EXCLUSIVE")
        if not as_snapshot and original.pragma("user_version") >= len(migrations.MIGRATIONS):
            stack.pop_all()
            return original
        snapshot = apsw.Connection("")
        with snapshot.backup("main", original, "main") as backup:
            backup.step()
        return snapshot


def make_backup_path(bank_path: Path, label: str) -> Path:
    (directory := bank_path.parent / "backups").mkdir(mode=0o700, exist_ok=True)
    return directory / f"{bank_path.stem}-{get_timestamp()[:10]}-{label}-{generate_id()[:4]}.sqlite"


def _find_vector_extension() -> str:
    """`sqlite_vec.loadable_path()`, without the import of numpy that would double start-up."""
    package = find_spec("sqlite_vec")
    assert package and package.origin
    return str(Path(package.origin).with_name("vec0"))


def _fold_case(*values: Any) -> str:
    return str(values[0]).casefold()
