"""The learning curve as SVG: accuracy per iteration, or cumulative accuracy in one iteration."""

from collections.abc import Sequence
from html import escape
from itertools import accumulate, cycle
from statistics import fmean

from memento_tui.evaluation.results import Result
from memento_tui.evaluation.summary import Estimate, group_results

_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 40, 560, 280
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555")
_DASH_PATTERNS = ("7 4", "none", "2 3", "10 3 2 3", "14 4")

Curve = list[tuple[int, Estimate]]


def render_learning_curve(results: Sequence[Result], by_iteration: bool) -> str:
    results_by_arm = group_results((r for r in results if not r.error), lambda r: r.arm)
    compute_curve = _compute_iteration_accuracy if by_iteration else _compute_cumulative_accuracy
    curves = {arm: compute_curve(arm_results) for arm, arm_results in results_by_arm.items()}
    last_step = max([2, *(curve[-1][0] for curve in curves.values())])

    def scale_x(step: int) -> float:
        return round(_LEFT + _WIDTH * (step - 1) / (last_step - 1), 1)

    def scale_y(accuracy: float) -> float:
        return round(_TOP + _HEIGHT * (1 - accuracy), 1)

    title = (
        "Right answers in each pass" if by_iteration else "Right answers so far, by questions asked"
    )
    elements = [_render_text(_LEFT, 22, f"{title}, with 95% intervals")]
    for accuracy in (0, 0.25, 0.5, 0.75, 1):
        elements.append(f'<path d="M{_LEFT} {scale_y(accuracy)}h{_WIDTH}" stroke="#ddd"/>')
        elements.append(_render_text(_LEFT - 8, scale_y(accuracy) + 4, f"{accuracy:.0%}", "end"))
    for step in {1 + round(tick * (last_step - 1) / 8) for tick in range(9)}:
        elements.append(_render_text(scale_x(step), scale_y(0) + 20, str(step), "middle"))
    styled_curves = zip(curves.items(), cycle(_COLOURS), cycle(_DASH_PATTERNS))
    for index, ((arm, curve), colour, dashes) in enumerate(styled_curves):
        line_points = " ".join(f"{scale_x(step)},{scale_y(point.mean)}" for step, point in curve)
        bounds = [(step, point.interval[0]) for step, point in curve]
        bounds += [(step, point.interval[1]) for step, point in reversed(curve)]
        band_points = " ".join(f"{scale_x(step)},{scale_y(bound)}" for step, bound in bounds)
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        legend_y = scale_y(0) + 46 + 20 * index
        elements += [
            f'<polygon points="{band_points}" fill="{colour}" opacity=".1"/>',
            f'<polyline points="{line_points}" {stroke}/>'
            f'<path d="M{_LEFT} {legend_y}h40" {stroke}/>',
            _render_text(_LEFT + 50, legend_y + 4, arm),
        ]
    size = f'width="{_LEFT + _WIDTH + 30}" height="{scale_y(0) + 50 + 20 * len(curves)}"'
    start_tag = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
    return "\n".join(
        [start_tag, '<rect width="100%" height="100%" fill="#fff"/>', *elements, "</svg>"]
    )


def _compute_iteration_accuracy(results: list[Result]) -> Curve:
    return [
        (iteration, Estimate(fmean(r.is_correct for r in group), len({r.number for r in group})))
        for iteration, group in group_results(results, lambda result: result.iteration).items()
    ]


def _compute_cumulative_accuracy(results: list[Result]) -> Curve:
    correct_counts = accumulate(int(result.is_correct) for result in results if result.attempt == 1)
    return [
        (question_count, Estimate(correct_count / question_count, question_count))
        for question_count, correct_count in enumerate(correct_counts, 1)
    ] or [(1, Estimate(0, 1))]


def _render_text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" font-size="13" text-anchor="{anchor}">{escape(text)}</text>'
