"""`memento ask`, `again`, `resume`, `rate` and `tool`."""

import asyncio
import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from typing import Any

from memento_tui.assistant import Assistant, RunHandle
from memento_tui.cli.options import get_file_arguments, load_settings
from memento_tui.cli.standard_input import attach_standard_input
from memento_tui.errors import UsageError
from memento_tui.frontends import plain
from memento_tui.records import Approver, Run, ToolResult
from memento_tui.records.serialization import serialize_record
from memento_tui.views import formatting
from memento_tui.views.answer_diff import AnswerDiff
from memento_tui.worker import raise_gc_thresholds

_EXIT_CODES = {"answered": 0, "partial": 0, "failed": 1, "cancelled": 130}


def ask_question(args: Namespace) -> int:
    files = attach_standard_input(get_file_arguments(args), args.stdin)
    run = _execute_run(args, lambda assistant: assistant.ask(args.question, files))
    return _report_run(run, plain.serialize_run(run) if args.json else plain.format_answer(run))


def resume_run(args: Namespace) -> int:
    run = _execute_run(args, lambda assistant: assistant.resume(args.run_id))
    return _report_run(run, plain.serialize_run(run) if args.json else plain.format_answer(run))


def repeat_run(args: Namespace) -> int:
    previous_runs: list[Run] = []

    def start_run(assistant: Assistant) -> RunHandle:
        previous_run, handle = assistant.ask_again(args.run_id)
        previous_runs.append(previous_run)
        return handle

    run = _execute_run(args, start_run, is_quiet=args.only_changes)
    diff = AnswerDiff.from_runs(previous_runs[0], run) if run.answer else None
    if args.only_changes and diff and not (diff.lines or run.problem):
        return 0
    if args.json:
        return _report_run(run, plain.serialize_run(run) | {"changes": serialize_record(diff)})
    return _report_run(run, f"{plain.format_answer(run)}\n\n{diff}" if diff else "")


def _execute_run(
    args: Namespace, start_run: Callable[[Assistant], RunHandle], is_quiet: bool = False
) -> Run:
    async def stream_run() -> Run:
        async with Assistant(load_settings(args), _get_approver()) as assistant:
            handle = start_run(assistant)
            plain.handle_stop_signals(handle.cancel)
            with closing(plain.ProgressLog()) as log:
                async for event in handle:
                    if not is_quiet:
                        log(event)
            run = await handle.result()
            if run.answer and assistant.model_advice and not is_quiet:
                plain.print_status(assistant.model_advice)
            return run

    raise_gc_thresholds(short_lived=True)
    return asyncio.run(stream_run())


def _report_run(run: Run, output: str | dict[str, Any]) -> int:
    """Print `output` to stdout and the run's status to stderr. Return the exit code."""
    if isinstance(output, dict):
        plain.print_json(output)
    elif output:
        print(output, flush=True)
    if run.problem:
        plain.print_status(f"memento: {run.problem}")
    if run.answer:
        plain.print_status(
            f"\n{formatting.format_run_metrics(run)}\nRate it: memento rate {run.id} up|down"
        )
    elif run.plan:
        plain.print_status(f"Resume it with: memento resume {run.id}")
    return _EXIT_CODES[run.status]


def _get_approver() -> Approver | None:
    is_interactive = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    return plain.prompt_for_approval if is_interactive else None


def rate_run(args: Namespace) -> int:
    async def apply_rating() -> str:
        rating = None if args.rating == "clear" else args.rating
        async with Assistant(load_settings(args)) as assistant:
            run = assistant.bank.history.get_run(args.run_id)
            with closing(plain.ProgressLog()) as log:
                case = await assistant.rate(run.id, rating, args.why, emit=log)
        return "\n".join(
            [
                formatting.format_rating_result(run, rating, case),
                *(formatting.format_case_notes(case) if case else ()),
            ]
        )

    print(asyncio.run(apply_rating()))
    return 0


def call_tool(args: Namespace) -> int:
    try:
        arguments = json.loads(args.arguments)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise UsageError("""The arguments must be a JSON object, such as '{"query": "tides"}'.""")

    async def execute_call() -> ToolResult:
        async with Assistant(load_settings(args), _get_approver()) as assistant:
            thread = assistant.new_thread()
            thread.attach_paths(*get_file_arguments(args))
            with closing(plain.ProgressLog()) as log:
                return await assistant.call_tool(args.name, arguments, thread, log)

    result = asyncio.run(execute_call())
    print(result.format_output())
    return int(result.failed)
