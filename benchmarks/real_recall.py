"""Checks that learned recall stays on topic in a bank of real cases.

QUESTIONS is JSON Lines with `question`. CASES is any file that `memento bank import` reads.
"""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.timing import read_rows
from memento_tui import CaseBank
from memento_tui.memory.transfer.importer import import_cases

SAMPLE_SIZE = 300

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", metavar="QUESTIONS")
    parser.add_argument("cases", metavar="CASES", type=Path)
    args = parser.parse_args()
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as directory, CaseBank.open(Path(directory, "bank")) as bank:
        import_cases(bank, args.cases)
        known = sorted({case.task for case in bank})
        unseen = sorted({row["question"].strip() for row in read_rows(args.questions)} - {*known})
        queries = rng.sample(unseen, SAMPLE_SIZE)
        learned, nearest = (
            mean(hit.similarity for question in queries for hit in bank.recall(question, mode=mode))
            for mode in ("learned", "similar")
        )
        self_recall_count = sum(
            any(hit.case.task == task for hit in bank.recall(task)) for task in known
        )
        print(
            f"{len(bank):,} cases. Mean cosine on {SAMPLE_SIZE} unseen questions:"
            f" learned {learned:.3f}, nearest {nearest:.3f} ({learned / nearest:.0%})."
            f" {self_recall_count:,} of {len(known):,} known questions recall their own case."
        )
