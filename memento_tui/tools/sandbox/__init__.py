"""Runs model-written Python without network, environment or files other than attachments."""

import re
from collections.abc import Callable
from pathlib import Path

from memento_tui.records import Passage, ToolResult
from memento_tui.tools.sandbox import limits
from memento_tui.util.text import truncate_text
from memento_tui.worker import Worker

_NEEDS_CPYTHON = re.compile(r"\b(?:import|from)\b[^\n]*\b(?:numpy|pandas)\b")


async def run_code(
    code: str, resolve_file: Callable[[str], Path], parser_worker: Worker
) -> ToolResult:
    if _NEEDS_CPYTHON.search(code):
        from memento_tui.tools.sandbox import bubblewrap_runner

        output, notes = await bubblewrap_runner.execute_code(code, resolve_file)
    else:
        from memento_tui.tools.sandbox import monty_runner

        output, notes = await monty_runner.execute_code(code, resolve_file, parser_worker)
    if not output.strip():
        notes.append("The code ran and printed nothing. Use print() to see a value.")
    elif len(output) > limits.MAX_OUTPUT_LENGTH:
        notes.append(f"The output was cut to {limits.MAX_OUTPUT_LENGTH:,} characters.")
    truncated_output = truncate_text(output.strip(), limits.MAX_OUTPUT_LENGTH)
    passages = (
        (Passage("Python output", "run_python", truncated_output, code),)
        if truncated_output
        else ()
    )
    return ToolResult(" ".join(dict.fromkeys(notes)), passages)
