"""The paper's two-layer MLP, used as an additive correction to the prior's logit."""

from __future__ import annotations

import safetensors.torch
import torch
from torch import Tensor, nn

from memento_tui.memory.learning.training_batch import CaseBatch

HIDDEN_SIZE = 32
MINIBATCH_SIZE = 64
LEARNING_RATE = 0.01
# Applied to the output layer at each step. Without it, the network overfits a few hundred ratings.
WEIGHT_DECAY = 0.0025


class QNetwork(nn.Module):
    def __init__(self, dimension: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            # These attribute names are the keys of the stored checkpoint.
            self.hidden = nn.Linear(2 * dimension, HIDDEN_SIZE)
            self.output = nn.Linear(HIDDEN_SIZE, 1)
            nn.init.normal_(self.hidden.weight)  # The inputs are unit vectors, not unit variance.
        # An untrained network's correction is zero.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, tasks: Tensor, plans: Tensor) -> Tensor:
        correction: Tensor = self.output(torch.relu(self.hidden(torch.cat([tasks, plans], 1))))
        return correction.squeeze(1)

    def correct_prior(self, prior: Tensor, task: Tensor, plans: Tensor, trust: float = 1) -> Tensor:
        with torch.no_grad():
            correction = self(task.expand(len(plans), -1), plans).clamp(-4, 4)
        return torch.sigmoid(prior.logit() + trust * correction)

    def fine_tune(self, window: CaseBatch, priors: Tensor, step_count: int) -> None:
        """Run SGD on cross-entropy. Each minibatch is the newest rating and a random replay."""
        case_count = len(window.cases)
        rng = torch.Generator().manual_seed(case_count)
        for _ in range(step_count):
            rows = torch.randperm(case_count, generator=rng)[:MINIBATCH_SIZE]
            rows[0] = case_count - 1
            logits = priors[rows].logit() + self(window.tasks[rows], window.plans[rows])
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, window.rewards[rows], window.weights[rows]
            )
            # Manual update, because loading torch.optim takes longer than the training.
            gradients = torch.autograd.grad(loss, list(self.parameters()))
            with torch.no_grad():
                for weights, gradient in zip(self.parameters(), gradients, strict=True):
                    weights.sub_(gradient, alpha=LEARNING_RATE)
                for weights in self.output.parameters():
                    weights.mul_(1 - WEIGHT_DECAY)

    def to_bytes(self) -> bytes:
        return safetensors.torch.save(self.state_dict())

    @classmethod
    def from_bytes(cls, dimension: int, data: object) -> QNetwork | None:
        """Return None unless `data` is a checkpoint of the right shape with finite weights."""
        if not isinstance(data, bytes):
            return None
        network = cls(dimension)
        try:
            network.load_state_dict(safetensors.torch.load(data))
        except (safetensors.SafetensorError, RuntimeError):
            return None
        return (
            network if all(weights.isfinite().all() for weights in network.parameters()) else None
        )
