"""Times each feature through each interface against its floor, with a fake model server."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import banks, interfaces, runs, startup
from benchmarks.environment import BenchmarkEnvironment

DEFAULT_PARTS = {
    "commands": startup.measure_commands,
    "cold": startup.measure_cold_start,
    "paint": startup.measure_first_paint,
    "interfaces": interfaces.measure_interfaces,
    "latency": runs.measure_latency,
    "faults": runs.inject_faults,
    "bank": banks.measure_recall_and_retain,
    "importing": banks.measure_import,
    "neighbours": banks.measure_neighbour_search,
    "kills": banks.inject_crashes,
}
PARTS = DEFAULT_PARTS | {"million": banks.measure_million_cases}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", metavar="QUESTIONS", help="JSON Lines of 3,000 or more")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(DEFAULT_PARTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        environment = BenchmarkEnvironment(Path(directory), args.questions)
        with closing(environment.server):
            for name in args.only:
                print(f"{name}: {PARTS[name].__doc__}", flush=True)
                PARTS[name](environment)
