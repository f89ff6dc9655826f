"""The embeddings of each case's task and plan, synchronized with the cases table."""

import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from memento_tui.events import Emit, Progress
from memento_tui.inference.embedder import Embedder, Vectors
from memento_tui.memory.storage.cases import Cases
from memento_tui.memory.storage.database import Database, Store
from memento_tui.records import Case

_BATCH_SIZE = 512
# Small, because interactive jobs in the inference worker wait for the next progress report.
_TEXTS_PER_REPORT = 128
# A Hamming scan of binary-quantized vectors is many times faster than a float scan, and its
# shortlist is then ranked exactly. A vec0 query would get slower with the shortlist's size.
_SHORTLIST_SIZE = 512

# Each distinct task is indexed once, so that its duplicates cannot displace other neighbours.
_RECREATE_TABLES = """
DROP TABLE IF EXISTS case_vectors;
DROP TABLE IF EXISTS questions;
DROP TABLE IF EXISTS question_signs;
DROP TRIGGER IF EXISTS drop_vectors;
CREATE TABLE questions (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, vector BLOB NOT NULL);
CREATE TABLE question_signs (id INTEGER PRIMARY KEY, signs BLOB NOT NULL);
CREATE TABLE case_vectors (seq INTEGER PRIMARY KEY, question INTEGER, reward INTEGER, method BLOB);
CREATE INDEX by_question ON case_vectors (question, reward, seq);
CREATE TRIGGER drop_vectors AFTER DELETE ON cases BEGIN
    DELETE FROM case_vectors WHERE seq = old.seq;
    DELETE FROM question_signs WHERE rowid = (
        SELECT id FROM questions WHERE text = old.task
        AND NOT EXISTS (SELECT 1 FROM case_vectors WHERE question = questions.id)
    );
    DELETE FROM questions WHERE text = old.task
        AND NOT EXISTS (SELECT 1 FROM case_vectors WHERE question = questions.id);
END;
DELETE FROM state WHERE name IN ('q_weights', 'q_built_at');
"""


