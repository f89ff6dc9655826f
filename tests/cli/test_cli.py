"""The `memento` command, run as a subprocess."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from memento_tui import Case, CaseBank, paths
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call

pytestmark = pytest.mark.slow


def test_rated_run_is_recalled_and_survives_export_and_import(
    memento, models, notes, tmp_path, monkeypatch
):
    models.planner = [make_plan("Consult the keeper's notes"), "41 metres [1].", "Also 41."]
    models.executor = [make_tool_call("search_files", query="lighthouse"), "41 metres [1]"]

    first_run = json.loads(
        memento("ask", "How tall is the lighthouse?", "--file", notes, "--json").stdout
    )
    assert (first_run["status"], first_run["cases"]) == ("answered", [])
    assert first_run["sources"][0].keys() >= {"n", "title", "location", "quote"}
    assert first_run["usage"] == {"input_tokens": 400, "output_tokens": 28, "cost": 0}

    assert memento("rate", first_run["id"], "up").returncode == 0
    second_run = json.loads(memento("ask", "What is the lighthouse's height?", "--json").stdout)
    assert [(case["id"], case["reward"]) for case in second_run["cases"]] == [(first_run["id"], 1)]
    assert "Consult the keeper's notes" in extract_text(models.requests["planner"][-1])

    memento("bank", "export", tmp_path / "cases.jsonl")
    monkeypatch.setenv("MEMENTO_HOME", str(tmp_path / "other"))
    memento("bank", "import", tmp_path / "cases.jsonl")
    assert json.loads(memento("bank", "stats", "--json").stdout)["cases"] == 1
    assert (
        json.loads(memento("bank", "search", "tower", "--json").stdout)[0]["id"] == first_run["id"]
    )


def test_only_the_result_goes_to_stdout(memento, models):
    models.planner, models.executor = [make_plan("Think"), "Blue\x1b[2J."], ["blue"]

    result = memento("ask", "Which colour?")

    assert result.stdout == "Blue.\n\nUnverified: no source backs this answer.\n"
    assert "Step 1 Think" in result.stderr


def test_tool_prints_the_output_that_the_executor_receives(memento, notes):
    result = memento("tool", "read_file", '{"path": "ferry.txt"}', "--file", notes)

    assert result.stdout.startswith(f"[1] ferry.txt ({notes}/ferry.txt, line 1)\nThe ferry leaves")
    assert memento("tool", "read_file", '{"path": "no.txt"}', "--file", notes).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_error"),
    [
        (["ask", "  "], 2, "question is empty"),
        (["ask", "Well?", "--file", "missing.pdf"], 2, "Cannot attach missing.pdf"),
        (["ask", "Well?"], 1, "rejected the API key"),
        (["rate", "nope", "up"], 2, "no run 'nope'"),
        (["rate", "nope", "sideways"], 2, "invalid choice"),
        (["tool", "run_python", "print(1)"], 2, "JSON object"),
        (["bank", "import", "missing.jsonl"], 2, "no such file"),
        ([], 2, "needs a terminal"),
    ],
)
def test_invalid_input_prints_a_single_line_error(
    memento, models, arguments, exit_code, expected_error
):
    models.planner = [ErrorReply(401)]

    result = memento(*arguments)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (exit_code, "", 1)
    assert expected_error in result.stderr


def test_sigint_cancels_the_run(models):
    models.planner, models.executor = [make_plan("Wait")], [StalledReply()]
    command = [sys.executable, "-m", "memento_tui", "ask", "Slow?", "--json"]

    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"Step 1" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)

    assert (process.returncode, json.loads(stdout)["status"]) == (130, "cancelled")
    assert stderr.startswith(b"memento: Cancelled.\nResume it with: memento resume")


@pytest.mark.parametrize(
    "arguments", [["--help"], ["bank", "stats"], ["bank", "export", "out"], ["history", "tides"]]
)
def test_commands_without_a_model_skip_heavy_imports(memento, monkeypatch, tmp_path, arguments):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    monkeypatch.chdir(tmp_path)

    imported_modules = {
        line.rpartition("|")[2].strip() for line in memento(*arguments).stderr.splitlines()
    }

    assert "argparse" in imported_modules
    assert imported_modules.isdisjoint({"torch", "litellm", "mcp", "textual"})


def test_run_with_piped_text_can_be_searched_saved_and_repeated(memento, models, tmp_path):
    models.planner = [
        make_plan("Read"),
        "The ferry leaves at noon.",
        make_plan("Read"),
        "It leaves at one.",
    ]
    models.executor = [make_tool_call("search_files", query="ferry"), "Noon [1]"] * 2

    result = memento("ask", "When?", piped="The ferry leaves at noon.")
    memento("show", "last", "--save", tmp_path / "run.md")

    assert result.stdout.startswith("The ferry leaves at noon [1].")
    assert "> The ferry leaves at noon." in (tmp_path / "run.md").read_text()
    assert memento("history", "FERR").stdout.endswith("When?\n")
    assert memento("again", "last").stdout.endswith(
        "- The ferry leaves at noon.\n+ It leaves at one.\n"
    )
    assert "openai/executor      4 calls" in memento("spending").stdout


def test_named_banks_are_isolated_and_shared_export_is_redacted_and_previewed(memento, tmp_path):
    with CaseBank.open(paths.get_bank_path("work")) as work_bank:
        work_bank.store_case(Case("Write to me@example.org", ["a"], 0, reason="it is 41"))

    result = memento("--bank", "work", "bank", "export", tmp_path / "out", "--share")

    assert "Write to <email>" in result.stderr
    assert not {"example", "41"} & set(
        re.findall(r"[a-z]+|(?<= )41", (tmp_path / "out").read_text())
    )
    assert json.loads(memento("bank", "stats", "--json").stdout)["cases"] == 0
    assert "work" in memento("bank", "list").stdout


def test_doctor_reports_failed_checks_with_a_fix(memento, models, site):
    site.add_page("/search", '{"results": []}')
    models.planner, models.executor = ["OK"], [ErrorReply(404)]
    memento("mcp", "add", "ghost", "no-such-program", "--flag")

    result = memento("doctor")

    states = dict(
        reversed(line.partition(":")[0].split(None, 1)) for line in result.stdout.splitlines()
    )
    assert [name for name, state in states.items() if state == "broken"] == ["Executor", "MCP"]
    assert (result.returncode, "Check the model name" in result.stdout) == (1, True)
    assert memento("mcp", "remove", "ghost").returncode == 0


def test_bash_completes_commands(memento):
    script = memento("completion", "bash").stdout
    completion_request = (
        "COMP_WORDS=(memento bank exp); COMP_CWORD=2; _shtab_memento; echo ${COMPREPLY[@]}"
    )

    assert (
        subprocess.check_output(["bash", "-c", f"{script}\n{completion_request}"], text=True)
        == "export\n"
    )


def test_line_mode_asks_rates_and_lists(memento, models, bank):
    models.planner = ["Blue."]

    result = memento("chat", piped="Which colour?\n/down wrong\n/history\n/nonsense\n/help\n")

    for expected in (
        "Blue.",
        "Rated down",
        "down       Which colour?",
        "no command /nonsense",
        "/again",
    ):
        assert expected in result.stdout
    assert [case.reason for case in bank] == ["wrong"]


async def test_mcp_client_can_retain_recall_and_research(models, bank):
    bank.store_case(Case("What is the capital of Bolivia?", ["Private"], 1, local=True))
    models.planner = ["Blue."]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "memento_tui", "serve"], env=dict(os.environ)
    )

    async with Client(server) as client:
        case = {"task": "What is the capital of Peru?", "plan": ["Look at an atlas"], "reward": 1}
        retain_result = await client.call_tool("retain", case)
        invalid_result = await client.call_tool("retain", case | {"reward": 5})
        recall_result = await client.call_tool("recall", {"task": "What is the capital of Chile?"})
        research_result = await client.call_tool("research", {"question": "Which colour?"})

    assert [case["id"] for case in recall_result.structured_content["cases"]] == [
        retain_result.structured_content["id"]
    ]
    assert (invalid_result.is_error, "1 or 0" in invalid_result.content[0].text) == (True, True)
    assert (research_result.structured_content["answer"], len(bank)) == ("Blue.", 2)
