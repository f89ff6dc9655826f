"""Loads cases as tensors, including the sliding window of ratings that Q is trained on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from memento_tui.memory.storage.cases import Cases
from memento_tui.memory.storage.vectors import VectorStore
from memento_tui.records import Case

WINDOW_SIZE = 400
DISCOUNTED_WEIGHT = 0.1


@dataclass(frozen=True, kw_only=True)
class CaseBatch:
    seqs: list[int]
    cases: list[Case]
    tasks: Tensor
    plans: Tensor
    rewards: Tensor
    weights: Tensor
    """The sample weight of each rating, from 0 to 1."""


def load_batch(cases: dict[int, Case], vectors: VectorStore, discount: bool) -> CaseBatch:
    """With `discount`, failures of the built-in model get DISCOUNTED_WEIGHT."""
    tasks, plans = vectors.get_vectors(list(cases))
    weights = [
        DISCOUNTED_WEIGHT if discount and case.is_builtin_model_failure else 1.0
        for case in cases.values()
    ]
    return CaseBatch(
        seqs=list(cases),
        cases=list(cases.values()),
        tasks=torch.from_numpy(tasks),
        plans=torch.from_numpy(plans),
        rewards=torch.tensor([float(case.reward) for case in cases.values()]),
        weights=torch.tensor(weights),
    )


def get_window_cases(cases: Cases, max_seq: int) -> dict[int, Case]:
    """Return the user's latest cases, oldest first, after imported ones that fill WINDOW_SIZE."""
    user_cases = cases.get_latest_cases(max_seq, WINDOW_SIZE, imported=False)
    imported_cases = cases.get_latest_cases(max_seq, WINDOW_SIZE - len(user_cases), imported=True)
    return imported_cases | user_cases
