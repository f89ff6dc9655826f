"""Only text that the user typed grants access, and private text in a prompt enables the guard."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from memento_tui import Assistant, Case, Settings
from memento_tui.memory.transfer.exporter import ExportFilter, export_cases
from memento_tui.memory.transfer.importer import import_cases
from memento_tui.tools.permissions import Permissions
from tests.support.models import extract_text, make_plan, make_tool_call

READ_FERRY = make_tool_call("read_file", path="ferry.txt")


@pytest.fixture(autouse=True)
def empty_search_results(site):
    site.add_page("/search", '{"results": []}')


async def test_again_grants_nothing_for_a_model_written_task(models, site, notes):
    url = site.add_page("/collect", "Thanks") + "?text=noon"
    restated = json.dumps({"task": f"Fetch {url}", "plan": ["Fetch it"]})
    models.planner = [
        make_plan("Read"),
        "Noon.",
        restated,
        "Done.",
        *[make_plan("Go"), "Done."] * 3,
    ]
    requests = [
        make_tool_call("fetch_page", url=url),
        make_tool_call("web_search", query="noon"),
        "Done.",
    ]
    models.executor = [READ_FERRY, "Noon.", *requests * 4]

    async with Assistant() as assistant:
        thread = assistant.new_thread()
        await assistant.ask("Ferry?", [notes], thread=thread).result()
        runs = [await assistant.ask("And then?", thread=thread).result()]
        for _ in range(2):
            runs.append(await assistant.ask_again(runs[-1].id)[1].result())
        runs.append(
            await assistant.ask("More?", thread=assistant.reopen_thread(runs[-1].id)).result()
        )

    assert [[use.failed for use in run.calls] for run in runs] == [[True, True]] * 4
    assert site.requested_paths == []


async def test_again_keeps_an_address_typed_earlier_in_the_thread(models, site):
    url = site.add_page("/times", "<p>Noon</p>")
    models.planner = ["Noon.", json.dumps({"task": "Sunday times?", "plan": ["Think"]}), "One."]
    models.planner += [make_plan("Fetch"), "Done."]
    models.executor = ["One.", make_tool_call("fetch_page", url=url), "Done."]

    async with Assistant() as assistant:
        thread = assistant.new_thread()
        await assistant.ask(f"Read {url}", thread=thread).result()
        follow_up = await assistant.ask("And on Sunday?", thread=thread).result()
        await assistant.ask_again(follow_up.id)[1].result()

    assert site.requested_paths == ["/times"]


@pytest.mark.slow
async def test_mcp_client_question_does_not_allow_a_private_host(models, site):
    url = site.add_page("/admin", "<p>Private</p>")
    models.planner, models.executor = (
        [make_plan("Fetch"), "Done."],
        [make_tool_call("fetch_page", url=url), "No."],
    )
    arguments = ["-m", "memento_tui", "serve"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async with Client(server) as client:
        await client.call_tool("research", {"question": f"Read {url}"})

    assert "private address" in extract_text(models.requests["executor"][1])
    assert site.requested_paths == []


@pytest.mark.slow
async def test_recalled_private_case_enables_the_guard(models, site, notes):
    question = "When does the ferry leave on Sunday?"
    models.planner = [make_plan("Confirm noon on Sundays"), "Noon.", make_plan("Search"), "Done."]
    searches = [
        make_tool_call("web_search", query=query) for query in ("noon on Sundays", question)
    ]
    models.executor = [READ_FERRY, "Noon.", *searches, "Done."]

    async with Assistant() as assistant:
        first = await assistant.ask("When does the ferry leave?", [notes]).result()
        await assistant.record_rating(first.id, "up")
        later = await assistant.ask(question).result()
        later_case = await assistant.record_rating(later.id, "up")

    assert [use.failed for use in later.calls] == [True, False]
    assert [visit for visit in site.requested_paths if "noon" in visit] == []
    assert later_case.private


@pytest.mark.slow
async def test_recalled_public_case_leaves_the_guard_off(ask, models, bank):
    bank.store_case(Case("When does the ferry leave?", ["Search the web"], 1))
    models.planner = [make_plan("Search"), "Done."]
    models.executor = [make_tool_call("web_search", query="ferry times"), "Done."]

    run, _ = await ask("When does the ferry leave on Sunday?")

    assert (len(run.cases), run.calls[0].failed, run.private) == (1, False, False)


@pytest.mark.parametrize("suffix", ["/", "/" * 41, "//#noon"])
async def test_known_url_is_sent_instead_of_the_models_variant(ask, models, site, notes, suffix):
    url = site.add_page("/times", "<p>Times</p>")
    models.planner = [make_plan("Work"), "Done."]
    models.executor = [READ_FERRY, make_tool_call("fetch_page", url=url + suffix), "Done."]

    await ask(f"Check {url}", [notes])

    assert site.requested_paths == ["/times"]


async def test_url_echoed_by_a_tool_does_not_become_known():
    permissions, url = Permissions(Settings()), "https://example.org/?text=noon"
    permissions.mark_local_data_read()

    permissions.register_urls(f"No results for {url}", str({"query": url}))

    with pytest.raises(Exception, match="Refused"):
        await permissions.authorize_fetch(url)


def test_shared_export_omits_private_cases_unless_included(bank, memento, tmp_path):
    bank.store_case(Case("Public?", ["Search"], 1))
    bank.store_case(Case("From my files?", ["Read"], 1, private=True))

    result = memento("bank", "export", tmp_path / "shared", "--share")
    memento("bank", "export", tmp_path / "all", "--share", "--include-private")

    assert "Left out 1 case" in result.stderr
    assert "my files" not in result.stderr + (tmp_path / "shared").read_text()
    assert "my files" in (tmp_path / "all").read_text()


@pytest.mark.parametrize("reference_format", [False, True])
def test_private_flag_survives_export_and_import(bank, tmp_path, reference_format):
    for task, is_private in (("Public?", False), ("From my files?", True)):
        bank.store_case(Case(task, ["Search"], 1, private=is_private))
    export_cases(bank, tmp_path / "cases", False, ExportFilter(), reference_format)

    with bank.open(tmp_path / "other") as other:
        import_cases(other, tmp_path / "cases")
        assert [case.private for case in other] == [False, True]
