import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
ASK_COMMAND = [sys.executable, "-m", "memento_tui", "ask", "--json"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.fixture(autouse=True)
def direct_answers(models):
    models.planner = lambda request: "Done."


def test_slow_pipe_is_announced_and_read_to_its_end(models):
    with subprocess.Popen([*ASK_COMMAND, "When?"], text=True, **PIPES) as process:
        assert "Waiting for the end of stdin" in process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(4)
        assert models.requests["planner"] == []
        output, _ = process.communicate("At noon.")

    assert len(json.loads(output)["files"]) == 1


def test_no_stdin_ignores_an_open_pipe():
    with subprocess.Popen([*ASK_COMMAND, "When?", "--no-stdin"], **PIPES) as process:
        assert json.loads(process.stdout.read())["files"] == []


def test_read_loop_keeps_its_other_questions(tmp_path, bank):
    (tmp_path / "questions").write_text("One?\nTwo?\n")
    script = 'while read -r q; do "$@" "$q"; done < questions; "$@" Three? < questions'

    subprocess.run(["bash", "-c", script, "bash", *ASK_COMMAND], cwd=tmp_path, check=True)

    runs = [bank.history.get_run(entry.id) for entry in reversed(bank.history.search_runs())]
    assert [(run.question, len(run.files)) for run in runs] == [
        ("One?", 0),
        ("Two?", 0),
        ("Three?", 1),
    ]


def test_requested_stdin_must_not_be_empty(memento):
    result = memento("ask", "When?", "--file", "-")

    assert (result.returncode, "stdin is empty" in result.stderr) == (2, True)
