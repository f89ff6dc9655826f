import asyncio
import itertools

import pytest

from memento_tui import Assistant, Settings, events
from memento_tui.agent.context_window import truncate_preserving_citations
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call


def script_endless_run(models):
    numbers = itertools.count()
    models.planner = lambda request: (
        "Little." if "No more steps" in extract_text(request) else make_plan(*"ABCD", depends_on=[])
    )
    models.executor = lambda request: make_tool_call("run_python", code=f"print({next(numbers)})")


async def test_tokens_are_counted_across_parallel_steps(ask, models):
    script_endless_run(models)

    run, _ = await ask("Endless?", max_tokens=6_000, max_tool_calls=500, web=False)

    assert (run.status, run.problem) == (
        "partial",
        "Stopped at the limit of 6,000 tokens (max_tokens).",
    )
    assert run.answer.startswith("Little")
    assert run.usage.input_tokens + run.usage.output_tokens <= 6_000


async def test_cost_is_limited_and_recorded_by_day_and_model(ask, models, bank, monkeypatch):
    script_endless_run(models)
    models.other = models.executor
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-test-key")
    priced_executor = {"executor": "anthropic/claude-sonnet-4-5", "executor_api_base": models.url}

    run, _ = await ask("Endless?", max_cost=0.01, web=False, **priced_executor)

    assert "max_cost" in run.problem
    assert 0 < run.usage.cost <= 0.01
    recorded_costs = {row.model: row.usage.cost for row in bank.history.get_spending(1)}
    assert recorded_costs == {
        priced_executor["executor"]: pytest.approx(run.usage.cost),
        "openai/planner": 0,
    }


@pytest.mark.slow
async def test_time_limit_excludes_waiting_for_the_user(models):
    models.planner, models.executor = (
        [make_plan("One", "Two"), "Little."],
        ["a finding", StalledReply()],
    )

    async def review(steps):
        await asyncio.sleep(4)
        return steps

    async with Assistant(Settings.load(max_seconds=4)) as assistant:
        run = await assistant.ask("Slow?", review=review).result()

    assert [step.state for step in run.plan] == ["done", "stopped"]
    assert (run.status, "max_seconds" in run.problem) == ("partial", True)


async def test_fallback_model_replaces_a_failing_one(ask, models):
    models.planner, models.other = lambda request: ErrorReply(503), [make_plan("Look"), "Saved."]
    models.executor = ["found"]

    run, run_events = await ask(
        "Well?", planner_fallback="openai/spare", fallback_api_base=f"{models.url}/v1"
    )

    assert (run.answer, len(models.requests["planner"])) == ("Saved.", 4)
    assert any("Continuing with openai/spare" in getattr(event, "text", "") for event in run_events)


async def test_depth_sets_the_round_limit_and_answer_format(ask, models):
    numbers = itertools.count()
    models.planner = lambda request: make_plan(f"Look {next(numbers)}")
    models.executor = lambda request: "a clue"

    quick, _ = await ask("Well?", depth="quick")
    deep, _ = await ask("Well?", depth="deep")

    assert (len(quick.plan), len(deep.plan)) == (1, 8)
    asked = [
        "Where sources disagree" in extract_text(models.requests["planner"][n]) for n in (0, -1)
    ]
    assert asked == [False, True]


async def test_edited_plan_is_executed_and_stored(models):
    models.planner, models.executor = [make_plan("One", "Two", "Three"), "Done."], ["a", "b"]

    async def review(steps):
        return [steps[2], "Mine"]

    async with Assistant() as assistant:
        run = await assistant.ask("Well?", review=review).result()
        case = await assistant.record_rating(run.id, "up")

    assert case.plan == ["Three", "Mine"]


async def test_cancelled_run_resumes_from_its_finished_steps(models, notes):
    models.planner = [make_plan("One", "Two"), "It is 41 metres tall [1]."]
    models.executor = [
        make_tool_call("search_files", query="lighthouse"),
        "41 [1]",
        StalledReply(),
        "second",
    ]

    async with Assistant() as assistant:
        handle = assistant.ask("How tall?", [notes])
        while len(models.requests["executor"]) < 3:
            await asyncio.sleep(0.02)
        handle.cancel()
        cancelled_run = await handle.result()
    async with Assistant() as assistant:
        run_events = [event async for event in assistant.resume(cancelled_run.id)]
        assert len(assistant.bank.history) == 1

    run = run_events[-1].run
    assert [step.result for step in run.plan] == ["41 [1]", "second"]
    assert (run.id, run.status, run.claims[0].status) == (cancelled_run.id, "answered", "matched")
    assert sum(isinstance(event, events.ToolCalled) for event in run_events) == 1


def test_truncated_text_keeps_every_citation():
    text = " ".join(f"Finding number {n} {'is long ' * 30}[{n}]." for n in range(1, 9))

    for size in (100, 600):
        assert len(truncate_preserving_citations(text, size)) < 1.3 * size
        assert all(f"[{n}]" in truncate_preserving_citations(text, size) for n in range(1, 9))
