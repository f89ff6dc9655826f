"""The prior of Q: Gaussian process regression of rewards, with a task kernel times a plan kernel.

It is refitted from the ratings and never stored, so a removed rating has no residual effect.
"""

import torch
from torch import Tensor

from memento_tui.memory.learning.kernels import PRIOR_VARIANCE, PlanKernel, TaskKernel
from memento_tui.memory.learning.training_batch import CaseBatch

BASE_RATE = 0.4
NOISE_VARIANCE = 0.15
FEATURE_WEIGHT_STEPS = 3
FEATURE_LEARNING_RATE = 2.0
# The log-likelihood gain over a single segment that a change point needs to be accepted.
CHANGE_POINT_THRESHOLD = 5.0


class Prior:
    """Predictions are pairs of tensors: success probabilities and posterior standard deviations."""

    def __init__(self, window: CaseBatch) -> None:
        self.window = window
        self._task_kernel = TaskKernel(window)
        self._plan_kernel = PlanKernel(window)
        residuals = window.rewards - BASE_RATE
        noise = torch.diag(NOISE_VARIANCE / window.weights)

        plan_gram = self._plan_kernel.gram_matrix
        covariance = self._task_kernel.compute_gram_matrix() * plan_gram + noise
        self._is_current = torch.arange(len(residuals)) >= _find_change_point(covariance, residuals)
        plan_gram = plan_gram * (self._is_current[:, None] == self._is_current)

        for step in range(FEATURE_WEIGHT_STEPS + 1):
            covariance = self._task_kernel.compute_gram_matrix() * plan_gram + noise
            self._precision = torch.cholesky_inverse(torch.linalg.cholesky(covariance))
            self._alpha = self._precision @ residuals
            if step < FEATURE_WEIGHT_STEPS:  # Gradient ascent on the log marginal likelihood.
                gradient = (torch.outer(self._alpha, self._alpha) - self._precision) * plan_gram
                self._task_kernel.update_feature_weights(gradient, FEATURE_LEARNING_RATE)

    def predict_window(self, text: str, task: Tensor) -> tuple[Tensor, Tensor]:
        """Predict each plan in the window on a task, given as its `text` and its vector."""
        return self._compute_posterior(text, task, self._plan_kernel.gram_matrix)

    def predict_plans(self, text: str, task: Tensor, plans: Tensor) -> tuple[Tensor, Tensor]:
        return self._compute_posterior(text, task, self._plan_kernel.compare_to_window(plans))

    def predict_outside_window(
        self, text: str, task: Tensor, batch: CaseBatch
    ) -> tuple[Tensor, Tensor]:
        """Each prediction moves toward the case's own reward, by its squared task similarity."""
        probabilities, stds = self.predict_plans(text, task, batch.plans)
        similarities = (batch.tasks @ task).clamp(min=0) ** 2
        gain = similarities * PRIOR_VARIANCE / (PRIOR_VARIANCE + NOISE_VARIANCE / batch.weights)
        return _clamp_probability(probabilities + gain * (batch.rewards - probabilities)), stds

    def predict_leave_one_out(self) -> Tensor:
        """Return the probability for each rating in the window, given only the others."""
        return _clamp_probability(self.window.rewards - self._alpha / self._precision.diag())

    def _compute_posterior(
        self, text: str, task: Tensor, plan_covariance: Tensor
    ) -> tuple[Tensor, Tensor]:
        task_covariance = self._task_kernel.compare_to_window(text, task) * self._is_current
        covariance = plan_covariance * task_covariance
        explained_variance = ((covariance @ self._precision) * covariance).sum(1)
        stds = (PRIOR_VARIANCE - explained_variance).clamp(min=0).sqrt()
        return _clamp_probability(BASE_RATE + covariance @ self._alpha), stds


def _clamp_probability(estimate: Tensor) -> Tensor:
    return estimate.clamp(0.02, 0.98)


def _find_change_point(covariance: Tensor, residuals: Tensor) -> int:
    """Return the index where the reward distribution shifts, as after a model change, or 0."""
    prefixes = _compute_prefix_log_likelihoods(covariance, residuals)
    suffixes = _compute_prefix_log_likelihoods(covariance.flip(0, 1), residuals.flip(0)).flip(0)
    totals = prefixes + suffixes
    return int(totals.argmax()) if totals.max() > totals[0] + CHANGE_POINT_THRESHOLD else 0


def _compute_prefix_log_likelihoods(covariance: Tensor, residuals: Tensor) -> Tensor:
    """Element n is for the first n ratings. One Cholesky factorization yields them all."""
    factor = torch.linalg.cholesky(covariance)
    errors = torch.linalg.solve_triangular(factor, residuals[:, None], upper=False)[:, 0]
    return torch.cat([torch.zeros(1), (-(errors**2) / 2 - factor.diag().log()).cumsum(0)])
