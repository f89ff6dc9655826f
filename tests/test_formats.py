"""The stored and printed formats. The fixtures were written by release 0.1.0, and never change."""

import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from memento_tui import Case, CaseBank, Settings, events
from memento_tui.cli import main
from memento_tui.records import Usage

RELEASE = Path(__file__).parent / "fixtures/release-0.1"
CASE_KEYS = """task plan reward id shown local imported pinned reason lesson planner executor
    rated_at changed_at private"""
HIT_KEYS = "similarity value why record"
RUN_KEYS = {
    "": """id thread question task planner executor local depth files started_at status answer
        problem plan cases calls sources claims evidence usage seconds private typed_addresses
        stop_reason""",
    "plan": "id description depends_on round state result",
    "cases.record": "shown approved",
    "calls": "call step name arguments output failed seconds",
    "sources": "n title location quote context code paper",
    "sources.paper": "authors year doi venue notice",
    "claims": "text status sources problem",
    "evidence": "title location text code paper n",
    "evidence.paper": "authors year doi venue notice",
    "usage": "input_tokens output_tokens cost",
}


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def collect_keys(value, path="", keys=None):
    """Map the dotted path of each nested object to its set of keys."""
    keys = {} if keys is None else keys
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and not path.endswith("arguments"):
            keys.setdefault(path, set()).update(item)
            for name, child in item.items():
                collect_keys(child, f"{path}.{name}".lstrip("."), keys)
    return keys


def split_keys(keys):
    return {path: set(names.split()) for path, names in keys.items()}


