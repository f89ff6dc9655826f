"""Runs a subset of Python in pydantic-monty, which starts quickly and is cross-platform."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import pydantic_monty as monty

from memento_tui.documents.attachments import read_file_bytes
from memento_tui.errors import MementoError, ToolFailure
from memento_tui.tools.sandbox import limits
from memento_tui.util.decoding import decode_text
from memento_tui.util.text import truncate_text
from memento_tui.worker import Worker


async def execute_code(
    code: str, resolve_file: Callable[[str], Path], parser_worker: Worker
) -> tuple[str, list[str]]:
    """Return the code's output, and the notes from its read_table calls."""
    stdout, notes = monty.CollectString(), list[str]()
    resource_limits: monty.ResourceLimits = {
        "max_feed_duration_secs": limits.TIMEOUT_SECONDS,
        "max_total_sleep_secs": limits.TIMEOUT_SECONDS,
        "max_memory": limits.MAX_MEMORY_BYTES,
    }

    def handle_os_call(*, name: str, args: tuple[Any, ...], **_: Any) -> Any:
        return _handle_file_call(name, args, resolve_file)

    async def read_table(
        path: str, sheet: str | None = None, decimal: str | None = None, dates: str | None = None
    ) -> list[dict[str, Any]]:
        from memento_tui.documents import tables

        table = await parser_worker.run_job(
            tables.read_table, resolve_file(str(path)), sheet, decimal, dates
        )
        notes.extend(table.notes)
        return table.rows

    async def resume_execution(snapshot: Any) -> Any:
        # With resume_auto, the sandboxed code would have to await read_table.
        if getattr(snapshot, "function_name", "") != "read_table":
            return await snapshot.resume_auto()
        try:
            rows = await read_table(*snapshot.args, **snapshot.kwargs)
        except (MementoError, TypeError) as error:
            return await snapshot.resume({"exception": ValueError(str(error))})
        return await snapshot.resume({"return_value": rows})

    try:
        async with monty.AsyncMonty() as pool, pool.checkout(limits=resource_limits) as session:
            state = await session.feed_start(
                code, print_callback=stdout, os=handle_os_call, cwd=limits.WORKING_DIRECTORY
            )
            while not isinstance(state, monty.MontyComplete):
                state = await resume_execution(state)
            value = state.output
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        partial_output = truncate_text(stdout.output, limits.MAX_OUTPUT_LENGTH // 2)
        raise ToolFailure(
            " ".join([partial_output + error.display()[-limits.MAX_OUTPUT_LENGTH // 2 :], *notes])
        ) from error
    except (monty.MontyError, ValueError) as error:
        raise ToolFailure(f"The code was stopped: {error}") from error
    return stdout.output + ("" if value is None else repr(value)), notes


def _handle_file_call(
    function_name: str, args: tuple[Any, ...], resolve_file: Callable[[str], Path]
) -> Any:
    if function_name not in (
        "open",
        "Path.read_text",
        "Path.read_bytes",
        "Path.exists",
        "Path.is_file",
    ):
        return monty.NOT_HANDLED
    sandbox_path = PurePosixPath(args[0])
    try:
        path = resolve_file(str(sandbox_path).removeprefix(f"{limits.WORKING_DIRECTORY}/"))
        if function_name == "Path.read_bytes":
            return read_file_bytes(path)
        if function_name == "Path.read_text":
            return decode_text(read_file_bytes(path), path.name)
    except ToolFailure as failure:
        if function_name in ("Path.exists", "Path.is_file"):
            return False
        raise PermissionError(str(failure)) from failure
    if function_name != "open":
        return True
    if set(args[1]) & set("wax+"):
        raise PermissionError("Attached files can be read but not changed.")
    return monty.MontyFileHandle(str(sandbox_path), args[1])
