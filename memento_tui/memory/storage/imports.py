"""The list of imports, and the undo log of their changes."""

from dataclasses import dataclass

from memento_tui.memory.storage.database import Store
from memento_tui.records import get_timestamp


@dataclass(frozen=True, kw_only=True)
class PastImport:
    id: int
    origin: str
    imported_at: str
    mine: bool
    change_count: int


class Imports(Store):
    def list_imports(self) -> list[PastImport]:
        rows = self._db.query_rows(
            "SELECT id, origin, imported_at, mine,"
            " (SELECT count(*) FROM import_changes WHERE import = imports.id) FROM imports"
        )
        return [
            PastImport(id=id, origin=origin, imported_at=time, mine=bool(mine), change_count=count)
            for id, origin, time, mine, count in rows
        ]

    def has_import(self, import_id: int) -> bool:
        return bool(self._db.query_value("SELECT 1 FROM imports WHERE id = ?", import_id))

    def begin_import(self, origin: str, mine: bool) -> int:
        """Return the new import's id. Call `finish_import` in the same transaction."""
        self._db.execute_sql("CREATE TEMP TABLE copies (digest TEXT PRIMARY KEY, n) WITHOUT ROWID")
        insert = "INSERT INTO imports (origin, imported_at, mine) VALUES (?, ?, ?) RETURNING id"
        return int(self._db.execute_sql(insert, origin, get_timestamp(), mine)[0][0])

    def count_occurrence(self, digest: str) -> int:
        """Count one more row with `digest` in the current import, and return the total."""
        upsert = (
            "INSERT INTO copies (digest, n) VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1"
            " RETURNING n"
        )
        return int(self._db.execute_sql(upsert, digest)[0][0])

    def finish_import(self, import_id: int) -> bool:
        """Remove the import and return False if it changed nothing."""
        self._db.execute_sql("DROP TABLE copies")
        return not self._db.execute_sql(
            "DELETE FROM imports WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM import_changes WHERE import = ?1) RETURNING id",
            import_id,
        )

    def remove_import(self, import_id: int) -> None:
        self._db.execute_sql("DELETE FROM imports WHERE id = ?", import_id)

    def add_change(
        self, import_id: int, case_id: str, previous_json: str | None, timestamp: str
    ) -> None:
        """`timestamp` identifies the imported version, so that an undo can detect later edits."""
        self._db.execute_sql(
            "INSERT INTO import_changes (import, case_id, before, stamp) VALUES (?, ?, ?, ?)",
            *(import_id, case_id, previous_json, timestamp),
        )

    def pop_change(self, import_id: int) -> tuple[str, str | None, str] | None:
        """Remove the latest change, and return its `case_id`, `previous_json` and `timestamp`."""
        rows = self._db.execute_sql(
            "DELETE FROM import_changes WHERE rowid IN (SELECT rowid FROM import_changes WHERE"
            " import = ? ORDER BY rowid DESC LIMIT 1) RETURNING case_id, before, stamp",
            import_id,
        )
        return rows[0] if rows else None

    def remove_previous_versions(self, case_id: str) -> None:
        delete = "DELETE FROM import_changes WHERE case_id = ? AND before NOTNULL"
        self._db.execute_sql(delete, case_id)

    def truncate_wal(self) -> None:
        """Erase the text of undone changes from the write-ahead log, unless a reader blocks it."""
        self._db.truncate_wal()
