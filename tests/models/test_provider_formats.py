"""Model failure handling in each provider's wire format, through the real litellm."""

import json

import pytest

from memento_tui import events, paths
from tests.support.models import (
    ErrorReply,
    StalledReply,
    ToolCallReply,
    TruncatedReply,
    extract_text,
    make_plan,
    make_tool_call,
)
from tests.support.provider_formats import SIGNATURE
from tests.support.runs import get_streamed_text

pytestmark = pytest.mark.usefixtures("wire")
CONTEXT_OVERFLOW_MESSAGES = {
    "openai": "This model's maximum context length is 2048 tokens.",
    "anthropic": "prompt is too long: 9000 tokens > 2048 maximum",
    "gemini": "The input token count (9000) exceeds the maximum number of tokens allowed (2048).",
    "ollama": "the input length exceeds the context length",
}


def get_notices(run_events):
    return [event.text for event in run_events if isinstance(event, events.Notice)]


async def test_every_tool_call_runs_and_the_reasoning_signature_is_returned(ask, models, wire):
    calls = [
        ("run_python", {"code": "6 * 7"}),
        ("teleport", {}),
        ("run_python", {"code": "5 * 11"}),
    ]
    models.planner = [make_plan("Work"), "FINAL ANSWER: 42."]
    models.executor = [ToolCallReply(calls, "Let me see.", thought="a private thought"), "42"]

    run, _ = await ask("Six sevens?")

    second_prompt = extract_text(models.requests["executor"][1])
    assert all(result in second_prompt for result in ("42", "no tool 'teleport'", "55"))
    assert (SIGNATURE in second_prompt) == (wire in ("anthropic", "gemini"))
    assert (run.answer, run.plan[0].result) == (f"42 [{run.sources[0].n}].", "42")
    assert run.sources[0].code == "6 * 7"
    assert (run.usage.input_tokens, run.usage.output_tokens) == (400, 28)
    assert run.usage.cost == (0 if wire in ("openai", "ollama") else None)


async def test_malformed_plan_is_repaired_and_reasoning_is_hidden(ask, models):
    malformed_plan = '{"plan": [{"id": 1, "description": "A", "depends_on": [1, 9]}, {"id": 1, "description": "B"},]}'  # noqa: E501
    models.planner = [
        "<think>never closed",
        f"Sure!\n```json\n{malformed_plan}\n```",
        '{"pl',
        "<think>hm</think>Blue.",
    ]
    models.executor = ["a", "b"]

    run, run_events = await ask("Which colour?")

    assert [(step.description, step.state) for step in run.plan] == [("A", "done"), ("B", "done")]
    assert run.answer == get_streamed_text(run_events) == "Blue."


async def test_repeated_tool_call_ends_the_step(ask, models):
    models.planner = [make_plan("Add"), "Done."]
    models.executor = lambda request: (
        make_tool_call("run_python", code="2 + 2") if "tools" in request else "4"
    )

    run, _ = await ask("Two and two?")

    assert (len(run.calls), run.plan[0].result) == (1, "4")


@pytest.mark.parametrize(
    "failed_reply",
    [
        ErrorReply(429, "slow down", {"Retry-After": "0.2"}),
        ErrorReply(500),
        pytest.param(StalledReply("Half an ans"), marks=pytest.mark.slow),
        TruncatedReply("Half an ans"),
        TruncatedReply("Half an ans", 'data: {"broken\n\n'),
    ],
    ids=["429", "500", "stalled", "truncated", "invalid json"],
)
async def test_transient_error_is_retried_with_a_notice_and_keeps_finished_steps(
    ask, models, failed_reply
):
    models.planner, models.executor = [make_plan("Look"), failed_reply, "Whole."], ["a finding"]

    run, run_events = await ask(
        "Well?", timeout=2 if isinstance(failed_reply, StalledReply) else 60
    )

    assert (run.status, run.answer, len(models.requests["executor"])) == ("answered", "Whole.", 1)
    assert get_notices(run_events)[-1].startswith(
        "Retrying in 0.2 s" if "slow" in str(failed_reply) else "Retrying"
    )


@pytest.mark.parametrize(("status", "expected"), [(401, "API key"), (404, "does not know")])
async def test_invalid_key_or_model_name_fails_without_retry(ask, models, status, expected):
    models.planner = [ErrorReply(status, "no")]

    run, _ = await ask("Well?")

    assert (run.status, len(models.requests["planner"])) == ("failed", 1)
    assert expected in run.problem
    assert run.problem in paths.get_log_path().read_text()


async def test_api_key_is_redacted_from_the_error_and_the_log(ask, models, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    models.planner = [ErrorReply(400, "bad request for sk-very-secret")]

    run, _ = await ask("Well?", planner_key_name="MY_KEY")

    assert "sk-very-secret" in str(models.headers[0])
    assert "refused" in run.problem
    assert "very-secret" not in run.problem + paths.get_log_path().read_text()


@pytest.mark.parametrize("window", [2_048, None])
async def test_prompt_is_truncated_to_the_context_window_with_its_citations(
    ask, models, wire, window
):
    code = [f"print('{word} ' * 1100)" for word in ("one", "two", "six")]
    script = [*(make_tool_call("run_python", code=text) for text in code), "It fits."]

    def reply_as_executor(request):
        is_too_long = len(json.dumps(request)) > 3.5 * 2_048
        return ErrorReply(400, CONTEXT_OVERFLOW_MESSAGES[wire]) if is_too_long else script.pop(0)

    models.planner, models.executor = [make_plan("Print"), "Done."], reply_as_executor

    run, _ = await ask("Long?", executor_window=window, web=False)

    assert run.plan[0].result == "It fits."
    assert (len(models.requests["executor"]) == 4) == bool(window)
    assert all(f"[{n}]" in extract_text(models.requests["executor"][-1]) for n in (1, 2, 3))


@pytest.mark.parametrize(
    "failed_reply",
    [ErrorReply(400, "this model does not support tools"), '<tool_call>{"name": "run_python"}'],
    ids=["rejected", "tool call as text"],
)
async def test_model_without_tool_support_falls_back_to_structured_output(
    ask, models, failed_reply
):
    models.planner = [make_plan("Add"), "Done."]
    structured_call = '{"tool": "run_python", "arguments": {"code": "6 * 7"}}'
    models.executor = [failed_reply, structured_call, '{"findings": "It is 42"}']

    run, run_events = await ask("Six sevens?")

    assert ([use.name for use in run.calls], run.plan[0].result) == (["run_python"], "It is 42")
    assert "42" in extract_text(models.requests["executor"][-1])
    assert "structured output" in get_notices(run_events)[0]


async def test_each_role_has_its_own_parameters_and_a_stable_prompt_prefix(ask, models, wire):
    models.planner, models.executor = [make_plan("One"), make_plan("Two"), "Done."], ["a", "b"]

    await ask("Well?", planner_params={"temperature": 0.125})

    first, *_, last = models.requests["planner"]
    assert "0.125" in json.dumps(first)
    assert "0.125" not in json.dumps(models.requests["executor"])
    prompts = [
        extract_text(r.get("messages") or r["contents"]).removesuffix("\nephemeral")
        for r in (first, last)
    ]
    assert prompts[1].startswith(prompts[0])
    assert ("cache_control" in json.dumps(last)) == (wire == "anthropic")
    assert (first.get("options", {}).get("num_ctx") == 16_384) == (wire == "ollama")
