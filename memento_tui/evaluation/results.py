"""An evaluation's output directory. Results are appended one by one, so it can be resumed."""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memento_tui.errors import UsageError
from memento_tui.records import Usage
from memento_tui.records.serialization import deserialize_record, serialize_record
from memento_tui.util.private_files import create_private_file, write_private_text

ResultKey = tuple[str, int, int, int]


@dataclass(frozen=True, kw_only=True)
class Result:
    """One attempt at one question: a line of results.jsonl."""

    JSON_KEYS = """arm iteration number attempt scored data_set question truths answer scores
        error run sources cases usage seconds charged"""

    arm: str
    iteration: int
    number: int
    attempt: int
    scored: bool
    """False for a training run, which only adds a case to the bank."""
    data_set: str
    question: str
    truths: tuple[str, ...]
    answer: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    error: str = ""
    """Set if a model, a service or the judge failed. `scores` is then empty."""
    run: str = ""
    sources: int = 0
    cases: int = 0
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    charged: float = 0.0
    """US dollars counted against --budget, including the judge's calls."""

    @property
    def key(self) -> ResultKey:
        return self.arm, self.iteration, self.number, self.attempt

    @property
    def is_correct(self) -> bool:
        """The reward: the judge's verdict if there is one, else whether any binary metric is 1."""
        has_match = any(self.scores.get(name) for name in ("em", "gaia", "holds"))
        return bool(self.scores.get("pm", has_match))


class ResultStore:
    def __init__(self, directory: Path, setup: dict[str, Any]) -> None:
        self.directory = directory
        self.results: dict[ResultKey, Result] = {}
        """The latest result for each key."""
        self.total_cost = 0.0
        self._path = directory / "results.jsonl"
        self._check_or_write_setup(setup)
        create_private_file(self._path)
        data = self._path.read_bytes()
        for line in data.splitlines():
            with contextlib.suppress(ValueError):  # A killed process can leave a truncated line.
                result = deserialize_record(Result, json.loads(line))
                self.results[result.key] = result
                self.total_cost += result.charged
        if data and not data.endswith(b"\n"):
            self._append_line("")

    def add_result(self, result: Result) -> None:
        self.results[result.key] = result
        self._append_line(json.dumps(serialize_record(result), ensure_ascii=False))

    def _append_line(self, line: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")

    def _check_or_write_setup(self, setup: dict[str, Any]) -> None:
        directory, setup_path = self.directory, self.directory / "setup.json"
        if setup_path.is_file():
            stored_setup = json.loads(setup_path.read_bytes())
            if changed_keys := [key for key in setup if stored_setup.get(key) != setup[key]]:
                raise UsageError(
                    f"{directory} contains an evaluation with a different {changed_keys[0]}. "
                    "Choose another --out."
                )
        elif directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
            raise UsageError(f"{directory} is in use. Set --out to a new or empty directory.")
        else:
            write_private_text(setup_path, json.dumps(setup, indent=2) + "\n")
