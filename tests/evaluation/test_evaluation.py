import base64
import io
import json
import os
import re
import signal
from xml.etree import ElementTree

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from PIL import Image

from memento_tui import MementoError
from memento_tui.cli import main
from memento_tui.evaluation.dataset import read_questions
from memento_tui.evaluation.scoring import score_answer
from memento_tui.evaluation.summary import Estimate
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call

CAPITALS = {"Peru": "Lima", "Chile": "Santiago", "Kenya": "Nairobi", "Laos": "Vientiane"}


@pytest.fixture
def capitals_path(tmp_path):
    rows = (
        {"question": f"What is the capital of {country}?", "ground_truth": city}
        | {"data_source": "asia" if country == "Laos" else "others"}
        for country, city in CAPITALS.items()
    )
    (tmp_path / "capitals.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "capitals.jsonl"


@pytest.fixture
def evaluate(tmp_path, capitals_path, capsys, models):
    def run_evaluation(*flags, file=capitals_path):
        exit_code = main(["eval", str(file), "--out", str(tmp_path / "out"), *map(str, flags)])
        output = capsys.readouterr()
        lines = [re.split(r"\s*\|\s*", row) for row in output.out.splitlines() if "|" in row]
        rows = [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
        return exit_code, {(r["Arm"], r["Pass"], r["Data set"]): r for r in rows}, output.err

    return run_evaluation


def extract_country(request):
    return re.findall(r"capital of (\w+)\?", extract_text(request))[-1]


def answer_correctly_except_laos(request):
    return "Bangkok" if extract_country(request) == "Laos" else CAPITALS[extract_country(request)]


@pytest.mark.parametrize(
    ("answer", "truth", "em", "f1", "gaia", "holds"),
    [
        ("LIMA.", "Lima", 1, 1, 1, 1),
        ("The Beatles", "Beatles", 0, 2 / 3, 0, 1),
        ("new new york", "New York", 0, 1, 0, 1),
        ("$1,000", "1000", 0, 0, 1, 0),
        ("3.110", "3.11", 0, 0.5, 1, 0),
        ("sea gull", "Seagull", 0, 0, 1, 0),
        ("a; 2.0", "A, 2", 0, 0.8, 1, 0),
        ("b, a", "a, b", 0, 1, 0, 0),
        ("a, b.", "a, b", 1, 1, 0, 1),
        ("", "Lima", 0, 0, 0, 0),
    ],
)
def test_metrics_match_their_published_definitions(answer, truth, em, f1, gaia, holds):
    expected = {"em": em, "f1": pytest.approx(f1), "gaia": gaia, "holds": holds}

    assert score_answer(answer, ["zzz", truth]) == expected


def test_estimate_has_a_wilson_interval():
    assert Estimate(0.85, 20).interval == pytest.approx((0.6396, 0.9476), abs=1e-4)


def test_reports_simple_and_weighted_means_without_creating_the_user_bank(
    evaluate, models, home, tmp_path
):
    models.planner = answer_correctly_except_laos

    exit_code, rows, _ = evaluate()

    assert exit_code == 0
    assert rows["planner", "1", "all, weighted"]["EM"].startswith("75.0 (")
    assert rows["planner", "1", "all, simple"]["EM"].startswith("50.0 (")
    assert rows["planner", "1", "asia"]["Tokens"] == "107"
    assert not (home / "bank.sqlite").exists()
    assert len((tmp_path / "out/results.jsonl").read_text().splitlines()) == 4
    assert "planner" in [*ElementTree.parse(tmp_path / "out/curve.svg").getroot().itertext()]


@pytest.mark.slow
def test_ladder_ablates_memory_planner_and_tools(evaluate, models):
    def reply_as_executor(request):
        if not request.get("tools"):
            return "No idea"
        has_tool_result = request["messages"][-1]["role"] == "tool"
        return (
            CAPITALS[extract_country(request)]
            if has_tool_result
            else make_tool_call("run_python", code="1")
        )

    def reply_as_planner(request):
        return (
            CAPITALS[extract_country(request)]
            if "Result of" in extract_text(request)
            else make_plan("Look")
        )

    models.executor, models.planner = reply_as_executor, reply_as_planner

    _, rows, _ = evaluate("--arms", "ladder", "--parallel", 1)

    scores = {arm: row["EM"].split()[0] for (arm, _, name), row in rows.items() if "wei" in name}
    assert scores == {"executor": "0.0"} | dict.fromkeys(
        ("tools", "planner", "learned K=4"), "100.0"
    )
    assert len(models.requests["planner"]) == 2 * 2 * 4
    prompts = [extract_text(request) for request in models.requests["planner"]]
    assert ["Past cases that" in text for text in prompts] == [False] * 10 + [True] * 6


@pytest.mark.slow
def test_iterations_score_held_out_questions_against_a_control(evaluate, models):
    def reply_as_planner(request):
        assert extract_text(request).count(f"of {extract_country(request)}?") == 1
        return (
            CAPITALS[extract_country(request)]
            if "Past cases that" in extract_text(request)
            else "Unsure"
        )

    models.planner = reply_as_planner

    exit_code, rows, _ = evaluate("--iterations", 2, "--arms", "mlp", "--ks", 0, 2)

    assert exit_code == 0
    assert {(arm, n, row["EM"].split()[0]) for (arm, n, _), row in rows.items()} == {
        (arm, n, em) for arm, em in (("planner", "0.0"), ("mlp K=2", "100.0")) for n in "12"
    }


def test_pass_at_k_counts_any_attempt(evaluate, models):
    models.planner = lambda r: (
        CAPITALS[extract_country(r)] if len(models.requests["planner"]) % 2 else "No"
    )

    _, rows, _ = evaluate("--attempts", 2, "--parallel", 1)

    row = rows["planner", "1", "all, weighted"]
    assert (row["EM"][:4], row["pass@2"][:5]) == ("50.0", "100.0")


def test_resume_retries_only_the_failed_results(evaluate, models):
    def reply_as_judge(request):
        return "Hmm" if extract_country(request) == "Peru" else '{"judgement": "correct"}'

    models.other = reply_as_judge
    models.planner = lambda r: ErrorReply(500) if extract_country(r) == "Chile" else "Some city"
    exit_code, rows, _ = evaluate("--judge", "openai/judge")
    row = rows["planner", "1", "all, weighted"]
    assert (exit_code, row["Errors"], row["Scored"], row["PM"][:5]) == (1, "2", "2", "100.0")

    models.requests["planner"].clear()
    models.planner, models.other = (lambda r: "Some city"), (lambda r: "judgement: incorrect")
    exit_code, rows, _ = evaluate("--judge", "openai/judge")

    assert (exit_code, rows["planner", "1", "all, weighted"]["PM"][:4]) == (0, "50.0")
    assert [extract_country(request) for request in models.requests["planner"]] == ["Chile"]
    assert evaluate()[0] == 2


def test_spending_cap_applies_across_resumes_with_an_unknown_price(evaluate, models, monkeypatch):
    monkeypatch.setattr("memento_tui.models.config.is_private_url", lambda url: False)
    models.planner = answer_correctly_except_laos

    for _ in range(2):
        exit_code, _, stderr = evaluate("--budget", 0.002, "--parallel", 1)
        assert (exit_code, len(models.requests["planner"])) == (1, 2)
        assert "spending cap" in stderr
    exit_code, rows, _ = evaluate()

    assert (exit_code, rows["planner", "1", "all, weighted"]["Cost"]) == (0, "unknown")


def test_sigint_exits_with_130_and_the_evaluation_resumes(evaluate, models):
    def interrupt_evaluation(request):
        os.kill(os.getpid(), signal.SIGINT)
        return StalledReply()

    models.planner = interrupt_evaluation
    exit_code, _, stderr = evaluate("--parallel", 1)
    assert (exit_code, "memento: Cancelled." in stderr) == (130, True)

    models.planner = answer_correctly_except_laos
    exit_code, rows, _ = evaluate()

    assert (exit_code, rows["planner", "1", "all, weighted"]["Scored"]) == (0, "4")


def test_gaia_attachments_are_read_through_symlinks(evaluate, models, tmp_path):
    (tmp_path / "blob").write_text("item,price\ntea,17\n")
    (tmp_path / "t1.csv").symlink_to(tmp_path / "blob")
    row = {"task_id": "t1", "Question": "Price?", "Level": 2, "Final answer": "17"}
    (tmp_path / "metadata.jsonl").write_text(json.dumps(row | {"file_name": "t1.csv"}))
    models.planner = [make_plan("Read it"), "17 [1]"]
    models.executor = [make_tool_call("read_file", path="t1.csv"), "Tea costs 17 [1]."]

    _, rows, _ = evaluate(file=tmp_path / "metadata.jsonl")

    assert rows["planner", "1", "level 2"]["GAIA"].startswith("100.0")
    assert "tea" in extract_text(models.requests["executor"][1])


def test_reads_hle_simpleqa_and_a_plain_table(tmp_path):
    Image.new("RGB", (3, 2)).save(image_file := io.BytesIO(), "JPEG")
    url = f"data:image/jpeg;base64,{base64.b64encode(image_file.getvalue()).decode()}"
    hle = {"question": "How wide?", "image": url, "answer": "3", "category": "Math"}
    columns = {name: Array([value], DataType.string()) for name, value in hle.items()}
    write_parquet(Table.from_pydict(columns), str(tmp_path / "hle.parquet"))
    (tmp_path / "simple.csv").write_text("metadata,problem,answer\n\"{'a': 1, 'b': 2}\",Who?,Ada\n")
    (tmp_path / "mine.csv").write_text("My quiz\n\nQuestion;Answer\nWho?;Ada\n")

    (question,) = read_questions(tmp_path / "hle.parquet")

    assert (question.ground_truths, question.data_set) == (("3",), "Math")
    assert Image.open(*question.copy_attachments(tmp_path)).size == (3, 2)
    for name in ("simple.csv", "mine.csv"):
        assert [(q.text, q.ground_truths) for q in read_questions(tmp_path / name)] == [
            ("Who?", ("Ada",))
        ]


@pytest.mark.parametrize(
    ("name", "text", "expected_error"),
    [
        ("q.jsonl", '{"question": "a", "answer": "b"}\n{"question": "a"}', "line 2: it has no ans"),
        (
            "q.jsonl",
            '{"question": "a", "answer": "b", "file_name": "../q.jsonl"}',
            "not in the dataset",
        ),
        ("q.jsonl", '{"Question": "a", "Final answer": "?"}', "withheld"),
        ("q.csv", "one,two\n1,2", "columns question, answer"),
        ("q.parquet", "invalid", r"not a valid Parquet file \(the PAR1 footer is missing"),
        ("q.parquet", "PAR1 invalid PAR1", r"not a valid Parquet file \(\w+: \w"),
    ],
)
def test_invalid_file_error_states_the_cause(tmp_path, name, text, expected_error):
    (tmp_path / name).write_text(text)

    with pytest.raises(MementoError, match=expected_error):
        read_questions(tmp_path / name)
