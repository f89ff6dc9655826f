"""A model counts as local only if its prompts stay on the user's machine or network."""

import json
from contextlib import closing

import pytest

from memento_tui import Case
from tests.support.models import extract_text
from tests.support.servers import Site

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_local_server_is_not_reached_through_the_proxy(memento, models, monkeypatch, provider):
    models.planner = ["Blue."]
    api_base = models.url + "/v1" * (provider == "openai")
    with closing(Site()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")

        result = memento(
            "ask", "Colour?", "--json", "--model", f"{provider}/planner", "--api-base", api_base
        )

    assert (json.loads(result.stdout)["answer"], proxy.requested_paths) == ("Blue.", [])


@pytest.mark.parametrize(
    ("model", "is_local"),
    [
        ("openai/gpt-oss:120b-cloud", False),
        ("openai/alias", False),
        ("ollama/alias", False),
        ("openai/small", True),
    ],
)
async def test_model_that_ollama_forwards_is_not_local(
    ask, models, bank, monkeypatch, model, is_local
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    bank.store_case(Case("Which colour is it?", ["Read the letter"], 1, local=True))
    models.tags = [{"name": "alias:latest", "remote_host": "https://ollama.com"}, {"name": "small"}]
    models.other = ["Blue."]
    api_base = models.url + "/v1" * model.startswith("openai")

    run, _ = await ask("Which colour?", model=model, api_base=api_base)

    assert (run.answer, run.local) == ("Blue.", is_local)
    assert ("Read the letter" in extract_text(models.requests["other"])) == is_local
    assert "sk-for-openai-only" not in str(models.headers[-1])
