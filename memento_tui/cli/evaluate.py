"""`memento eval`."""

import asyncio
import json
from argparse import Namespace
from contextlib import closing
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from memento_tui.cli.options import get_file_arguments, load_settings
from memento_tui.documents.attachments import Attachments
from memento_tui.errors import UsageError
from memento_tui.evaluation.curve import render_learning_curve
from memento_tui.evaluation.dataset import read_questions
from memento_tui.evaluation.experiment import CONTROL_ARM, Arm, Experiment, build_arms
from memento_tui.evaluation.results import ResultStore
from memento_tui.evaluation.runner import FALLBACK_PRICE_PER_TOKEN, Runner
from memento_tui.evaluation.summary import render_table
from memento_tui.frontends import plain
from memento_tui.settings import Settings
from memento_tui.util.private_files import write_private_text
from memento_tui.util.text import pluralize
from memento_tui.worker import raise_gc_thresholds

_ARGUMENT_RANGES = {
    "iterations": (1, 100),
    "attempts": (1, 100),
    "parallel": (1, 64),
    "limit": (1, 10_000_000),
    "held_out": (0, 0.99),
    "budget": (0.0001, 1_000_000),
}
# These must match when an evaluation resumes; other settings, such as a timeout, can change.
# Their order affects the hash in the default output directory's name.
_SETUP_ARGUMENTS = ("limit", "held_out", "judge")
_SETUP_SETTINGS = (
    "planner",
    "executor",
    "profile",
    "depth",
    "recall_temperature",
    "embedder",
    "web",
)


def run_evaluation(args: Namespace) -> int:
    for name, (minimum, maximum) in _ARGUMENT_RANGES.items():
        if (value := getattr(args, name)) is not None and not minimum <= value <= maximum:
            raise UsageError(f"--{name.replace('_', '-')} must be from {minimum:,} to {maximum:,}.")
    settings = load_settings(args)
    uses_memory = args.iterations > 1 or args.ks or "recall" in args or "k" in args
    default_arm = settings.recall if uses_memory and settings.recall != "off" else CONTROL_ARM
    arms = build_arms(settings, args.arms or [default_arm], args.ks or (), args.compare or ())
    if args.held_out is None:
        args.held_out = 0.5 if args.iterations > 1 else 0.0
    experiment = Experiment.from_questions(
        read_questions(args.path), args.limit, args.held_out, args.iterations, args.attempts
    )
    files = [str(root) for root in Attachments().with_paths(get_file_arguments(args)).roots]
    setup = _build_setup(args, settings, files)
    setup_hash = sha256(json.dumps(setup).encode()).hexdigest()[:6]
    store = ResultStore(args.out or Path(f"eval-{args.path.stem}-{setup_hash}"), setup)
    raise_gc_thresholds()
    with closing(plain.ProgressLog()) as log:
        runner = Runner(
            experiment=experiment,
            store=store,
            files=files,
            judge_model=args.judge,
            concurrency=args.parallel,
            max_cost=args.budget,
            emit=log,
        )
        asyncio.run(_run_until_stopped(runner, arms))
    return _report_results(runner, arms)


def _build_setup(args: Namespace, settings: Settings, files: list[str]) -> dict[str, Any]:
    with args.path.open("rb") as file:
        digest = file_digest(file, "sha256").hexdigest()
    return (
        {"file": digest, "attachment": files}
        | {name: getattr(args, name) for name in _SETUP_ARGUMENTS}
        | {name: getattr(settings, name) for name in _SETUP_SETTINGS}
    )


async def _run_until_stopped(runner: Runner, arms: list[Arm]) -> None:
    plain.handle_stop_signals(lambda: runner.request_stop("cancelled", "Cancelled."))
    await runner.run_arms(arms)


def _report_results(runner: Runner, arms: list[Arm]) -> int:
    """Print the table, write table.md and curve.svg, and return the exit code."""
    experiment, store = runner.experiment, runner.store
    keys = (
        (arm.name, iteration, question.number, attempt)
        for arm in arms
        for iteration in range(1, experiment.iteration_count + 1)
        for question in experiment.scored_questions
        for attempt in range(1, experiment.attempt_count + 1)
    )
    results = [store.results[key] for key in keys if key in store.results]
    if results:
        has_iterations = experiment.iteration_count > 1
        table = render_table(results, experiment.attempt_count)
        if has_iterations and not experiment.held_out_questions:
            table += "\nAfter the first pass, each question can recall its own case."
        print(table)
        write_private_text(store.directory / "table.md", f"{table}\n")
        write_private_text(
            store.directory / "curve.svg", render_learning_curve(results, has_iterations)
        )
    plain.print_status(
        f"Counted against the cap: ${store.total_cost:.2f}. The results are in {store.directory}."
    )
    if any(result.usage.cost is None for result in results):
        plain.print_status(
            f"An unknown price counts as ${FALLBACK_PRICE_PER_TOKEN * 1e6:g} for a million tokens."
        )
    errors = [result.error for result in results if result.error]
    failure_summary = errors and f"{pluralize(len(errors), 'run')} failed. The last: {errors[-1]}"
    if problem := runner.stop_message or failure_summary:
        plain.print_status(f"memento: {problem} Run the same command to resume.")
    return 130 if runner.stop_reason == "cancelled" else int(bool(problem))
