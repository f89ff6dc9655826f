"""Aggregate queries on the ratings, for statistics and maintenance."""

from memento_tui.memory.storage.database import Store
from memento_tui.records import TrackRecord


class Aggregates(Store):
    def count_successes(self) -> int:
        return int(self._db.query_value("SELECT total(reward) FROM cases"))

    def list_user_rewards(self) -> list[int]:
        """Return the rewards of the cases that were not imported, oldest first."""
        rows = self._db.query_rows("SELECT reward FROM cases WHERE imported = 0 ORDER BY seq")
        return [reward for (reward,) in rows]

    def get_first_rating_time(self) -> str:
        query = "SELECT rated_at FROM cases WHERE imported = 0 ORDER BY seq LIMIT 1"
        return str(self._db.query_value(query))

    def get_mean_reward_with_recall(self) -> float:
        """Average over the cases whose run recalled at least one case."""
        query = "SELECT avg(reward) FROM cases WHERE seq IN (SELECT seq FROM showings)"
        return float(self._db.query_value(query) or 0)

    def get_track_records(self, min_recall_count: int) -> dict[str, TrackRecord]:
        rows = self._db.query_rows(
            "SELECT case_id, count(*), sum(reward) FROM showings JOIN cases USING (seq)"
            " GROUP BY case_id HAVING count(*) >= ?",
            min_recall_count,
        )
        return {id: TrackRecord(shown=shown, approved=approved) for id, shown, approved in rows}

    def find_outliers(
        self, mean_reward: float, sign: int, min_recall_count: int, limit: int
    ) -> list[tuple[str, str, int, int]]:
        """Return the id, task, recall count and approval count of each outlying case.

        Cases are ranked by how far the runs that recalled them were rated above (`sign` 1) or
        below (`sign` -1) `mean_reward`. A pseudocount of 4 shrinks small samples toward it.
        """
        return self._db.query_rows(
            """
            SELECT case_id, shown.task, count(*), sum(run.reward)
            FROM showings JOIN cases AS run USING (seq) JOIN cases AS shown ON shown.id = case_id
            GROUP BY case_id HAVING count(*) >= ?3 AND ?2 * (avg(run.reward) - ?1) > 0
            ORDER BY ?2 * (total(run.reward) - ?1 * count(*)) / (count(*) + 4) DESC LIMIT ?4
            """,
            *(mean_reward, sign, min_recall_count, limit),
        )
