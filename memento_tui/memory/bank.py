"""The case bank: the public facade over storage and learning."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, get_args

from memento_tui import paths
from memento_tui.errors import UsageError
from memento_tui.events import Emit, ignore_event
from memento_tui.memory.storage.cases import Cases, Tombstone, compute_digest
from memento_tui.memory.storage.database import Database, make_backup_path
from memento_tui.memory.storage.history import History
from memento_tui.records import DIRECT_ANSWER, Case, Hit, RecallMode, get_timestamp
from memento_tui.settings import DEFAULT_EMBEDDER
from memento_tui.util.text import strip_control_characters, to_single_line

if TYPE_CHECKING:
    from memento_tui.memory.learning.case_selection import RecallOptions
    from memento_tui.memory.learning.learner import Learner
    from memento_tui.memory.storage.aggregates import Aggregates
    from memento_tui.memory.storage.imports import Imports
    from memento_tui.memory.storage.q_state import QState

MAX_LESSON_LENGTH = 300


class CaseBank:
    """Every method blocks. Only `recall`, `retain` and `update_learner` load a model."""

    def __init__(self, db: Database, embedder: str) -> None:
        self._db = db
        self.history = History(db)
        self.cases = Cases(db)
        self._embedder_name = embedder
        self._learner: Learner | None = None

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] | None = None, *, embedder: str = DEFAULT_EMBEDDER
    ) -> Self:
        """Open or create the bank at `path`, by default the user's."""
        return cls(Database(Path(path).expanduser() if path else paths.get_bank_path()), embedder)

    @property
    def path(self) -> Path:
        return self._db.path

    @cached_property
    def aggregates(self) -> Aggregates:
        from memento_tui.memory.storage.aggregates import Aggregates

        return Aggregates(self._db)

    @cached_property
    def imports(self) -> Imports:
        from memento_tui.memory.storage.imports import Imports

        return Imports(self._db)

    @cached_property
    def q_state(self) -> QState:
        from memento_tui.memory.storage.q_state import QState

        return QState(self._db)

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def recall(
        self,
        task: str,
        k: int = 4,
        mode: RecallMode = "learned",
        options: RecallOptions | None = None,
    ) -> list[Hit]:
        """Return up to `k` cases for a planner's prompt, best first."""
        if mode not in get_args(RecallMode):
            raise UsageError(f"Unknown recall mode {mode!r}. Use learned, similar, mlp or off.")
        if k < 0 or (options and options.temperature < 0):
            raise UsageError("The number of cases and the temperature cannot be negative.")
        task = _validate_task(task)
        if mode == "off" or not k or not self.cases.has_cases():
            return []
        # The learner caches its cases, so each is read again in case its lesson has changed.
        return [
            replace(hit, case=case, record=self.cases.get_track_record(case.id))
            for hit in self.update_learner().select_hits(task, k, mode, options)
            if (case := self.cases.get_case(hit.case.id))
        ]

    def retain(
        self,
        task: str,
        plan: Sequence[str],
        reward: int,
        shown: Iterable[str] = (),
        *,
        reason: str = "",
        private: bool = False,
    ) -> Case:
        """Store a rated case, and return it once it is durable and Q is trained on it."""
        case = Case(
            _validate_task(task),
            _validate_plan(plan),
            _validate_reward(reward),
            shown=[*map(str, shown)],
            reason=strip_control_characters(reason),
        )
        shown_cases = filter(None, map(self.cases.get_case, case.shown))
        case = replace(case, private=private or any(other.private for other in shown_cases))
        self.store_case(case)
        self.update_learner()
        return case

    def store_case(self, case: Case) -> None:
        """Commit `case`, replacing any with its id. Q is trained on it at the next use."""
        with self._db.open_transaction():
            self.cases.put_entry(case)

    def update_learner(self, report: Emit = ignore_event) -> Learner:
        """Embed the new cases and train Q on them."""
        if self._learner is None:
            from memento_tui.inference.embedder import load_embedder
            from memento_tui.memory.learning.learner import Learner
            from memento_tui.memory.storage.vectors import VectorStore

            embedder = load_embedder(self._embedder_name, report)
            vectors = VectorStore(self._db, embedder, self._embedder_name)
            self._learner = Learner(self.cases, vectors, self.q_state, embedder)
        self._learner.train_on_new_ratings(report)
        return self._learner

    def edit_case(self, case_id: str, task: str, plan: Sequence[str], reward: int) -> Case:
        with self._db.open_transaction():
            stored_case = self._require_case(case_id)
            case = replace(
                stored_case,
                task=_validate_task(task),
                plan=_validate_plan(plan),
                reward=_validate_reward(reward),
            )
            if case != stored_case:
                case = replace(case, rated_at=get_timestamp(), changed_at=get_timestamp())
                self.cases.put_entry(case)
        return case

    def set_lesson(self, case_id: str, lesson: str) -> None:
        """Replace the line of advice that the planner receives with the case."""
        if len(lesson) > MAX_LESSON_LENGTH:
            raise UsageError(
                f"A lesson can have {MAX_LESSON_LENGTH} characters at most. Shorten it."
            )
        self.cases.update_column(self._require_case(case_id).id, "lesson", to_single_line(lesson))

    def set_lesson_if_unchanged(self, case: Case, lesson: str) -> bool:
        """Store a generated lesson, unless the user has changed `case` meanwhile."""
        with self._db.open_transaction():
            if is_unchanged := self.cases.get_case(case.id) == case:
                self.set_lesson(case.id, lesson)
        return is_unchanged

    def set_pinned(self, case_id: str, pinned: bool = True) -> None:
        """A pinned case is recalled for every task that it is relevant to."""
        self.cases.update_column(self._require_case(case_id).id, "pinned", pinned)

    def forget(self, case_id: str) -> bool:
        """Remove a case and its effect on Q. Return False if there was no such case."""
        with self._db.open_transaction():
            if case := self.cases.get_case(case_id):
                digest = compute_digest(case)
                self.cases.put_entry(Tombstone(case_id, get_timestamp(), digest, erased=False))
        return case is not None

    def forget_cases(self, case_ids: Iterable[str]) -> None:
        with self._db.open_transaction():
            for case_id in case_ids:
                self.forget(case_id)

    def delete_permanently(self, ids: Sequence[str]) -> list[Path]:
        """Erase cases and their runs from the file. Return the backups that still contain any."""
        from memento_tui.memory.storage.backups import find_backups_containing

        attached_files: list[str] = []
        with self._db.open_transaction():
            for case_id in dict.fromkeys(ids):
                self.history.require_finished(case_id)
                entry = self.cases.get_entry(case_id)
                if not (entry or self.history.find_run(case_id)):
                    raise UsageError(f"There is no case or run {case_id!r}. Nothing was deleted.")
                attached_files += self.erase_copies(case_id)
                if entry:
                    digest = compute_digest(entry) if isinstance(entry, Case) else entry.digest
                    self.cases.put_entry(Tombstone(case_id, get_timestamp(), digest, erased=True))
        self.erase_residual_data(attached_files)
        return find_backups_containing(self._db, list(ids))

    def erase_copies(self, case_id: str, keep_run: bool = False) -> tuple[str, ...]:
        """Remove a case's text from the undo log and the history. Return its run's attachments."""
        self.imports.remove_previous_versions(case_id)
        self.history.remove_recalled_case(case_id)
        if keep_run or not (run := self.history.find_run(case_id)):
            return ()
        self.history.remove_run(case_id)
        return run.files

    def erase_residual_data(self, attached_files: Iterable[str]) -> None:
        """Call this with the result of `erase_copies`, after its transaction has committed."""
        from memento_tui.memory.storage.erasure import erase_residual_data

        erase_residual_data(self._db, attached_files)

    def check_integrity(self) -> None:
        """Raise BankError if the bank is corrupt or cannot be written."""
        self._db.check_integrity()
        self._db.set_state("last_checked", "doctor")

    def back_up(self, path: Path | None = None, replace: bool = False) -> Path:
        """Copy the whole bank to `path`, by default in `backups/`, and return that path."""
        self.check_output_path(path := path or make_backup_path(self.path, "backup"))
        self._db.back_up(path, replace)
        return path

    def check_output_path(self, path: Path) -> None:
        """Raise UsageError if writing to `path` would overwrite one of the bank's files."""
        database_path = str(path.resolve()).removesuffix("-wal").removesuffix("-shm")
        if database_path == str(self.path.resolve()):
            raise UsageError(f"{path} is the bank itself. Choose another name.")

    def get_consent(self, provider: str, host: str) -> str | None:
        """Return the user's stored answer on sharing local cases with this provider."""
        consent: str | None = self._db.get_state(f"share_local_cases {provider} {host}")
        return consent

    def set_consent(self, provider: str, host: str, consent: str) -> None:
        self._db.set_state(f"share_local_cases {provider} {host}", consent)

    def _require_case(self, case_id: str) -> Case:
        if not (case := self.cases.get_case(case_id)):
            raise UsageError(f"There is no case {case_id!r}. See `memento bank search`.")
        return case


def _validate_task(text: str) -> str:
    if not (task := strip_control_characters(text).strip()):
        raise UsageError("The task is empty. Give the text of a question.")
    return task


def _validate_plan(plan: Sequence[str]) -> list[str]:
    if isinstance(plan, str) or not all(isinstance(step, str) for step in plan):
        raise UsageError("A plan is a list of steps, each a string.")
    steps = (strip_control_characters(step).strip() for step in plan)
    return [step for step in steps if step] or [DIRECT_ANSWER]


def _validate_reward(reward: int) -> int:
    if reward not in (0, 1):
        raise UsageError(f"A reward is 1 or 0, not {reward!r}.")
    return int(reward)
