"""Statistics of a bank and its learning progress, read without loading any model."""

from collections.abc import Sequence
from dataclasses import dataclass

from memento_tui.memory.bank import CaseBank
from memento_tui.memory.storage.q_state import Prediction, compute_log_loss

MIN_RATINGS = 20
MIN_RECALL_COUNT = 3
_MAX_PERIODS = 20
_MIN_RATINGS_PER_PERIOD = 10
_BIN_COUNT = 5
_MAX_NOTABLE_CASES = 3


@dataclass(frozen=True)
class CalibrationBin:
    """The mean prediction and mean reward of the ratings in one interval of Q."""

    JSON_KEYS = "expected approved ratings"

    expected: float
    approved: float
    ratings: int


@dataclass(frozen=True)
class NotableCase:
    JSON_KEYS = "id task shown approved"

    id: str
    task: str
    shown: int
    approved: int


@dataclass(frozen=True, kw_only=True)
class LearningStats:
    JSON_KEYS = "since approval loss calibration network_trust most_helpful least_helpful"

    since: str
    approval: list[float]
    """The mean reward in each equal-sized period of ratings, oldest first."""
    loss: list[float]
    """Q's mean out-of-sample log loss in each period."""
    calibration: list[CalibrationBin]
    network_trust: float
    most_helpful: list[NotableCase]
    least_helpful: list[NotableCase]


@dataclass(frozen=True, kw_only=True)
class Stats:
    JSON_KEYS = "path cases successes failures ratings runs q_weights learning"

    path: str
    cases: int
    successes: int
    failures: int
    ratings: int
    """The number of cases that were not imported."""
    runs: int
    q_weights: str | None
    """A fingerprint that changes whenever Q is fine-tuned."""
    learning: LearningStats | None
    """None with fewer than MIN_RATINGS ratings."""


def read_stats(bank: CaseBank) -> Stats:
    with bank.cases.open_transaction(write=False):
        case_count, success_count = len(bank), bank.aggregates.count_successes()
        rewards = bank.aggregates.list_user_rewards()
        return Stats(
            path=str(bank.path),
            cases=case_count,
            successes=success_count,
            failures=case_count - success_count,
            ratings=len(rewards),
            runs=len(bank.history),
            q_weights=bank.q_state.get_weights_fingerprint(),
            learning=_summarize_learning(bank, rewards) if len(rewards) >= MIN_RATINGS else None,
        )


def _summarize_learning(bank: CaseBank, rewards: list[int]) -> LearningStats:
    predictions = bank.q_state.list_predictions()
    losses = [compute_log_loss(prediction.q, prediction.reward) for prediction in predictions]
    return LearningStats(
        since=bank.aggregates.get_first_rating_time(),
        approval=_compute_period_means(rewards),
        loss=_compute_period_means(losses),
        calibration=_compute_calibration(predictions),
        network_trust=bank.q_state.compute_network_trust(),
        most_helpful=_find_notable_cases(bank, _compute_mean(rewards), sign=1),
        least_helpful=_find_notable_cases(bank, _compute_mean(rewards), sign=-1),
    )


def _compute_period_means(values: Sequence[float]) -> list[float]:
    count = min(len(values) // _MIN_RATINGS_PER_PERIOD, _MAX_PERIODS)
    return [
        _compute_mean(values[n * len(values) // count : (n + 1) * len(values) // count])
        for n in range(count)
    ]


def _compute_calibration(predictions: list[Prediction]) -> list[CalibrationBin]:
    groups = ([p for p in predictions if int(p.q * _BIN_COUNT) == n] for n in range(_BIN_COUNT))
    return [
        CalibrationBin(
            expected=_compute_mean([prediction.q for prediction in group]),
            approved=_compute_mean([prediction.reward for prediction in group]),
            ratings=len(group),
        )
        for group in groups
        if group
    ]


def _find_notable_cases(bank: CaseBank, mean_reward: float, sign: int) -> list[NotableCase]:
    rows = bank.aggregates.find_outliers(mean_reward, sign, MIN_RECALL_COUNT, _MAX_NOTABLE_CASES)
    return [
        NotableCase(id=case_id, task=task, shown=shown, approved=approved)
        for case_id, task, shown, approved in rows
    ]


def _compute_mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
