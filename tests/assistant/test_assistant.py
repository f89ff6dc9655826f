import asyncio
import json

import pytest

from memento_tui import Assistant, Case, Settings, events
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call


async def test_rating_can_be_changed_and_cleared(models):
    models.planner, models.executor = [make_plan("One"), make_plan("Two"), "Done."], ["a", "b"]

    async with Assistant() as assistant:
        run = await assistant.ask("Well?").result()
        await assistant.record_rating(run.id, "up")
        await assistant.record_rating(run.id, "down", "too vague")
        (case,) = assistant.bank
        await assistant.record_rating(run.id, None)

        assert (case.plan, case.reward, case.reason) == (["One", "Two"], 0, "too vague")
        assert (case.planner, case.executor) == ("openai/planner", "openai/executor")
        assert len(assistant.bank) == 0


@pytest.mark.parametrize("planner", [[ErrorReply(401)], [make_plan("Search"), "I found nothing."]])
async def test_thumbs_down_after_an_outage_stores_no_case(models, site, planner):
    site.add_page("/search", status=503)
    models.planner, models.executor = (
        planner,
        [make_tool_call("web_search", query="tides"), "Nothing."],
    )

    async with Assistant() as assistant:
        run = await assistant.ask("Tides?").result()

        assert await assistant.rate(run.id, "down") is None
        assert len(assistant.bank) == 0


@pytest.mark.slow
async def test_local_cases_reach_a_hosted_planner_only_by_consent(ask, models, bank, monkeypatch):
    bank.store_case(Case("What dose does my doctor advise?", ["Read the letter"], 1, local=True))
    # Nothing tells Memento that this endpoint is the user's own, so it counts as hosted.
    monkeypatch.setenv("OPENAI_API_BASE", f"{models.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "a-test-key")
    monkeypatch.delenv("MEMENTO_API_BASE")
    models.planner = lambda request: "Ask them."
    asked = []

    async def approve(approval):
        asked.append(approval)
        return "always"

    run_without_approver, run_events = await ask("Which dose does the doctor advise?")
    await ask("Which dose does the doctor advise?", approve=approve)
    await ask("Which dose does the doctor advise?", approve=approve)

    shown = ["Read the letter" in extract_text(request) for request in models.requests["planner"]]
    assert shown == [False, True, True]
    assert len(asked) == 1
    assert any("share_local_cases" in e.text for e in run_events if isinstance(e, events.Notice))
    assert run_without_approver.usage.cost is None


@pytest.mark.slow
async def test_the_reason_and_the_lesson_reach_the_next_planner(models):
    models.planner = [make_plan("Skim one blog"), "Yes.", "No."]
    models.executor, models.lesson = ["Found."], ["Look for trials."]

    async with Assistant() as assistant:
        run = await assistant.ask("Is oat milk good for the heart?").result()
        case = await assistant.rate(run.id, "down", "unsupported")
        await assistant.ask("Is soy milk good for the heart?").result()

    assert case.lesson == "Look for trials."
    for expected in ("Skim one blog", "failed", "unsupported", "Look for trials."):
        assert expected in extract_text(models.requests["planner"][-1])


@pytest.mark.slow
async def test_rating_is_stored_when_lesson_generation_fails(models):
    models.planner, models.lesson = ["Yes."], [ErrorReply(500)]

    async with Assistant() as assistant:
        run = await assistant.ask("Well?").result()
        case = await assistant.rate(run.id, "up")

        assert (case.reward, case.lesson, len(assistant.bank)) == (1, "", 1)


@pytest.mark.slow
async def test_run_in_progress_is_running_for_another_process(models, memento):
    models.planner, models.executor = [make_plan("Wait")], [StalledReply()]

    async with Assistant() as assistant:
        handle = assistant.ask("Slow?")
        while not models.requests["executor"]:
            await asyncio.sleep(0.02)
        assert " running " in memento("history").stdout
        assert json.loads(memento("show", "last", "--json").stdout)["status"] == "running"
        for arguments in (["resume", "last"], ["rate", "last", "up"], ["bank", "delete", "last"]):
            assert "still running" in memento(*arguments).stderr
        handle.cancel()
        await handle.result()
        assert " cancelled " in memento("history").stdout


@pytest.mark.parametrize("reply", [StalledReply(), ErrorReply(401)], ids=["cancelled", "failed"])
async def test_interrupted_resume_keeps_the_saved_answer(ask, models, bank, reply):
    models.planner = [make_plan("One"), make_plan("Two"), "FINAL ANSWER: So far, blue.", reply]
    models.executor = [""]
    partial, _ = await ask("Which colour?", max_rounds=1)

    async with Assistant() as assistant:
        handle = assistant.resume(partial.id)
        while len(models.requests["planner"]) < 4:
            await asyncio.sleep(0.02)
        assert bank.history.get_run(partial.id).answer == "So far, blue."
        if isinstance(reply, StalledReply):
            handle.cancel()
        await handle.result()

    saved = bank.history.get_run(partial.id)
    assert (saved.status, saved.answer, saved.claims) == ("partial", partial.answer, partial.claims)


async def test_applied_settings_reach_the_tools(site):
    site.add_page("/other/search", '{"results": []}')

    async with Assistant() as assistant:
        assistant.apply_settings(Settings.load(searxng_url=f"{site.url}/other"))
        await assistant.call_tool("web_search", {"query": "tides"}, assistant.new_thread())

    assert site.requested_paths == ["/other/search?q=tides&format=json"]
