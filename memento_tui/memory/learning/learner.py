"""Trains Q on new ratings, and scores candidate cases with it."""

import functools
import math
import random
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from memento_tui.events import Emit
from memento_tui.inference.embedder import Embedder
from memento_tui.memory.learning.baseline_q import BaselineQ
from memento_tui.memory.learning.case_selection import (
    DUPLICATE_SIMILARITY,
    Candidate,
    RecallOptions,
    select_by_priority,
    select_by_similarity,
    select_by_value,
)
from memento_tui.memory.learning.features import strip_task_terms
from memento_tui.memory.learning.gp_prior import BASE_RATE, Prior
from memento_tui.memory.learning.q_network import QNetwork
from memento_tui.memory.learning.training_batch import CaseBatch, get_window_cases, load_batch
from memento_tui.memory.storage.cases import Cases
from memento_tui.memory.storage.q_state import Prediction, QState
from memento_tui.memory.storage.vectors import VectorStore
from memento_tui.records import Hit, RecallMode

NEIGHBOUR_COUNT = 48
STEPS_PER_RATING = 4
MAX_TRAINING_STEPS = 100


class Learner:
    def __init__(
        self, cases: Cases, vectors: VectorStore, q_state: QState, embedder: Embedder
    ) -> None:
        self._cases = cases
        self._vectors = vectors
        self._q_state = q_state
        self._embedder = embedder
        # Each cache is a pair of a key and a value.
        self._prior_cache: tuple[object, Prior | None] = (None, None)
        self._network_cache: tuple[object, QNetwork | None] = (None, None)

    def train_on_new_ratings(self, report: Emit) -> None:
        self._vectors.embed_new_cases(strip_task_terms, report)
        if self._is_trained():
            return
        # Under the write lock, so that no other process's update is overwritten.
        with self._q_state.open_transaction():
            if self._is_trained() or not self._vectors.matches_embedder:
                return
            network, trained_seq = self._load_network(), self._q_state.get_last_trained_seq()
            max_seq = self._vectors.last_embedded_seq
            newest_cases = self._cases.get_latest_cases(max_seq, 1, imported=False)
            newest = load_batch(newest_cases, self._vectors, discount=False)
            discount = not any(case.uses_builtin_model for case in newest.cases)
            if newest.seqs and newest.seqs[0] > trained_seq:
                self._record_prediction(network, newest, discount)
            rating_count = max_seq - trained_seq
            if network is None:
                network, rating_count = QNetwork(self._embedder.dimension), len(self._cases)
                self._q_state.set_initialization_seq(max_seq)
            self._network_cache = (None, None)  # Training modifies the cached network in place.
            if prior := self._fit_prior(max_seq, discount):
                step_count = min(STEPS_PER_RATING * rating_count, MAX_TRAINING_STEPS)
                network.fine_tune(prior.window, prior.predict_leave_one_out(), step_count)
                self._q_state.set_weights(network.to_bytes())
            self._q_state.set_last_trained_seq(max_seq)

    def select_hits(
        self, task: str, k: int, mode: RecallMode, options: RecallOptions | None
    ) -> list[Hit]:
        pinned_ids = self._cases.get_pinned_ids()
        candidates = self._find_candidates(task, k, pinned_ids, mode, options or RecallOptions())
        if mode == "learned":
            return select_by_priority(candidates, k, {*pinned_ids.values()})
        return (select_by_value if mode == "mlp" else select_by_similarity)(candidates, k)

    def find_duplicate_tasks(self) -> Iterator[tuple[int, list[int]]]:
        """Yield the `seq` of each case, with those of the cases whose task is a near duplicate."""
        return self._vectors.find_duplicate_tasks(DUPLICATE_SIMILARITY)

    def _find_candidates(
        self,
        text: str,
        k: int,
        pinned_seqs: Iterable[int],
        mode: RecallMode,
        options: RecallOptions,
    ) -> list[Candidate]:
        """Score the training window, the task's nearest neighbours and the pinned cases."""
        vector = self._embedder.embed_text(text)
        task, discount = torch.from_numpy(vector), options.discount_builtin_failures
        with self._cases.open_transaction(write=False):
            max_seq = self._vectors.last_embedded_seq
            # Another process may just have switched to another embedder.
            if not (
                self._vectors.matches_embedder and (prior := self._fit_prior(max_seq, discount))
            ):
                return []
            nearest_seqs = self._vectors.find_nearest_cases(
                vector, max(NEIGHBOUR_COUNT, k), k, options.include_local
            )
            seqs = {*nearest_seqs, *(seq for seq in pinned_seqs if seq <= max_seq)}
            older_cases = self._cases.get_cases_by_seq(seqs - {*prior.window.seqs})
            older = load_batch(older_cases, self._vectors, discount)
            network, trust = self._load_network(), self._q_state.compute_network_trust()

        candidates = []
        for batch, (values, stds) in (
            (prior.window, prior.predict_window(text, task)),
            (older, prior.predict_outside_window(text, task, older)),
        ):
            if mode == "mlp":
                values = _fit_baseline_q(prior).predict_values(task, batch)
            elif network and trust:
                values = network.correct_prior(values, task, batch.plans, trust)
            candidates += self._build_candidates(batch, task, values, stds, options.temperature)
        return [c for c in candidates if options.include_local or not c.case.local]

    def _build_candidates(
        self, batch: CaseBatch, task: Tensor, values: Tensor, stds: Tensor, temperature: float
    ) -> list[Candidate]:
        cosines, baseline = (batch.tasks @ task).clamp(-1, 1), self._embedder.baseline_similarity
        columns = cosines, (cosines - baseline) / (1 - baseline), values, stds, batch.weights
        rows = torch.stack(columns, 1).tolist()
        return [
            Candidate(
                case=case,
                seq=seq,
                task_vector=task_vector,
                similarity=cosine,
                relevance=relevance,
                value=value,
                posterior_std=std,
                is_discounted=weight < 1,
                gumbel_noise=_sample_gumbel(temperature),
            )
            for case, seq, task_vector, (cosine, relevance, value, std, weight) in zip(
                batch.cases, batch.seqs, batch.tasks.numpy(), rows, strict=True
            )
        ]

    def _record_prediction(
        self, network: QNetwork | None, batch: CaseBatch, discount: bool
    ) -> None:
        """Store Q's prediction for the one case in `batch`, before Q is trained on it."""
        (seq,), (case,), task = batch.seqs, batch.cases, batch.tasks[0]
        probability = torch.tensor([BASE_RATE])
        if prior := self._fit_prior(seq - 1, discount):
            probability, _ = prior.predict_plans(case.task, task, batch.plans)
        network = network or QNetwork(self._embedder.dimension)
        uncorrected, corrected, q = (
            float(network.correct_prior(probability, task, batch.plans, trust))
            for trust in (0.0, 1.0, self._q_state.compute_network_trust())
        )
        self._q_state.add_prediction(seq, Prediction(case.reward, uncorrected, corrected, q))

    def _is_trained(self) -> bool:
        is_current = self._q_state.get_last_trained_seq() == self._vectors.last_embedded_seq
        return is_current and self._load_network() is not None

    def _fit_prior(self, max_seq: int, discount: bool) -> Prior | None:
        key = (max_seq, self._cases.get_generation(), discount)
        if self._prior_cache[0] != key:
            window = load_batch(get_window_cases(self._cases, max_seq), self._vectors, discount)
            self._prior_cache = (key, Prior(window) if window.cases else None)
        return self._prior_cache[1]

    def _load_network(self) -> QNetwork | None:
        weights = self._q_state.get_weights()
        if self._network_cache[0] != weights:
            self._network_cache = (weights, QNetwork.from_bytes(self._embedder.dimension, weights))
        return self._network_cache[1]


@functools.lru_cache(maxsize=1)
def _fit_baseline_q(prior: Prior) -> BaselineQ:
    """Only `prior.window` is used. The prior is the cache key, as it changes with its window."""
    return BaselineQ(prior.window)


def _sample_gumbel(scale: float) -> float:
    return -scale * math.log(random.expovariate(1) or 1e-300) if scale else 0.0
