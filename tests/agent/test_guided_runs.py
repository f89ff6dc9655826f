"""The small-model profile, with scripted models and the real passage ranker."""

import json

import pytest

from memento_tui import events
from tests.support.models import extract_text


def list_called_tools(run_events):
    return [event.name for event in run_events if isinstance(event, events.ToolCalled)]


@pytest.mark.slow
async def test_guided_run_searches_and_fetches_pages(ask, models, site):
    page = site.add_page("/skarv", "<p>The Skarv lighthouse is 41 metres tall and painted red.</p>")
    found = {"results": [{"url": page, "title": "Skarv", "content": "About the lighthouse"}]}
    site.add_page("/search", json.dumps(found))
    models.planner = ["1. Find the height of the lighthouse.", "It is 41 metres tall."]

    run, run_events = await ask(
        "How tall is the Skarv lighthouse?", profile="guided", private_hosts=["127.0.0.1"]
    )

    assert list_called_tools(run_events) == ["web_search", "fetch_page"]
    assert "41 metres tall and painted red" in extract_text(models.requests["planner"][1])
    assert [source.location for source in run.sources] == [page]
    assert not any("tools" in request for request in models.requests["planner"])


@pytest.mark.slow
async def test_guided_run_evaluates_arithmetic_in_python(ask, models):
    models.planner = ["nonsense", "7006652"]

    run, run_events = await ask("What is 1234 × 5678?", profile="guided")

    assert list_called_tools(run_events) == ["run_python"]
    assert run.sources[0].quote == "1234 * 5678 = 7006652"
