"""The start-up time and peak memory of each entry point."""

import subprocess
import time

from benchmarks.environment import BANK_SIZES
from benchmarks.terminal import Terminal
from benchmarks.timing import (
    NULL_STREAMS,
    build_memento_command,
    build_python_command,
    measure_peak_megabytes,
    print_result,
    time_command,
)
from memento_tui.settings import DEFAULT_EMBEDDER

BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("Ask a question")
Bare().run()
"""
LOAD_LITELLM = "import os; os.environ['LITELLM_LOCAL_MODEL_COST_MAP'] = 'True'; import litellm"
LOAD_EMBEDDER = f"""
from sentence_transformers import SentenceTransformer
SentenceTransformer({DEFAULT_EMBEDDER!r}, device="cpu", local_files_only=True).encode(["Why?"])
"""
# Excludes interpreter shutdown from the timing.
EXIT_IMMEDIATELY = "\nimport os; os._exit(0)"


def measure_commands(environment):
    """Commands that load no model, beside `import apsw, sqlite_vec`."""
    floor = time_command(build_python_command("import apsw, sqlite_vec"), 15)
    print_result("the floor", floor)
    for size in BANK_SIZES:
        environment.use_home(size)
        export = ("bank", "export", "--force", environment.directory / "cases.jsonl")
        for arguments in (("--help",), ("bank", "stats"), export, ("history", "river")):
            peak = f"{measure_peak_megabytes(build_memento_command(*arguments)):.0f} MB"
            times = time_command(build_memento_command(*arguments), 9)
            print_result(f"{' '.join(arguments[:2])}, {size:,}", times, floor, note=peak)


def measure_cold_start(environment):
    """From a cold `memento ask` to its first model request, and its peak memory."""
    floors = {"import litellm": LOAD_LITELLM, "loading the embedder": LOAD_EMBEDDER}
    times = {
        name: time_command(build_python_command(code + EXIT_IMMEDIATELY), 3)
        for name, code in floors.items()
    }
    for name, code in floors.items():
        print_result(
            name, times[name], note=f"{measure_peak_megabytes(build_python_command(code)):.0f} MB"
        )
    for size in (0, *BANK_SIZES):
        environment.use_home(size)
        delays, floor = [], list(floors)[bool(size)]
        for _ in range(3):
            environment.configure_server()
            start_time = time.perf_counter()
            subprocess.run(
                build_memento_command("ask", environment.pop_question()), check=True, **NULL_STREAMS
            )
            delays.append(environment.first_request_time - start_time)
        peak = measure_peak_megabytes(build_memento_command("ask", environment.pop_question()))
        print_result(
            f"first request, {size:,} cases", delays, times[floor], floor, f"{peak:.0f} MB"
        )
    rating = time_command(build_memento_command("rate", "last", "up"), 1)
    print_result("rate, with Q and the lesson", rating, times[floor], floor)


def measure_first_paint(environment):
    """From launch to the first paint in a pty, beside a bare Textual app."""
    environment.use_home(BANK_SIZES[0])
    times = {"bare": [], "memento": []}
    for _ in range(15):
        for name, command in (
            ("bare", build_python_command(BARE_APP)),
            ("memento", build_memento_command()),
        ):
            with Terminal(command) as terminal:
                times[name].append(terminal.wait_for("Ask a question"))
    print_result("a bare app", times["bare"])
    print_result("memento", times["memento"], times["bare"], "a bare app")
