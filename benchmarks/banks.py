"""Benchmarks of CaseBank alone, at increasing sizes."""

import json
import subprocess
import sys

from benchmarks.timing import build_memento_command, measure_peak_megabytes, print_result, time_call
from memento_tui import CaseBank
from memento_tui.memory.learning.features import strip_task_terms
from memento_tui.memory.learning.learner import NEIGHBOUR_COUNT
from memento_tui.memory.storage.database import Database
from memento_tui.memory.storage.vectors import VectorStore
from memento_tui.memory.transfer.importer import import_cases
from memento_tui.settings import DEFAULT_EMBEDDER

QUERY_COUNT = 40


def measure_recall_and_retain(environment):
    """`recall` and `retain`, beside the embedding of the question alone."""
    with CaseBank(db := Database(environment.directory / "growing"), DEFAULT_EMBEDDER) as bank:
        for size in (3_000, 30_000):
            environment.fill_bank(bank, db, size)
            times = {"embedding": [], "recall": [], "retain": []}
            for _ in range(QUERY_COUNT):
                question, *steps = (environment.pop_question() for _ in range(3))
                times["embedding"].append(time_call(environment.embedder.embed_texts, [question]))
                times["recall"].append(time_call(bank.recall, question))
                shown = [hit.case.id for hit in bank.recall(question)]
                environment.embedder.embed_text.cache_clear()
                times["retain"].append(time_call(bank.retain, question, steps, 1, shown))
            for name, seconds in times.items():
                print_result(
                    f"{name}, {size:,} cases", seconds, times["embedding"], "the embedding"
                )


def measure_import(environment):
    """An import with its vectors and Q, beside the embedding of its text alone."""
    tasks = environment.questions[:2_000]
    rows = [{"task": t, "plan": environment.rng.sample(tasks, 2), "reward": 1} for t in tasks]
    (file := environment.directory / "import.jsonl").write_text("\n".join(map(json.dumps, rows)))
    plan_texts = [strip_task_terms(row["task"], row["plan"]) for row in rows]
    floor = time_call(environment.embedder.embed_texts, tasks + plan_texts)
    with CaseBank.open(environment.directory / "imported") as bank:
        seconds = time_call(import_cases, bank, file) + time_call(bank.update_learner)
    print_result(f"{len(rows):,} cases", [seconds], [floor], "the embedding")
    environment.use_home(0)
    for copies in (5, 50):
        file.write_text("\n".join(map(json.dumps, rows * copies)))
        peak = measure_peak_megabytes(build_memento_command("bank", "import", file, "--dry-run"))
        print(f"  A dry run of {len(rows) * copies:,} cases peaks at {peak:.0f} MB.")


def measure_neighbour_search(environment, sizes=(100_000,)):
    """The neighbour search, beside a plain sqlite-vec scan of floats, on prepared vectors."""
    with CaseBank(db := Database(environment.directory / "large"), DEFAULT_EMBEDDER) as bank:
        store = VectorStore(db, environment.embedder, DEFAULT_EMBEDDER)
        for size in sizes:
            environment.fill_bank(bank, db, size)
            db.execute_sql(
                "DROP TABLE IF EXISTS plain; CREATE VIRTUAL TABLE plain USING vec0"
                f" (vector float[{environment.embedder.dimension}]);"
                " INSERT INTO plain (rowid, vector)"
                " SELECT seq, vector FROM case_vectors JOIN questions ON id = question"
            )
            scan = "SELECT rowid FROM plain WHERE vector MATCH ? AND k = 4"
            times, match_count = {"float scan": [], "search": [], "recall": []}, 0
            for question in (environment.pop_question() for _ in range(QUERY_COUNT)):
                times["recall"].append(time_call(bank.recall, question))
                vector = environment.embedder.embed_text(question)
                query = (vector, NEIGHBOUR_COUNT, 4, True)
                times["float scan"].append(time_call(db.execute_sql, scan, vector.tobytes()))
                times["search"].append(time_call(store.find_nearest_cases, *query))
                exact = {seq for (seq,) in db.execute_sql(scan, vector.tobytes())}
                match_count += len(exact.intersection(store.find_nearest_cases(*query)))
            for name, seconds in times.items():
                print_result(f"{name}, {size:,} cases", seconds, times["float scan"], "the scan")
            print(f"  It found {match_count / (4 * QUERY_COUNT):.1%} of the true nearest four.")


def measure_million_cases(environment):
    """The same at a million cases, which takes 7 GB of disk."""
    measure_neighbour_search(environment, (1_000_000,))


def inject_crashes(environment):
    """Real processes are killed as they rate, import, migrate and train."""
    arguments = ["tests.support.crash_injection", "kills", environment.directory, "200"]
    subprocess.run([sys.executable, "-m", *arguments], check=True)
