"""The run history, rated or not, and the daily usage of each model."""

import contextlib
import fcntl
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from memento_tui.errors import UsageError
from memento_tui.memory.storage.database import Store
from memento_tui.records import Run, Status, Usage
from memento_tui.records.serialization import deserialize_record, serialize_record
from memento_tui.util.private_files import create_private_file
from memento_tui.util.tokenization import normalize_words, separate_unspaced_scripts


@dataclass(frozen=True, kw_only=True)
class HistoryEntry:
    """The fields of a run that a listing shows."""

    JSON_KEYS = "seq id started_at status question reward"

    seq: int
    id: str
    started_at: str
    status: Status
    question: str
    reward: int | None


@dataclass(frozen=True)
class Spending:
    JSON_KEYS = "day model calls usage"

    day: str
    model: str
    calls: int
    usage: Usage


class History(Store):
    def __len__(self) -> int:
        return int(self._db.query_value("SELECT count(*) FROM runs"))

    def save_run(self, run: Run | None, spending: Sequence[tuple[str, Usage]] = ()) -> None:
        if not (run or spending):
            return
        today = datetime.now().astimezone().date().isoformat()
        with self.open_transaction():
            self._db.execute_many(
                "INSERT INTO spending (day, model, calls, input, output, cost)"
                " VALUES (?, ?, 1, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                " calls = calls + 1, input = input + excluded.input,"
                " output = output + excluded.output, cost = cost + excluded.cost",
                [
                    (today, model, usage.input_tokens, usage.output_tokens, usage.cost)
                    for model, usage in spending
                ],
            )
            if run:
                self._upsert_run(run)

    def get_run(self, run_id: str) -> Run:
        """Return the run with `run_id`, or the latest run for `last`. Raises UsageError."""
        if run_id == "last":
            run_id = self._db.query_value("SELECT id FROM runs ORDER BY seq DESC LIMIT 1") or run_id
        if not (run := self.find_run(run_id)):
            raise UsageError(f"There is no run {run_id!r}. See `memento history`.")
        return run

    def find_run(self, run_id: str) -> Run | None:
        return next(map(self._apply_live_status, self._select_runs("id = ?", run_id)), None)

    def lock_run(self, run_id: str) -> contextlib.ExitStack:
        """Mark a run as running until the result is closed, or until this process dies."""
        lock, path = contextlib.ExitStack(), self._get_lock_path(run_id)
        with contextlib.suppress(OSError):  # Saving the run reports an unwritable directory.
            create_private_file(path)
            fcntl.flock(lock.enter_context(path.open("rb")), fcntl.LOCK_EX)
            lock.callback(path.unlink, missing_ok=True)
        return lock

    def is_running(self, run_id: str) -> bool:
        try:
            with self._get_lock_path(run_id).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (OSError, ValueError) as error:
            return isinstance(error, BlockingIOError)
        return False

    def require_finished(self, run_id: str) -> None:
        if self.is_running(run_id):
            raise UsageError(f"Run {run_id} is still running. Wait for it, or cancel it first.")

    def _get_lock_path(self, run_id: str) -> Path:
        return self._db.path.with_name(f".{run_id}.running")

    def _apply_live_status(self, run: Run) -> Run:
        is_running = run.status != "answered" and self.is_running(run.id)
        return replace(run, status="running", problem="Still running.") if is_running else run

    def get_thread_runs(self, thread: str) -> list[Run]:
        return [*map(self._apply_live_status, self._select_runs("thread = ? ORDER BY seq", thread))]

    def find_latest_answer(self, task: str) -> Run | None:
        condition = "task_key = ? AND status = 'answered' ORDER BY seq DESC LIMIT 1"
        return next(iter(self._select_runs(condition, _make_task_key(task))), None)

    def has_same_task(self, run: Run) -> bool:
        query = "SELECT 1 FROM runs WHERE task_key = ? AND id != ? LIMIT 1"
        return bool(self._db.query_value(query, _make_task_key(run.task), run.id))

    def search_runs(
        self, text: str = "", limit: int = 50, before: int | None = None
    ) -> list[HistoryEntry]:
        """Return the latest runs with every word of `text`, and a `seq` less than `before`."""
        phrases = [
            " ".join(re.findall(r"\w+", separate_unspaced_scripts(word)))
            for word in text.split()[:32]
        ]
        expression = " ".join(f'"{phrase}"*' for phrase in phrases if phrase)
        subquery = (
            "SELECT rowid AS seq FROM run_text WHERE run_text MATCH ?1 AND rowid < ?2"
            if expression
            else "SELECT seq FROM runs WHERE seq < ?2"
        )
        rows = self._db.query_rows(
            "SELECT seq, id, started_at, status, question,"
            " (SELECT reward FROM cases WHERE cases.id = runs.id) FROM runs"
            f" WHERE seq IN ({subquery} ORDER BY 1 DESC LIMIT ?3) ORDER BY seq DESC",
            expression,
            before or 2**62,
            limit,
        )
        return [
            HistoryEntry(
                seq=seq,
                id=run_id,
                started_at=started_at,
                status="running" if status != "answered" and self.is_running(run_id) else status,
                question=question,
                reward=reward,
            )
            for seq, run_id, started_at, status, question, reward in rows
        ]

    def list_questions(self, limit: int) -> list[str]:
        """Return the latest `limit` questions, oldest first."""
        return [entry.question for entry in reversed(self.search_runs(limit=limit))]

    def get_spending(self, days: int) -> list[Spending]:
        rows = self._db.query_rows(
            "SELECT day, model, calls, input, output, cost FROM spending"
            " WHERE day > date('now', 'localtime', ?) ORDER BY day DESC, model",
            f"-{days} days",
        )
        return [
            Spending(
                day=day,
                model=model,
                calls=calls,
                usage=Usage(input_tokens=input_tokens, output_tokens=output_tokens, cost=cost),
            )
            for day, model, calls, input_tokens, output_tokens, cost in rows
        ]

    def remove_run(self, run_id: str) -> None:
        deleted_rows = self._db.execute_sql("DELETE FROM runs WHERE id = ? RETURNING seq", run_id)
        self._db.execute_many("DELETE FROM run_text WHERE rowid = ?", deleted_rows)

    def remove_recalled_case(self, case_id: str) -> None:
        """Remove a case from the runs that recalled it, since their records contain its text."""
        for run in self._select_runs(
            "seq IN (SELECT seq FROM run_cases WHERE case_id = ?)", case_id
        ):
            self._upsert_run(
                replace(run, cases=tuple(hit for hit in run.cases if hit.case.id != case_id))
            )

    def _upsert_run(self, run: Run) -> None:
        ((seq,),) = self._db.execute_sql(
            "INSERT INTO runs (id, thread, started_at, status, task_key, question, record)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
            " status = excluded.status, task_key = excluded.task_key, record = excluded.record"
            " RETURNING seq",
            *(
                run.id,
                run.thread,
                run.started_at,
                run.status,
                _make_task_key(run.task),
                run.question,
            ),
            json.dumps(serialize_record(run), ensure_ascii=False),
        )
        texts = [
            *(run.question, run.task, run.answer),
            *(f"{step.description} {step.result}" for step in run.plan),
            *(f"{source.title} {source.location} {source.context}" for source in run.sources),
        ]
        self._db.execute_sql(
            "INSERT OR REPLACE INTO run_text (rowid, text) VALUES (?, ?)",
            seq,
            separate_unspaced_scripts("\n".join(texts)),
        )
        self._db.execute_sql("DELETE FROM run_cases WHERE seq = ?", seq)
        self._db.execute_many(
            "INSERT INTO run_cases (seq, case_id) VALUES (?, ?)",
            [(seq, hit.case.id) for hit in run.cases],
        )

    def _select_runs(self, condition: str, *parameters: object) -> list[Run]:
        rows = self._db.query_rows(f"SELECT record FROM runs WHERE {condition}", *parameters)
        return [deserialize_record(Run, json.loads(record)) for (record,) in rows]


def _make_task_key(task: str) -> str:
    return normalize_words(task)[:500]