def assert_contains(actual, expected):
    """Compare JSON values, allowing `actual` to have additional keys."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_contains(actual[name], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert actual == expected


@pytest.fixture
def released_bank(home):
    home.mkdir()
    return shutil.copy(RELEASE / "bank.sqlite", home)


@pytest.fixture
def read_json(capsys):
    def run_command(*arguments):
        capsys.readouterr()
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_command


def test_released_bank_shows_every_run_unchanged(released_bank, read_json):
    expected_runs = read_json_lines(RELEASE / "runs.jsonl")

    runs = [read_json("show", run["id"]) for run in expected_runs]

    assert_contains(runs, expected_runs)
    expected_keys = RUN_KEYS | {"cases": f"{CASE_KEYS} origin {HIT_KEYS}"}
    assert collect_keys(runs) == split_keys(expected_keys)


def test_released_bank_exports_every_case_unchanged(released_bank, tmp_path):
    main(["bank", "export", str(tmp_path / "cases")])

    *cases, tombstone = rows = read_json_lines(tmp_path / "cases")

    assert_contains(rows, read_json_lines(RELEASE / "export.jsonl"))
    assert collect_keys(cases) == split_keys({"": f"version {CASE_KEYS}"})
    assert set(tombstone) == {"version", "id", "deleted_at", "digest", "erased"}


def test_migration_marks_cases_private_unless_history_shows_otherwise(released_bank):
    with CaseBank.open() as bank:
        assert {case.task: case.private for case in bank} == {
            "What causes the tides?": False,
            "What causes spring tides?": False,
            "How tall is the lighthouse?": True,
            "How tall is the lighthouse tower?": True,  # It recalled the case above.
            "How do I bake rye bread?": False,
            "What is the capital of Peru?": True,  # It has no run.
        }


@pytest.mark.slow
def test_released_vectors_and_weights_are_reused(released_bank, read_json):
    weights = read_json("bank", "stats")["q_weights"]

    hits = read_json("bank", "search", "What causes the tides?")

    assert (hits[0]["task"], hits[0]["similarity"]) == (
        "What causes the tides?",
        pytest.approx(1, abs=1e-3),
    )
    assert set(hits[0]) == set(f"{CASE_KEYS} origin {HIT_KEYS}".split())
    assert read_json("bank", "stats")["q_weights"] == weights is not None


def test_released_export_imports_whole_and_as_private(tmp_path):
    main(["bank", "import", str(RELEASE / "export.jsonl"), "--mine"])
    main(["bank", "export", str(tmp_path / "cases")])

    rows = read_json_lines(tmp_path / "cases")

    assert_contains(rows, read_json_lines(RELEASE / "export.jsonl"))
    assert [row["private"] for row in rows[:-1]] == [True] * 6


def test_released_settings_load_whole(home, monkeypatch):
    monkeypatch.delenv("MEMENTO_LOCAL_SERVERS")
    home.mkdir()
    shutil.copy(RELEASE / "settings.toml", home)
    expected = tomllib.loads((RELEASE / "settings.toml").read_text())

    settings = Settings.load()

    assert json.loads(json.dumps({name: getattr(settings, name) for name in expected})) == expected


def test_stored_run_keys(released_bank):
    with CaseBank.open() as bank:
        for entry in bank.history.search_runs():
            bank.history.save_run(bank.history.get_run(entry.id))

    with closing(sqlite3.connect(released_bank)) as connection:
        records = [json.loads(text) for (text,) in connection.execute("SELECT record FROM runs")]

    case_keys = {"cases": f"case {HIT_KEYS}", "cases.case": f"{CASE_KEYS} origin"}
    assert collect_keys(records) == split_keys(RUN_KEYS | case_keys)


@pytest.mark.slow
def test_history_spending_and_stats_keys(released_bank, read_json):
    with CaseBank.open() as bank:
        bank.history.save_run(None, [("openai/any", Usage(1, 1))])
        for reward in (0, 1):
            bank.store_case(Case("Shown?", ["Search"], 1, id=f"shown{reward}"))
            for _ in range(10):
                bank.store_case(Case("Other?", ["Search"], reward, shown=[f"shown{reward}"]))
        bank.update_learner()
    standout_keys = "id task shown approved"

    assert collect_keys(read_json("history")) == split_keys(
        {"": "seq id started_at status question reward"}
    )
    assert collect_keys(read_json("spending")) == split_keys(
        {"": "day model calls usage", "usage": RUN_KEYS["usage"]}
    )
    assert collect_keys(read_json("bank", "stats")) == split_keys(
        {
            "": "path cases successes failures ratings runs q_weights learning",
            "learning": "since approval loss calibration network_trust most_helpful least_helpful",
            "learning.calibration": "expected approved ratings",
            "learning.most_helpful": standout_keys,
            "learning.least_helpful": standout_keys,
        }
    )


def test_again_and_evaluation_keys(models, read_json, tmp_path, monkeypatch):
    models.planner = lambda request: "Lima."
    monkeypatch.chdir(tmp_path)
    Path("quiz.csv").write_text("question,answer\nCapital of Peru?,Lima\n")

    read_json("ask", "Capital of Peru?", "--no-stdin")
    changes = read_json("again", "last")["changes"]
    main(["eval", "quiz.csv"])

    assert list(changes) == ["since", "removed", "added", "lost_sources", "new_sources"]
    (directory,) = tmp_path.glob("eval-*")
    assert directory.name == "eval-quiz-5e452a"
    assert collect_keys(read_json_lines(directory / "results.jsonl")) == split_keys(
        {
            "": """arm iteration number attempt scored data_set question truths answer scores error
                run sources cases usage seconds charged""",
            "scores": "em f1 gaia holds",
            "usage": RUN_KEYS["usage"],
        }
    )


def test_released_command_line_arguments_still_exist():
    def list_arguments(path):
        sections = path.read_text(encoding="utf-8").split("\n## ")
        return {
            (text.partition("\n")[0], name)
            for text in sections
            for name in re.findall(r"\n\| `(.+?)` ", text)
        }

    assert list_arguments(RELEASE / "docs/cli.md") <= list_arguments(
        RELEASE.parents[2] / "docs/cli.md"
    )


def test_event_fields_keep_their_names_and_order():
    released_fields = {
        "RunStarted": "id question",
        "Progress": "label done total",
        "Notice": "text",
        "CasesRecalled": "hits",
        "PlanningBegan": "round",
        "PlanMade": "round steps",
        "StepChanged": "step",
        "ToolCalled": "call step name arguments",
        "ToolReturned": "call output failed seconds",
        "AnswerGrew": "text",
        "AnswerWithdrawn": "",
        "UsageGrew": "total",
        "RunFinished": "run",
    }

    for name, fields in released_fields.items():
        assert list(getattr(events, name).__match_args__[: len(fields.split())]) == fields.split()
