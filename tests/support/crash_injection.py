"""Sends SIGKILL to processes at random times while they write to a bank, then verifies the bank.

Usage: crash_injection.py kills|concurrent DIRECTORY COUNT. The script loads torch once, and forks
each writer. `concurrent` kills nothing: it runs COUNT writers on one bank at the same time.
"""

import json
import os
import random
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import apsw

from memento_tui import Case, CaseBank
from memento_tui.events import ignore_event
from memento_tui.memory.storage import migrations
from memento_tui.memory.transfer.importer import import_cases
from memento_tui.records import generate_id
from memento_tui.settings import DEFAULT_EMBEDDER

ROWS_PER_IMPORT = 200
SLOW_MIGRATION = """
CREATE TABLE filler AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 400000)
SELECT i FROM n; UPDATE cases SET lesson = 'migrated'
"""


def store_cases(path, acknowledge):
    with CaseBank.open(path) as bank:
        while True:
            bank.store_case(case := Case(f"Question {generate_id()}", ["Look"], 1))
            acknowledge(case.id)


def retain_cases(path, acknowledge):
    with CaseBank.open(path) as bank:
        while True:
            acknowledge(bank.retain(f"Question {generate_id()}", ["Look"], random.randrange(2)).id)


def import_files(path, acknowledge):
    with CaseBank.open(path) as bank:
        while True:
            rows = (
                {"task": generate_id(), "plan": ["Look"], "reward": 1}
                for _ in range(ROWS_PER_IMPORT)
            )
            path.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, rows)))
            import_cases(bank, path.with_suffix(".jsonl"))


def run_migration(path, acknowledge):
    migrations.MIGRATIONS = (*migrations.MIGRATIONS, SLOW_MIGRATION)
    CaseBank.open(path).close()
    time.sleep(60)


def fork_process(operation, *arguments):
    if not (pid := os.fork()):
        try:
            operation(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    return pid


def kill_and_verify(operation, path, rng):
    with CaseBank.open(path) as bank:
        bank.store_case(Case("Before", ["Look"], 1, id="before"))
    read_descriptor, write_descriptor = os.pipe()
    pid = fork_process(operation, path, lambda id: os.write(write_descriptor, f"{id}\n".encode()))
    time.sleep(rng.uniform(0, 0.6 if operation is retain_cases else 0.2))
    os.kill(pid, signal.SIGKILL)
    assert os.waitpid(pid, 0)[1] == signal.SIGKILL
    os.close(write_descriptor)
    with os.fdopen(read_descriptor) as lines, closing(apsw.Connection(str(path))) as connection:
        acknowledged = {"before", *lines.read().split()}
        assert connection.execute("PRAGMA integrity_check").get == "ok"
        assert acknowledged <= {id for (id,) in connection.execute("SELECT id FROM cases")}
        assert (
            connection.execute("SELECT count(*) FROM cases WHERE imported").get % ROWS_PER_IMPORT
            == 0
        )
        is_migrated = connection.pragma("user_version") > len(migrations.MIGRATIONS)
        assert is_migrated == bool(connection.execute("SELECT max(lesson) FROM cases").get)
    if operation is retain_cases:
        with CaseBank.open(path) as bank:
            assert bank.recall("Before")[0].case.id == "before"
    return len(acknowledged) - 1


def write_concurrently(path, number, writer_count, case_count):
    with CaseBank.open(path) as bank:
        for index in range(case_count):
            bank.retain(f"Question {index} of writer {number}", ["Look"], index % 2)
        deadline = time.monotonic() + 120
        while len(bank) < writer_count * case_count and time.monotonic() < deadline:
            time.sleep(0.05)
        assert len(bank.recall("Question", 32, "similar")) == writer_count * case_count


def main(mode, directory, count):
    import torch

    from memento_tui.inference.embedder import load_embedder
    from memento_tui.memory.learning import q_network

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)  # A pool of threads would not survive the fork.
    load_embedder(DEFAULT_EMBEDDER, ignore_event)
    if mode == "concurrent":
        fine_tune = q_network.QNetwork.fine_tune

        def fine_tune_and_log(network, *arguments):
            before = hash(network.to_bytes())
            fine_tune(network, *arguments)
            with (directory / "updates").open("a") as updates:
                updates.write(f"{before} {hash(network.to_bytes())}\n")

        q_network.QNetwork.fine_tune = fine_tune_and_log
        pids = [
            fork_process(write_concurrently, directory / "bank", n, count, 3) for n in range(count)
        ]
        assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * count
        return
    rng, operations = random.Random(0), (store_cases, import_files, run_migration, retain_cases)
    acknowledged_count = sum(
        kill_and_verify(operations[n % 4], directory / f"bank{n}", rng) for n in range(count)
    )
    print(
        f"{count} kills lost none of {acknowledged_count:,} acknowledged ratings,"
        " and left every bank intact."
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
