"""Learning statistics as plain-text charts, for both the app and the command line."""

from collections.abc import Sequence

from memento_tui.memory.stats import (
    MIN_RATINGS,
    MIN_RECALL_COUNT,
    CalibrationBin,
    NotableCase,
    Stats,
)
from memento_tui.util.text import pluralize, to_single_line

_BLOCKS = " ▁▂▃▄▅▆▇█"
_CHART_HEIGHT = 4
_CHART_WIDTH = 60
_BAR_WIDTH = 20

Section = tuple[str, list[str]]
"""A heading and its lines."""


def build_learning_report(stats: Stats) -> list[Section]:
    if not (learning := stats.learning):
        count_text = f"You have rated {pluralize(stats.ratings, 'run')}"
        return [("Too early to tell", [f"{count_text}. The charts begin at {MIN_RATINGS}."])]
    approval_chart = _render_column_chart(learning.approval, 1, ".0%")
    trust_text = f"The network's correction is applied at {learning.network_trust:.0%}."
    max_loss = max([1, *learning.loss])
    return [
        (f"Thumbs up, over {stats.ratings:,} ratings since {learning.since[:10]}", approval_chart),
        (
            "Q's loss on ratings it had not seen (lower is better; a coin scores 0.69)",
            [*_render_column_chart(learning.loss, max_loss, ".2f"), trust_text],
        ),
        ("What Q expected, and what you then approved", _render_calibration(learning.calibration)),
        ("Most helpful cases", _render_notable_cases(learning.most_helpful)),
        ("Least helpful cases", _render_notable_cases(learning.least_helpful)),
    ]


def _render_column_chart(
    values: Sequence[float], max_value: float, number_format: str
) -> list[str]:
    if not values:
        return ["Too early to tell."]
    width = min(_CHART_WIDTH // len(values), 10)
    heights_in_eighths = [round(value / max_value * 8 * _CHART_HEIGHT) for value in values]
    labels = {_CHART_HEIGHT - 1: format(max_value, number_format), 0: format(0, number_format)}
    lines = [
        f"{labels.get(row, ''):>4} │"
        + "".join(
            _BLOCKS[min(max(height - 8 * row, 0), 8)] * width for height in heights_in_eighths
        )
        for row in reversed(range(_CHART_HEIGHT))
    ]
    first, last = f"first {values[0]:{number_format}} ", f"latest {values[-1]:{number_format}}"
    return [*lines, f"{'':6}{first}{last:>{max(width * len(values) - len(first), 0)}}"]


def _render_calibration(bins: list[CalibrationBin]) -> list[str]:
    return [
        f"expected {bin.expected:4.0%}  {'█' * round(bin.approved * _BAR_WIDTH):·<{_BAR_WIDTH}}"
        f"  got {bin.approved:4.0%} of {bin.ratings:,}"
        for bin in bins
    ] or ["Too early to tell."]


def _render_notable_cases(cases: list[NotableCase]) -> list[str]:
    return [
        f"{f'{case.approved} of {case.shown} up':14}{to_single_line(case.task, 58)}"
        for case in cases
    ] or [f"None stands out yet. A case counts once it was shown {MIN_RECALL_COUNT} times."]
