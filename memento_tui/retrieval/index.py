"""The versioned SQLite cache of the attached files' passages."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from memento_tui.documents.document import Document, PendingMedia
from memento_tui.errors import CorruptIndex, ToolFailure
from memento_tui.records import Passage
from memento_tui.retrieval import bm25
from memento_tui.util.private_files import create_private_file
from memento_tui.util.text import strip_control_characters

# Increment this when the schema, a reader or the chunking changes. Other versions are rebuilt.
VERSION = 2
# A passage's id is its file's id shifted left, plus its index, so each file is one id range.
_FILE_ID_SHIFT = 24
_MISSING_SIGNATURE = "missing"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, signature, warnings, pending
);
CREATE TEMP TABLE scope (id INTEGER PRIMARY KEY);
"""


class Index:
    """Queries see only the files given to `set_scope` or `store_documents`."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db: Any = db

    def set_scope(self, files: list[bytes]) -> int:
        """Return how many of `files` are indexed."""
        with self._db:
            insert = "INSERT OR IGNORE INTO scope SELECT id FROM files WHERE path = ?"
            self._db.executemany(insert, zip(files))
        return int(self._db.execute("SELECT count(*) FROM scope").get)

    def get_signatures(self) -> dict[bytes, str]:
        return dict(self._db.execute("SELECT path, signature FROM files WHERE id IN scope"))

    def search_passages(self, query: str, limit: int) -> list[bm25.ScoredPassage]:
        return bm25.search_index(self._db, query, limit, f"(rowid >> {_FILE_ID_SHIFT}) IN scope")

    def get_passages(self) -> list[Passage]:
        rows = self._db.execute(
            f"""SELECT title, location, text FROM scope CROSS JOIN passages
                WHERE passages.id >= scope.id << {_FILE_ID_SHIFT}
                AND passages.id < (scope.id + 1) << {_FILE_ID_SHIFT} ORDER BY passages.id"""
        )
        return [Passage(*row) for row in rows]

    def get_warnings(self) -> list[str]:
        pending_warnings = [
            pending.format_warning(strip_control_characters(path.name))
            for path, pending in self.get_pending_media().items()
        ]
        rows = self._db.execute("SELECT warnings FROM files WHERE id IN scope AND warnings != ''")
        return [*(warnings for (warnings,) in rows), *pending_warnings]

    def get_pending_media(self) -> dict[Path, PendingMedia]:
        rows = self._db.execute(
            "SELECT path, pending FROM files WHERE id IN scope AND pending != ''"
        )
        decoded = ((Path(os.fsdecode(path)), json.loads(pending)) for path, pending in rows)
        return {path: PendingMedia(kind, tuple(pages)) for path, (kind, pages) in decoded}

    def store_documents(self, batch: list[tuple[Path, str, Document]]) -> None:
        """Replace each path's passages. The second item is its signature from before parsing."""
        with self._db:
            for path, signature, document in batch:
                self._delete_file(os.fsencode(path))
                row = (
                    os.fsencode(path),
                    signature,
                    document.warnings,
                    _encode_pending(document.pending),
                )
                self._db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", row)
                file_id = self._db.last_insert_rowid()
                self._db.execute("INSERT INTO scope VALUES (?)", (file_id,))
                bm25.add_passages(
                    self._db, document.split_passages(str(path)), _get_id_range(file_id)[0]
                )

    def append_document(self, path: Path, was_pending: PendingMedia, document: Document) -> None:
        """Add extracted text, unless the file has changed or another process added it first."""
        with self._db:
            rows = self._db.execute(
                "UPDATE files SET pending = ? WHERE path = ? AND signature = ? AND pending = ?"
                " RETURNING id",
                (
                    _encode_pending(document.pending),
                    os.fsencode(path),
                    get_file_signature(path),
                    _encode_pending(was_pending),
                ),
            ).fetchall()
            for (file_id,) in rows:
                query = "SELECT coalesce(max(id) + 1, ?1) FROM passages WHERE id >= ?1 AND id < ?2"
                first_id = self._db.execute(query, _get_id_range(file_id)).get
                bm25.add_passages(self._db, document.split_passages(str(path)), first_id)

    def erase_missing_files(self) -> None:
        """Erase the text of the files outside the scope that no longer exist."""
        rows = self._db.execute("SELECT path FROM files WHERE id NOT IN scope").fetchall()
        if missing := [path for (path,) in rows if get_file_signature(path) == _MISSING_SIGNATURE]:
            with self._db:
                for path in missing:
                    self._delete_file(path)
                # FTS5 keeps the terms of deleted rows until their segments are merged.
                self._db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _delete_file(self, path: bytes) -> None:
        rows = self._db.execute("DELETE FROM files WHERE path = ? RETURNING id", (path,)).fetchall()
        for (file_id,) in rows:
            for table in ("terms", "passages"):
                self._db.execute(
                    f"DELETE FROM {table} WHERE rowid >= ? AND rowid < ?", _get_id_range(file_id)
                )


@contextmanager
def open_index(path: Path) -> Iterator[Index]:
    """Raise CorruptIndex, after removing the file, if it is corrupt or has another version."""
    try:
        create_private_file(path)
        with closing(apsw.Connection(str(path))) as db:
            db.set_busy_timeout(60_000)
            if (version := db.pragma("user_version")) != VERSION:
                # A concurrent process sets the version before it creates any table.
                if (
                    db.execute("SELECT 1 FROM sqlite_schema").fetchall()
                    and db.pragma("user_version") != VERSION
                ):
                    raise apsw.CorruptError(f"its version is {version}, not {VERSION}")
                db.pragma("user_version", VERSION)
            db.execute(_SCHEMA + bm25.SCHEMA).fetchall()
            yield Index(db)
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        raise CorruptIndex(f"The search cache {path} was corrupt: {error}. Try again.") from error
    except (apsw.Error, OSError) as error:
        raise ToolFailure(
            f"Cannot use the search cache {path}: {error}. It is safe to delete."
        ) from error


def get_file_signature(path: Path | bytes) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return _MISSING_SIGNATURE
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _get_id_range(file_id: int) -> tuple[int, int]:
    return file_id << _FILE_ID_SHIFT, (file_id + 1) << _FILE_ID_SHIFT


def _encode_pending(pending: PendingMedia | None) -> str:
    return json.dumps([pending.kind, pending.pages]) if pending else ""
