"""The bank operations that need torch. These jobs run in the inference worker."""

import functools
from pathlib import Path

from memento_tui.events import Emit
from memento_tui.memory.bank import CaseBank
from memento_tui.records import Case, Hit, is_builtin
from memento_tui.settings import Settings


@functools.cache
def _get_bank(path: Path, embedder: str) -> CaseBank:
    return CaseBank.open(path, embedder=embedder)


def train_q(report: Emit, path: Path, settings: Settings) -> None:
    _get_bank(path, settings.embedder).update_learner(report)


def retain_case(
    report: Emit,
    path: Path,
    settings: Settings,
    task: str,
    plan: list[str],
    reward: int,
    shown: list[str],
) -> Case:
    return _get_bank(path, settings.embedder).retain(task, plan, reward, shown)


def recall_cases(
    report: Emit, path: Path, settings: Settings, task: str, include_local: bool
) -> list[Hit]:
    from memento_tui.memory.learning.case_selection import RecallOptions

    train_q(report, path, settings)
    options = RecallOptions(
        temperature=settings.recall_temperature,
        include_local=include_local,
        discount_builtin_failures=not any(map(is_builtin, (settings.planner, settings.executor))),
    )
    return _get_bank(path, settings.embedder).recall(task, settings.k, settings.recall, options)