class VectorStore(Store):
    def __init__(self, db: Database, embedder: Embedder, embedder_name: str) -> None:
        super().__init__(db)
        self._cases = Cases(db)
        self._embedder = embedder
        self._embedder_name = embedder_name

    @property
    def last_embedded_seq(self) -> int:
        """Every case up to this `seq` has its vectors."""
        return int(self._db.get_state("embedded_through") or 0)

    @property
    def matches_embedder(self) -> bool:
        return bool(self._db.get_state("embedder") == self._embedder_name)

    def embed_new_cases(
        self, format_plan: Callable[[str, Sequence[str]], str], report: Emit
    ) -> None:
        """Embed the task and `format_plan(task, plan)` of each case that has no vectors.

        Each batch is committed, so an interrupted call can resume. `report` is called outside
        any transaction, because the inference worker runs other jobs from inside it.
        """
        if not self.matches_embedder:
            self._recreate_tables()
        done_count = 0
        while batch := self._cases.get_cases_after(last_seq := self.last_embedded_seq, _BATCH_SIZE):
            cases = batch.values()
            texts = [case.task for case in cases] + [format_plan(c.task, c.plan) for c in cases]
            query = "SELECT count(*) FROM cases WHERE seq > ?"
            total_count = done_count + self._db.query_value(query, last_seq)
            vectors = np.empty((len(texts), self._embedder.dimension), np.float32)
            # Texts of similar length are embedded together, which minimizes padding.
            order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
            for start in range(0, len(order), _TEXTS_PER_REPORT):
                if 2 * total_count > _TEXTS_PER_REPORT:
                    report(Progress("Embedding cases", done_count + start // 2, total_count))
                indices = order[start : start + _TEXTS_PER_REPORT]
                vectors[indices] = self._embed_texts([texts[index] for index in indices])
            tasks, plans = np.split(vectors, 2)
            with self.open_transaction():
                # Another process or job may have stored this batch, or changed the embedder.
                if not self.matches_embedder:
                    self._recreate_tables()
                elif self.last_embedded_seq == last_seq:
                    self._store_batch(batch, tasks, plans)
            done_count += len(batch)

    def find_nearest_cases(
        self,
        vector: Vectors,
        task_count: int,
        cases_per_reward: int,
        include_local: bool,
        shortlist_size: int = _SHORTLIST_SIZE,
    ) -> list[int]:
        """Return the `seq` of the latest cases of each reward, for each of the nearest tasks."""
        rows = self._db.query_rows(
            """
            WITH shortlist AS MATERIALIZED (
                SELECT rowid AS id FROM question_signs
                ORDER BY vec_distance_hamming(vec_bit(signs), vec_bit(?6)) LIMIT ?2
            ), nearest AS MATERIALIZED (
                SELECT id FROM shortlist CROSS JOIN questions USING (id)
                ORDER BY vec_distance_l2(vector, ?1) LIMIT ?3
            )
            SELECT neighbour.seq FROM nearest, (SELECT 0 AS reward UNION SELECT 1) AS rating
            CROSS JOIN case_vectors AS neighbour ON neighbour.seq IN (
                SELECT seq FROM case_vectors CROSS JOIN cases USING (seq)
                WHERE question = nearest.id AND case_vectors.reward = rating.reward
                AND (?5 OR NOT local) ORDER BY seq DESC LIMIT ?4
            )
            """,
            vector.tobytes(),
            max(shortlist_size, 4 * task_count),
            task_count,
            cases_per_reward,
            include_local,
            self._db.query_value("SELECT vec_quantize_binary(?)", vector.tobytes()),
        )
        return [seq for (seq,) in rows]

    def find_duplicate_tasks(self, min_similarity: float) -> Iterator[tuple[int, list[int]]]:
        """Yield the `seq` of each case, with those of the cases that have a similar task."""
        last_seq = 0
        while seqs := list(self._cases.get_cases_after(last_seq, _BATCH_SIZE)):
            for seq, task in zip(seqs, self.get_vectors(seqs)[0], strict=False):
                nearest = self.find_nearest_cases(task, 4, 8, include_local=True, shortlist_size=16)
                pairs = zip(nearest, self.get_vectors(nearest)[0] @ task, strict=False)
                yield seq, [n for n, cosine in pairs if cosine >= min_similarity and n != seq]
            last_seq = seqs[-1]

    def get_vectors(self, seqs: Sequence[int]) -> tuple[Vectors, Vectors]:
        """Return the task vectors and the plan vectors, in the order of `seqs`."""
        rows = self._db.query_rows(
            "SELECT vector, method FROM json_each(?) AS requested"
            " CROSS JOIN case_vectors ON seq = requested.value"
            " CROSS JOIN questions ON questions.id = question",
            json.dumps(list(seqs)),
        )
        tasks, plans = (
            np.frombuffer(bytearray().join(row[column] for row in rows), dtype=np.float32)
            for column in (0, 1)
        )
        shape = (-1, self._embedder.dimension)
        return tasks.reshape(shape), plans.reshape(shape)

    def _embed_texts(self, texts: list[str]) -> Vectors:
        """The two texts of a single case go through the embedder's cache."""
        if len(texts) == 2:
            return np.stack([self._embedder.embed_text(text) for text in texts])
        return self._embedder.embed_texts(texts)

    def _store_batch(self, batch: dict[int, Case], tasks: Vectors, plans: Vectors) -> None:
        remaining_cases = self._cases.get_cases_by_seq(batch)
        for (seq, case), task, plan in zip(batch.items(), tasks, plans, strict=True):
            if seq in remaining_cases:
                self._db.execute_sql(
                    "INSERT INTO case_vectors (seq, question, reward, method) VALUES (?, ?, ?, ?)",
                    *(seq, self._upsert_task(case.task, task), case.reward, plan.tobytes()),
                )
        self._db.set_state("embedded_through", max(batch))

    def _upsert_task(self, text: str, vector: Vectors) -> int:
        task_id = self._db.query_value("SELECT id FROM questions WHERE text = ?", text)
        if task_id is None:
            data = vector.tobytes()
            ((task_id,),) = self._db.execute_sql(
                "INSERT INTO questions (text, vector) VALUES (?, ?) RETURNING id", text, data
            )
            self._db.execute_sql(
                "INSERT INTO question_signs (rowid, signs) VALUES (?, vec_quantize_binary(?))",
                task_id,
                data,
            )
        return int(task_id)

    def _recreate_tables(self) -> None:
        """Drop every vector, because those of two embedders are not comparable."""
        with self.open_transaction():
            if not self.matches_embedder:
                self._db.execute_sql(_RECREATE_TABLES)
                self._db.set_state("embedder", self._embedder_name)
                self._db.set_state("embedded_through", 0)
