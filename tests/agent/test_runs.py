import itertools
import json
import threading
from datetime import datetime

import pytest

from memento_tui import Assistant, events
from tests.support.models import (
    ErrorReply,
    StalledReply,
    ToolCallReply,
    extract_text,
    make_plan,
    make_tool_call,
)
from tests.support.runs import get_streamed_text

ROLES = ("planner", "executor")


async def test_run_plans_calls_a_tool_and_cites_its_result(ask, models, notes):
    models.planner = [make_plan("Find the height"), "FINAL ANSWER: It is 41 metres tall [1]."]
    models.executor = [make_tool_call("search_files", query="lighthouse"), "41 metres [1]"]

    run, run_events = await ask("How tall is the lighthouse?", [notes])

    assert (run.status, run.answer) == ("answered", "It is 41 metres tall [1].")
    assert get_streamed_text(run_events) == run.answer
    assert [source.location for source in run.sources] == [f"{notes}/lighthouse.md, line 1"]
    assert (run.usage.input_tokens, run.usage.output_tokens) == (400, 28)
    assert "41 metres tall" in models.requests["executor"][1]["messages"][-1]["content"]
    assert "41 metres [1]" in extract_text(models.requests["planner"][1])
    assert not any("tools" in request for request in models.requests["planner"])
    today = datetime.now().astimezone().date().isoformat()
    assert all(today in extract_text(requests[0]) for requests in map(models.requests.get, ROLES))


async def test_planner_replans_from_earlier_results(ask, models):
    models.planner = [make_plan("Find the author"), make_plan("Find the birthplace"), "Dublin."]
    models.executor = ["Bram Stoker", "Dublin"]

    run, _ = await ask("Where was the author of Dracula born?")

    assert [(s.id, s.round, s.state) for s in run.plan] == [(1, 1, "done"), (2, 2, "done")]
    assert "Bram Stoker" in extract_text(models.requests["executor"][1])


async def test_independent_steps_run_concurrently(ask, models):
    barrier = threading.Barrier(3, timeout=20)
    models.planner = [make_plan("A", "B", "C", depends_on=[]), "Done."]
    models.executor = lambda request: f"met as number {barrier.wait()}"

    run, _ = await ask("Three things?")

    assert {step.result for step in run.plan} == {f"met as number {n}" for n in range(3)}


async def test_step_without_declared_dependencies_depends_on_the_previous_step(ask, models):
    models.planner = [make_plan("First", "Second"), "Done."]
    models.executor = ["the first finding", "the second finding"]

    await ask("Two things?")

    assert "the first finding" in extract_text(models.requests["executor"][1])


async def test_round_limit_stops_an_endless_planner(ask, models):
    numbers = itertools.count()
    models.planner = lambda request: make_plan(f"Look again {next(numbers)}")
    models.executor = lambda request: "a small clue"

    run, _ = await ask("Endless?", max_rounds=2)

    assert (run.status, len(run.plan)) == ("partial", 2)
    assert "a small clue" in run.answer
    assert "2 rounds" in run.problem


async def test_tool_call_limit_applies_across_concurrent_steps(ask, models):
    numbers = itertools.count()
    models.planner = [
        make_plan("A", "B", depends_on=[]),
        make_plan("More"),
        "FINAL ANSWER: So far, little.",
    ]
    models.executor = lambda request: (
        make_tool_call("run_python", code=f"print({next(numbers)})")
        if "tools" in request
        else "little"
    )

    run, run_events = await ask("Endless?", max_tool_calls=3)

    assert sum(isinstance(event, events.ToolCalled) for event in run_events) == 3
    assert (run.status, run.answer) == ("partial", "So far, little [unverified].")


async def test_repeated_call_ends_the_step_with_a_request_without_tools(ask, models):
    models.planner = [make_plan("Add"), "It is 4."]
    models.executor = lambda request: (
        make_tool_call("run_python", code="print(2 + 2)")
        if "tools" in request
        else extract_text(request)
    )

    run, run_events = await ask("Two and two?")

    assert sum(isinstance(event, events.ToolCalled) for event in run_events) == 1
    assert "(run_python)\n4" in run.plan[0].result


