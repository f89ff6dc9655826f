"""The speed benchmarks' fixtures: temporary homes with populated banks, and a fake server."""

import os
import random
import time

import numpy as np

from benchmarks.timing import read_rows
from memento_tui import Case, CaseBank, Run, paths
from memento_tui.events import ignore_event
from memento_tui.inference.embedder import load_embedder
from memento_tui.memory.learning.features import strip_task_terms
from memento_tui.memory.storage.database import Database
from memento_tui.memory.storage.vectors import VectorStore
from memento_tui.records import Source, Step, generate_id
from memento_tui.settings import DEFAULT_EMBEDDER
from memento_tui.util.private_files import write_private_text
from tests.support.models import ModelServer, extract_text, make_plan, make_tool_call

BANK_SIZES = (1_000, 10_000)
_TRANSACTION_SIZE = 25_000
ANSWER = "Six sevens are 42."


class SyntheticEmbedder:
    """Returns random convex combinations of three real embeddings, without running a model."""

    def __init__(self, vectors):
        self._vectors, self._rng = vectors, np.random.default_rng(0)
        self.dimension = vectors.shape[1]

    def embed_texts(self, texts):
        samples = self._vectors[self._rng.integers(len(self._vectors), size=(len(texts), 3))]
        mixtures = np.einsum("nkd,nk->nd", samples, self._rng.dirichlet([2] * 3, len(texts)))
        return (mixtures / np.linalg.norm(mixtures, axis=1, keepdims=True)).astype(np.float32)

    def embed_text(self, text):
        return self.embed_texts([text])[0]


class BenchmarkEnvironment:
    def __init__(self, directory, questions):
        self.directory = directory
        self.rng = random.Random(0)
        self.questions = [row["question"] for row in read_rows(questions)]
        self.rng.shuffle(self.questions)
        self.server = ModelServer()
        self.configure_server()
        self._synthetic_embedder = None
        for name in [name for name in os.environ if name.startswith("MEMENTO_")]:
            del os.environ[name]
        os.environ.update(
            MEMENTO_PLANNER="openai/planner",
            MEMENTO_EXECUTOR="openai/executor",
            MEMENTO_API_BASE=f"{self.server.url}/v1",
            MEMENTO_SEARXNG_URL=self.server.url,
        )

    @property
    def embedder(self):
        return load_embedder(DEFAULT_EMBEDDER, ignore_event)

    def pop_question(self):
        return self.questions.pop()

    def configure_server(self, step_count=1, latency=0.0, inject_fault=lambda reply: reply):
        """Script each run as a plan, a tool call and a result for each step, then the answer."""
        self.first_request_time = None

        def make_handler(choose_reply):
            def send_reply(request):
                self.first_request_time = self.first_request_time or time.perf_counter()
                time.sleep(latency)
                return inject_fault(choose_reply(request))

            return send_reply

        plan_reply = make_plan(*(f"Work out part {n}" for n in range(step_count)), depends_on=[])
        self.server.planner = make_handler(
            lambda r: ANSWER if " step 1:" in extract_text(r) else plan_reply
        )
        self.server.executor = make_handler(
            lambda r: "42" if r["messages"][2:] else make_tool_call("run_python", code="6 * 7")
        )
        self.server.lesson = lambda request: "Let Python do the sums."

    def use_home(self, size):
        """Set MEMENTO_HOME to a home with `size` cases and runs. The last 200 are one thread."""
        home = self.directory / f"home{size}"
        os.environ["MEMENTO_HOME"] = str(home)
        if not home.exists():
            write_private_text(paths.get_settings_path(), "")
            with CaseBank(db := Database(paths.get_bank_path()), DEFAULT_EMBEDDER) as bank:
                self.fill_bank(bank, db, size)
                with db.open_transaction():
                    for remaining_count in range(size, 0, -1):
                        bank.history.save_run(
                            self._make_run("long" if remaining_count <= 200 else generate_id())
                        )

    def fill_bank(self, bank, db, size):
        """Add cases with synthetic vectors until `bank`, whose database is `db`, has `size`."""
        if not size:
            return
        self._synthetic_embedder = self._synthetic_embedder or SyntheticEmbedder(
            self.embedder.embed_texts(self.questions[:2_000])
        )
        store = VectorStore(db, self._synthetic_embedder, DEFAULT_EMBEDDER)
        for start in range(len(bank), size, _TRANSACTION_SIZE):
            with db.open_transaction():
                for number in range(start, min(start + _TRANSACTION_SIZE, size)):
                    task, *steps = self.rng.sample(self.questions, 3)
                    bank.cases.add_case(Case(f"{task} {number}", steps, self.rng.randrange(2)))
                store.embed_new_cases(strip_task_terms, ignore_event)
        bank.update_learner()

    def _make_run(self, thread):
        question, *texts = self.rng.sample(self.questions, 13)
        text = " ".join(texts)
        sources = tuple(Source(n, texts[n], "https://example.org", texts[0], text) for n in (1, 2))
        steps = tuple(Step(n, texts[n], state="done", result=text) for n in (1, 2, 3))
        fields = {"status": "answered", "answer": f"{text} [1][2]", "sources": sources}
        return Run(generate_id(), thread, question, question, plan=steps, **fields)
