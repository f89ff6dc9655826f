"""Results as a table: by data set and overall, with confidence intervals."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import TypeVar

from memento_tui.evaluation.results import Result
from memento_tui.records import Usage

Key = TypeVar("Key")

_Z_95 = 1.96
_METRIC_LABELS = {"em": "EM", "f1": "F1", "gaia": "GAIA", "pm": "PM", "holds": "Holds"}
_FOOTNOTE = """\
Scores are percentages, with 95% Wilson intervals over questions. Errors are left out of them.
"weighted" counts each question once, and "simple" each data set once.
Holds: an answer of at most 80 words has the truth in it. Tokens and cost are totals, without the
judge's or the training runs'. Time is the median for a run."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    sample_size: float

    @classmethod
    def from_values(cls, values: Sequence[float]) -> "Estimate":
        return cls(fmean(values), len(values))

    @classmethod
    def from_macro_average(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        """The unweighted mean, with the effective sample size that gives the same variance."""
        sample_size = len(estimates) ** 2 / sum(1 / estimate.sample_size for estimate in estimates)
        return cls(fmean(estimate.mean for estimate in estimates), sample_size)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval. It is conservative for F1, whose variance is at most p(1-p)."""
        shrinkage = _Z_95**2 / self.sample_size
        centre = self.mean + shrinkage / 2
        margin = math.sqrt(shrinkage * (self.mean * (1 - self.mean) + shrinkage / 4))
        return max((centre - margin) / (1 + shrinkage), 0), (centre + margin) / (1 + shrinkage)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{100 * self.mean:.1f} ({100 * low:.0f}-{100 * high:.0f})"


def group_results(
    results: Iterable[Result], key: Callable[[Result], Key]
) -> dict[Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def render_table(results: Sequence[Result], attempt_count: int) -> str:
    """Return a Markdown table, padded so that its columns also align in a terminal."""
    rows: list[dict[str, str]] = []
    for (arm, iteration), group in group_results(results, lambda r: (r.arm, r.iteration)).items():
        data_sets = dict(sorted(group_results(group, lambda result: result.data_set).items()))
        key_cells = {"Arm": arm, "Pass": str(iteration)}
        estimates = {name: _estimate_metrics(data_sets[name], attempt_count) for name in data_sets}
        rows += (
            key_cells | _build_row(name, estimates[name], data_sets[name]) for name in data_sets
        )
        if len(data_sets) > 1:
            micro_averages = _estimate_metrics(group, attempt_count)
            macro_averages = {
                label: Estimate.from_macro_average(
                    [metrics[label] for metrics in estimates.values() if label in metrics]
                )
                for label in micro_averages
            }
            rows.append(key_cells | _build_row("all, weighted", micro_averages, group))
            rows.append(key_cells | _build_row("all, simple", macro_averages, group))
    metrics = [*_METRIC_LABELS.values(), f"pass@{attempt_count}"]
    columns = ["Arm", "Pass", "Data set", "Scored", "Errors", *metrics, "Tokens", "Cost", "Time"]
    header = [column for column in columns if any(column in row for row in rows)]
    cells = [header, *([row.get(name, "").replace("|", "/") for name in header] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)
    return "\n".join([*lines, "", _FOOTNOTE])


def _estimate_metrics(results: list[Result], attempt_count: int) -> dict[str, Estimate]:
    """Average over each question's attempts first, so that the sample unit is the question."""
    attempts_by_question = group_results((r for r in results if not r.error), lambda r: r.number)
    values_by_label = {
        label: [
            fmean(result.scores[name] for result in attempts)
            for attempts in attempts_by_question.values()
            if name in attempts[0].scores
        ]
        for name, label in _METRIC_LABELS.items()
    }
    if attempt_count > 1:
        values_by_label[f"pass@{attempt_count}"] = [
            any(result.is_correct for result in attempts)
            for attempts in attempts_by_question.values()
            if len(attempts) == attempt_count
        ]
    return {
        label: Estimate.from_values(values) for label, values in values_by_label.items() if values
    }


def _build_row(name: str, estimates: dict[str, Estimate], results: list[Result]) -> dict[str, str]:
    usage = sum((result.usage for result in results), Usage())
    return {
        "Data set": name,
        "Scored": str(len({result.number for result in results if not result.error})),
        "Errors": str(sum(bool(result.error) for result in results)),
        **{label: str(estimate) for label, estimate in estimates.items()},
        "Tokens": f"{usage.input_tokens + usage.output_tokens:,}",
        "Cost": "unknown" if usage.cost is None else f"${usage.cost:.2f}",
        "Time": f"{median(result.seconds for result in results):.1f} s",
    }
