import json

import pytest

pytestmark = pytest.mark.slow
SMALLEST_MODEL = "builtin/HuggingFaceTB/SmolLM2-135M-Instruct"


def test_builtin_model_answers_from_attached_files(memento, notes):
    question = "How tall is the lighthouse?"

    result = memento(
        "ask", question, "--file", notes, "--no-web", "--json", "--model", SMALLEST_MODEL
    )

    run = json.loads(result.stdout)
    assert "41" in run["answer"]
    assert "lighthouse.md" in run["sources"][0]["location"]
    assert run["usage"]["output_tokens"] > 0
    assert run["usage"]["cost"] == 0
    assert "model is small" in result.stderr


def test_download_error_names_the_model(memento, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    result = memento("ask", "Well?", "--no-web", "--model", "builtin/nobody/nothing")

    assert result.returncode == 1
    assert "Cannot download nobody/nothing" in result.stderr.splitlines()[-1]
