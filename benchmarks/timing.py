"""Time and memory measurement. A floor is the baseline that a result is divided by."""

import contextlib
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

NULL_STREAMS = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def time_call(function, *arguments, **options):
    """Return the duration of one call, in seconds."""
    start_time = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start_time


async def time_awaitable(awaitable):
    start_time = time.perf_counter()
    await awaitable
    return time.perf_counter() - start_time


def time_command(command, count):
    return [time_call(subprocess.run, command, check=True, **NULL_STREAMS) for _ in range(count)]


def compute_median_ms(seconds):
    return 1_000 * statistics.median(seconds)


def print_result(label, seconds, floor=None, floor_name="the floor", note=""):
    """Print the median of `seconds`, and its ratio to the median of `floor`."""
    line = f"  {label:44}{compute_median_ms(seconds):9,.1f} ms"
    if floor:
        line += f"  {compute_median_ms(seconds) / compute_median_ms(floor):5.2f}x {floor_name}"
    print(f"{line}  {note}".rstrip(), flush=True)


def measure_megabytes(pid):
    """Return the memory of a process and its descendants. Shared pages are counted once."""
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        sizes = (process.memory_full_info() for process in (root, *root.children(True)))
        return sum(getattr(size, "pss", size.uss) for size in sizes) / 2**20
    return 0


def measure_peak_megabytes(command):
    """Run `command` separately from the timed runs, because polling slows it down."""
    peak = 0
    with subprocess.Popen(command, **NULL_STREAMS) as process:
        while process.poll() is None:
            peak = max(peak, measure_megabytes(process.pid))
            time.sleep(0.01)
    return peak


def build_python_command(code):
    return [sys.executable, "-c", code]


def build_memento_command(*arguments):
    return [str(Path(sys.executable).with_name("memento")), *map(str, arguments)]