@pytest.mark.parametrize("share_index", [False, True])
async def test_every_tool_call_in_a_reply_gets_a_result(ask, models, share_index):
    calls = [("run_python", {"code": "6 * 7"}), ("teleport", {}), ("run_python", '{"code": "cut')]
    models.planner = [make_plan("Work"), "42."]
    models.executor = [ToolCallReply(calls, "Let me see.", share_index), "42"]

    await ask("Six sevens?")

    *_, request_message, valid, unknown, malformed = models.requests["executor"][1]["messages"]
    assert "42" in valid["content"]
    assert "no tool 'teleport'" in unknown["content"]
    assert "not a JSON object" in malformed["content"]
    sent = [json.loads(call["function"]["arguments"]) for call in request_message["tool_calls"]]
    assert sent == [{"code": "6 * 7"}, {}, {}]


async def test_prose_plan_is_retried_and_not_streamed(ask, models):
    models.planner = ["1. Search for the height.\n2. Verify it.", make_plan("Search"), "41 metres."]
    models.executor = ["41"]

    run, run_events = await ask("How tall?")

    assert run.answer == get_streamed_text(run_events) == "41 metres."
    assert "response_format" in models.requests["planner"][1]


async def test_reasoning_stays_out_of_the_answer(ask, models):
    models.planner = ["<think>never closed", "<think>a secret</think>\nFINAL ANSWER: Blue."]

    run, run_events = await ask("Which colour?")

    assert run.answer == "Blue."
    assert "".join(e.text for e in run_events if isinstance(e, events.AnswerGrew)) == "Blue."


async def test_transient_error_is_retried_with_a_notice(ask, models):
    models.planner = [ErrorReply(429, "slow down"), ErrorReply(500), "Fine."]

    run, run_events = await ask("Well?")

    assert run.answer == "Fine."
    assert sum(isinstance(event, events.Notice) for event in run_events) == 2


async def test_finished_steps_survive_a_planner_outage(ask, models):
    models.planner = [make_plan("Look"), *[ErrorReply(503)] * 4]
    models.executor = ["a real finding"]

    run, _ = await ask("Well?")

    assert run.status == "partial"
    assert "a real finding" in run.answer


async def test_tool_output_is_truncated_on_context_overflow(ask, models):
    def executor(request):
        if len(extract_text(request)) > 2_500:
            return ErrorReply(400, "the request exceeds the available context size")
        used = request["messages"][-1]["role"] == "tool"
        return "it fits now" if used else make_tool_call("run_python", code="print('word ' * 1000)")

    models.planner, models.executor = [make_plan("Print"), "Done."], executor

    run, _ = await ask("Long?")

    assert run.plan[0].result == "it fits now"


async def test_cancelled_run_is_saved_with_stopped_steps(models):
    models.planner, models.executor = [make_plan("One", "Two")], [StalledReply()]

    async with Assistant() as assistant:
        handle = assistant.ask("Slow?")
        async for event in handle:
            if isinstance(event, events.StepChanged):
                handle.cancel()
        run = await handle.result()

        assert run.status == "cancelled"
        assert [step.state for step in run.plan] == ["stopped", "stopped"]
        assert assistant.bank.history.get_run(run.id) == run


async def test_follow_up_receives_the_thread_and_gets_a_standalone_task(models):
    restated = json.dumps({"task": "Who was Stoker's wife?", "plan": ["Find her name"]})
    models.planner, models.executor = ["Bram Stoker.", restated, "Florence."], ["Florence"]

    async with Assistant() as assistant:
        thread = assistant.new_thread()
        await assistant.ask("Who wrote Dracula?", thread=thread).result()
        run = await assistant.ask("And his wife?", thread=thread).result()

    assert "Bram Stoker." in extract_text(models.requests["planner"][1])
    assert run.task == "Who was Stoker's wife?"


async def test_local_model_uses_json_schema_unless_server_rejects_it(ask, models, notes):
    models.planner = [ErrorReply(400, "no response_format here"), make_plan("Look"), "41."]
    models.executor = ["Probably 12.", '{"query": "lighthouse"}', "41"]

    run, _ = await ask("How tall is the lighthouse?", [notes])

    assert ["response_format" in r for r in models.requests["planner"]] == [True, False, False]
    assert run.plan[0].result == "41"
    assert "41 metres" in run.sources[0].quote
