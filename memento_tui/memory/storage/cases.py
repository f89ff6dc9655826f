"""Cases and tombstones. A case's `seq` orders the ratings and is never reused."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from memento_tui.memory.storage.database import Store
from memento_tui.records import Case, TrackRecord, get_timestamp

_COLUMNS = """id, task, plan, reward, shown, local, imported, pinned, private,
    reason, lesson, planner, executor, rated_at, changed_at, origin"""
_PAGE_SIZE = 1_000

# Faster than json.loads, which also scans for surrounding whitespace that is never stored.
_decode_json = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class Tombstone:
    """Marks a removed case, so that no import restores it."""

    id: str
    deleted_at: str
    digest: str = ""
    erased: bool | None = None
    """True for a deletion, False for a rating that was cleared, None if that was not recorded."""


def compute_digest(case: Case) -> str:
    """Hash the task, plan and reward, which identify a case in a file without ids."""
    from hashlib import sha256

    contents = [" ".join(text.split()) for text in (case.task, *case.plan)]
    return sha256(json.dumps([*contents, case.reward]).encode()).hexdigest()[:16]


class Cases(Store):
    def __len__(self) -> int:
        return int(self._db.query_value("SELECT count(*) FROM cases"))

    def __iter__(self) -> Iterator[Case]:
        return self._iterate_cases("true")

    def add_case(self, case: Case) -> None:
        """Insert a case whose id is not in use."""
        plan, shown = (json.dumps(texts, ensure_ascii=False) for texts in (case.plan, case.shown))
        ((seq,),) = self._db.execute_sql(
            f"INSERT INTO cases ({_COLUMNS}, digest) VALUES ({'?, ' * 16}?) RETURNING seq",
            *(case.id, case.task, plan, case.reward, shown),
            *(case.local, case.imported, case.pinned, case.private),
            *(case.reason, case.lesson, case.planner, case.executor),
            *(case.rated_at, case.changed_at, case.origin, compute_digest(case)),
        )
        if case.shown:
            self._db.execute_many(
                "INSERT INTO showings (case_id, seq) VALUES (?, ?)",
                [(case_id, seq) for case_id in set(case.shown)],
            )

    def put_entry(self, entry: Case | Tombstone) -> None:
        """Insert `entry`, replacing any case or tombstone with its id."""
        self.remove_entry(entry.id)
        if isinstance(entry, Tombstone):
            self._db.execute_sql(
                "INSERT INTO deletions (id, deleted_at, digest, erased) VALUES (?, ?, ?, ?)",
                *(entry.id, entry.deleted_at, entry.digest, entry.erased),
            )
        else:
            self.add_case(entry)

    def remove_entry(self, case_id: str) -> None:
        """Leaves no tombstone. Removing a case drops Q's weights, so that they are retrained."""
        self._db.execute_sql("DELETE FROM deletions WHERE id = ?", case_id)
        if self._db.execute_sql("DELETE FROM cases WHERE id = ? RETURNING seq", case_id):
            self._db.execute_sql("DELETE FROM state WHERE name IN ('q_weights', 'q_built_at')")
            self._db.start_generation()

    def update_column(
        self, case_id: str, column: Literal["lesson", "pinned"], value: str | bool
    ) -> None:
        update = f"UPDATE cases SET {column} = ?, changed_at = ? WHERE id = ?"
        self._db.execute_sql(update, value, get_timestamp(), case_id)

    def get_generation(self) -> object:
        """Return a token that changes when a case is removed or replaced, or the bank restored."""
        return self._db.get_state("generation")

    def get_case(self, case_id: str) -> Case | None:
        return next(iter(self._select_cases("id = ?", case_id).values()), None)

    def get_entry(self, case_id: str) -> Case | Tombstone | None:
        return self.get_case(case_id) or next(self._select_tombstones("id = ?", case_id), None)

    def find_id_by_digest(self, digest: str, offset: int) -> str | None:
        """Search both cases and tombstones, skipping the first `offset` matches."""
        case_id: str | None = self._db.query_value(
            "SELECT id FROM cases WHERE digest = ?1 UNION SELECT id FROM deletions"
            " WHERE digest = ?1 LIMIT 1 OFFSET ?2",
            digest,
            offset,
        )
        return case_id

    def list_tombstones(self) -> Iterator[Tombstone]:
        return self._select_tombstones("true")

    def get_cases_by_seq(self, seqs: Iterable[int]) -> dict[int, Case]:
        return self._select_cases("seq IN (SELECT value FROM json_each(?))", json.dumps(list(seqs)))

    def get_cases_after(self, seq: int, limit: int) -> dict[int, Case]:
        return self._select_cases("seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def get_latest_cases(self, max_seq: int, limit: int, imported: bool) -> dict[int, Case]:
        """Return the last `limit` cases up to `max_seq`, oldest first."""
        cases = self._select_cases(
            "imported = ? AND seq <= ? ORDER BY seq DESC LIMIT ?", imported, max_seq, limit
        )
        return dict(reversed(cases.items()))

    def search_cases(self, text: str, limit: int, before: int | None = None) -> dict[int, Case]:
        """Return the latest cases with every word of `text`, and a `seq` less than `before`."""
        clause, words = _build_search_clause(text)
        return self._select_cases(
            f"{clause} AND seq < ? ORDER BY seq DESC LIMIT ?", *words, before or 2**62, limit
        )

    def filter_cases(
        self,
        *,
        text: str,
        since: str,
        until: str,
        reward: int | None,
        imported: bool,
        include_private: bool,
    ) -> Iterator[Case]:
        """`since` and `until` are inclusive local dates. An empty string or None matches all."""
        clause, words = _build_search_clause(text)
        return self._iterate_cases(
            f"{clause} AND date(rated_at, 'localtime') BETWEEN ? AND ?"
            " AND reward = coalesce(?, reward) AND imported = ? AND (? OR NOT private)",
            *(*words, since, until or "9999", reward, imported, include_private),
        )

    def get_pinned_ids(self) -> dict[int, str]:
        """Map the `seq` of each pinned case to its id."""
        return dict(self._db.query_rows("SELECT seq, id FROM cases WHERE pinned"))

    def has_cases(self, local: bool = False) -> bool:
        query = f"SELECT 1 FROM cases {'WHERE local' if local else ''} LIMIT 1"
        return bool(self._db.query_value(query))

    def get_track_record(self, case_id: str) -> TrackRecord:
        ((shown, approved),) = self._db.query_rows(
            "SELECT count(*), total(reward) FROM showings JOIN cases USING (seq) WHERE case_id = ?",
            case_id,
        )
        return TrackRecord(shown=shown, approved=int(approved))

    def _iterate_cases(self, clause: str, *parameters: Any) -> Iterator[Case]:
        last_seq = 0
        while page := self._select_cases(
            f"{clause} AND seq > ? ORDER BY seq LIMIT ?", *parameters, last_seq, _PAGE_SIZE
        ):
            yield from page.values()
            last_seq = max(page)

    def _select_cases(self, clause: str, *parameters: Any) -> dict[int, Case]:
        query = f"SELECT {_COLUMNS}, seq FROM cases WHERE {clause}"
        return {row[-1]: _decode_case(row) for row in self._db.query_rows(query, *parameters)}

    def _select_tombstones(self, clause: str, *parameters: Any) -> Iterator[Tombstone]:
        query = f"SELECT id, deleted_at, digest, erased FROM deletions WHERE {clause}"
        return (
            Tombstone(id, time, digest=digest, erased=None if erased is None else bool(erased))
            for id, time, digest, erased in self._db.query_rows(query, *parameters)
        )


def _build_search_clause(text: str) -> tuple[str, list[str]]:
    """Return a case-insensitive condition that requires every word, and its parameters."""
    words = text.casefold().split()[:32]
    condition = (
        "instr(casefold(task || ' ' || plan || ' ' || reason || ' ' || lesson || ' ' || origin), ?)"
    )
    return " AND ".join(["true", *[condition] * len(words)]), words


def _decode_case(row: tuple[Any, ...]) -> Case:
    """`row` starts with the values of `_COLUMNS`."""
    case_id, task, plan, reward, shown, local, imported, pinned, private = row[:9]
    reason, lesson, planner, executor, rated_at, changed_at, origin = row[9:16]
    return Case(
        id=case_id,
        task=task,
        plan=_decode_json(plan)[0],
        reward=reward,
        shown=_decode_json(shown)[0],
        local=bool(local),
        imported=bool(imported),
        pinned=bool(pinned),
        private=bool(private),
        reason=reason,
        lesson=lesson,
        planner=planner,
        executor=executor,
        rated_at=rated_at,
        changed_at=changed_at,
        origin=origin,
    )
