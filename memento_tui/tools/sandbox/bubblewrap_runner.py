"""Full CPython, with numpy and pandas, inside bubblewrap. Linux only."""

import ast
import asyncio
import contextlib
import importlib.util
import json
import posixpath
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from memento_tui.errors import ToolFailure, describe_cause
from memento_tui.tools.sandbox import limits
from memento_tui.util.text import to_single_line, truncate_text

_UNAVAILABLE_MESSAGE = (
    "numpy and pandas need bubblewrap on Linux, which does not work here. Use plain Python, "
    "with read_table() for tables."
)
_STOPPED_MESSAGE = "The code was stopped, perhaps at the limit on memory."
_SYSTEM_PATHS = ("/usr", "/lib", "/lib64", "/etc/ld.so.cache")
_PACKAGE_DIRECTORY = Path(__file__).parents[2]


async def execute_code(code: str, resolve_file: Callable[[str], Path]) -> tuple[str, list[str]]:
    """Return the code's output, and the notes from its read_table calls."""
    if not (bubblewrap := shutil.which("bwrap")):
        raise ToolFailure(_UNAVAILABLE_MESSAGE)
    process = await asyncio.create_subprocess_exec(
        bubblewrap,
        *_build_sandbox_arguments(),
        *(
            part
            for mount in _find_file_mounts(code, resolve_file)
            for part in ("--ro-bind", *mount)
        ),
        *("--remount-ro", "/", "--chdir", limits.WORKING_DIRECTORY),
        *(str(Path(sys.executable).resolve()), "-S", "-m", f"{__package__}.bubblewrap_entry"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env={},
    )
    assert process.stdin and process.stdout
    process.stdin.write(code.encode(errors="replace"))
    process.stdin.close()
    try:
        async with asyncio.timeout(limits.TIMEOUT_SECONDS):
            stdout = await process.stdout.readexactly(20 * limits.MAX_OUTPUT_LENGTH)
    except asyncio.IncompleteReadError as error:
        stdout = error.partial
    except TimeoutError:
        raise ToolFailure(
            f"The code was stopped at the limit of {limits.TIMEOUT_SECONDS} s."
        ) from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
    try:
        output, error_message, notes = json.loads(stdout.splitlines()[-1])
    except (ValueError, TypeError, IndexError):
        # The process exited without a result. The cause is in its output, not in this exception.
        last_line = to_single_line(stdout.decode(errors="replace").strip().rpartition("\n")[2], 200)
        message = _UNAVAILABLE_MESSAGE if stdout.startswith(b"bwrap:") else _STOPPED_MESSAGE
        raise ToolFailure(f"{message} ({last_line})" if last_line else message) from None
    if error_message:
        raise ToolFailure(
            truncate_text(str(output), limits.MAX_OUTPUT_LENGTH // 2) + str(error_message)
        )
    return str(output), [str(notes)] if notes else []


def _build_sandbox_arguments() -> Iterator[str]:
    yield from ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
    numpy_spec = importlib.util.find_spec("numpy")
    assert numpy_spec and numpy_spec.origin
    site_packages = str(Path(numpy_spec.origin).parents[1])
    interpreter_paths = (f"{sys.base_prefix}/lib", str(Path(sys.executable).resolve()))
    for path in (*_SYSTEM_PATHS, *interpreter_paths, site_packages):
        if not any(path.startswith(f"{system_path}/") for system_path in _SYSTEM_PATHS):
            yield from ("--ro-bind-try", path, path)
    yield from ("--ro-bind", str(_PACKAGE_DIRECTORY), f"/code/{_PACKAGE_DIRECTORY.name}")
    yield from ("--dev-bind", "/dev/null", "/dev/null", "--dir", limits.WORKING_DIRECTORY)
    yield from ("--setenv", "PYTHONPATH", f"/code:{site_packages}", "--setenv", "PYTHONUTF8", "1")
    yield from ("--setenv", "OPENBLAS_NUM_THREADS", "1")


def _find_file_mounts(code: str, resolve_file: Callable[[str], Path]) -> set[tuple[str, str]]:
    """Return (host path, sandbox path) for each attached file named by a string literal."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ToolFailure(describe_cause(error)) from None
    mounts = set()
    for name in {
        n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
    }:
        with contextlib.suppress(ToolFailure):
            sandbox_path = posixpath.normpath(posixpath.join(limits.WORKING_DIRECTORY, name))
            mounts.add((str(resolve_file(name)), sandbox_path))
    return mounts
