import socket

import pytest

from memento_tui import Settings
from memento_tui.models.config import ModelConfig, get_model_config
from tests.support import provider_formats
from tests.support.models import ErrorReply


@pytest.mark.parametrize(
    ("status", "expected"),
    [(401, "Check MY_SERVER_KEY"), (404, "does not know openai/planner"), (400, "refused")],
)
async def test_client_error_fails_without_retry_and_redacts_the_key(
    ask, models, monkeypatch, status, expected
):
    monkeypatch.setenv("MY_SERVER_KEY", "sk-very-secret")
    models.planner = [ErrorReply(status, "bad: sk-very-secret")]

    run, _ = await ask("Well?", planner_key_name="MY_SERVER_KEY")

    assert run.status == "failed"
    assert expected in run.problem
    assert "secret" not in run.problem
    assert len(models.requests["planner"]) == 1


@pytest.mark.parametrize("model", ["openai/any", "ollama/any"])
async def test_connection_error_names_the_server(ask, model):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused_socket.getsockname()[1]}"
        run, _ = await ask("Well?", model=model, api_base=f"http://{address}")

    assert run.problem.startswith(f"Cannot reach {model} at {address} (ConnectionRefusedError")


@pytest.mark.parametrize(
    ("model", "expected"),
    [("anthropic/claude-sonnet-4-5", "Set ANTHROPIC_API_KEY"), ("nonsense", "provider/model")],
)
async def test_misconfigured_model_error_states_the_cause(ask, model, expected):
    run, _ = await ask("Well?", model=model)

    assert expected in run.problem


@pytest.mark.parametrize(
    ("name", "api_base", "is_local"),
    [
        ("builtin/any/model", "", True),
        ("ollama/qwen3", "", True),
        ("ollama/gpt-oss:120b-cloud", "", False),
        ("openai/any", "http://localhost:8080/v1", True),
        ("openai/any", "https://llm.example.com/v1", False),
        ("openai/gpt-5", "", False),
    ],
)
def test_model_is_local_only_when_known_to_be(name, api_base, is_local):
    assert ModelConfig(name, api_base).is_local is is_local


def test_hosted_model_does_not_use_the_api_base_of_the_other_role():
    settings = Settings(planner="anthropic/any", executor="openai/any", api_base="http://box:1")

    assert get_model_config(settings, "planner").api_base == ""
    assert get_model_config(settings, "executor").api_base == "http://box:1"


async def test_usage_is_estimated_when_the_server_omits_it(ask, models, monkeypatch):
    stream_reply = provider_formats.OpenAI.stream_reply
    monkeypatch.setattr(
        provider_formats.OpenAI,
        "stream_reply",
        lambda *args: (event for event in stream_reply(*args) if "usage" not in event),
    )
    models.planner = ["A few more words. " * 110]

    run, _ = await ask("Well?")

    assert run.problem == ""
    assert 200 < run.usage.input_tokens < 600
    assert 400 < run.usage.output_tokens < 600
