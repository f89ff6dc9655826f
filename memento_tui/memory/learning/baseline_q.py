"""The paper's Q as a baseline: an MLP alone, trained on pairs of a task and a recalled case."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from memento_tui.memory.learning.q_network import QNetwork
from memento_tui.memory.learning.training_batch import CaseBatch

_TRAINING_STEPS = 100
_LEARNING_RATE = 1e-3


class BaselineQ:
    def __init__(self, window: CaseBatch) -> None:
        """If no run in `window` recalled a case in it, every prediction is 0.5."""
        self._network = QNetwork(window.tasks.shape[1])
        rows_by_id = {case.id: row for row, case in enumerate(window.cases)}
        pairs = [
            (row, rows_by_id[shown_id])
            for row, case in enumerate(window.cases)
            for shown_id in case.shown
            if shown_id in rows_by_id
        ]
        if pairs:
            run_rows, shown_rows = torch.tensor(pairs).T
            self._fit_network(
                window.tasks[run_rows], _encode_cases(window)[shown_rows], window.rewards[run_rows]
            )

    def predict_values(self, task: Tensor, batch: CaseBatch) -> Tensor:
        return self._network.correct_prior(torch.tensor(0.5), task, _encode_cases(batch))

    def _fit_network(self, tasks: Tensor, cases: Tensor, rewards: Tensor) -> None:
        optimizer = torch.optim.Adam(self._network.parameters(), _LEARNING_RATE)
        for _ in range(_TRAINING_STEPS):
            optimizer.zero_grad()
            torch.autograd.backward(
                binary_cross_entropy_with_logits(self._network(tasks, cases), rewards)
            )
            optimizer.step()


def _encode_cases(batch: CaseBatch) -> Tensor:
    return normalize(batch.tasks + batch.plans)
