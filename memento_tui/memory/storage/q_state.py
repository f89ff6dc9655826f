"""Q's checkpoint, and its predictions: each is made before training, so it is out of sample."""

import math
from dataclasses import dataclass

from memento_tui.memory.storage.database import Store

_EVALUATION_WINDOW = 200
# The log-likelihood gain over the prior below which the network's correction has no weight.
_MIN_LIKELIHOOD_GAIN = 2.0


@dataclass(frozen=True)
class Prediction:
    reward: int
    prior: float
    corrected: float
    """The prior with the network's correction at full weight."""
    q: float
    """The prior with that correction weighted by the network trust."""


def compute_log_loss(probability: float, reward: int) -> float:
    return -math.log(probability if reward else 1 - probability)


class QState(Store):
    def get_weights(self) -> object:
        """Return the stored value without validating it, or None if Q must be rebuilt."""
        return self._db.get_state("q_weights")

    def set_weights(self, weights: bytes) -> None:
        self._db.set_state("q_weights", weights)

    def get_weights_fingerprint(self) -> str | None:
        from hashlib import sha256

        query = "SELECT CAST(value AS BLOB) FROM state WHERE name = 'q_weights'"
        return sha256(data).hexdigest()[:12] if (data := self._db.query_value(query)) else None

    def get_last_trained_seq(self) -> int:
        return int(self._db.get_state("q_trained_through") or 0)

    def set_last_trained_seq(self, seq: int) -> None:
        self._db.set_state("q_trained_through", seq)

    def set_initialization_seq(self, seq: int) -> None:
        """Only the predictions for cases after `seq` count toward the network trust."""
        self._db.set_state("q_built_at", seq)

    def add_prediction(self, seq: int, prediction: Prediction) -> None:
        self._db.execute_sql(
            "INSERT OR IGNORE INTO forecasts (seq, prior, corrected, q) VALUES (?, ?, ?, ?)",
            *(seq, prediction.prior, prediction.corrected, prediction.q),
        )

    def list_predictions(self, after_seq: int = 0, limit: int = -1) -> list[Prediction]:
        """Return the latest `limit` predictions, oldest first."""
        rows = self._db.query_rows(
            "SELECT reward, prior, corrected, q FROM forecasts JOIN cases USING (seq)"
            " WHERE seq > ? ORDER BY seq DESC LIMIT ?",
            after_seq,
            limit,
        )
        return [
            Prediction(reward=reward, prior=prior, corrected=corrected, q=q)
            for reward, prior, corrected, q in reversed(rows)
        ]

    def compute_network_trust(self) -> float:
        """Return the correction's weight, from 0 to 1, by its log-loss gain over the prior."""
        if (initialization_seq := self._db.get_state("q_built_at")) is None:
            return 0.0
        gain = sum(
            compute_log_loss(p.prior, p.reward) - compute_log_loss(p.corrected, p.reward)
            for p in self.list_predictions(initialization_seq, _EVALUATION_WINDOW)
        )
        return math.tanh(max(gain - _MIN_LIKELIHOOD_GAIN, 0) / 4)
