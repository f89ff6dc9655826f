"""Maps litellm exceptions to ModelError subclasses that name the cause and the next step."""

import re
from typing import Any

from memento_tui.credentials import redact_secrets
from memento_tui.errors import (
    ContextOverflow,
    MementoError,
    MissingKey,
    ModelError,
    RequestRejected,
    TransientModelError,
    describe_cause,
    iterate_causes,
)
from memento_tui.models.config import ModelConfig
from memento_tui.util.text import to_single_line

_OVERFLOW = re.compile(
    r"context (length|window|size)|ContextWindowExceeded|(prompt|input) is too long"
    r"|input token count",
    re.IGNORECASE,
)
_MISSING_KEY = re.compile(
    r"missing.{0,30}(key|credentials)|api_key.{0,30}must be set", re.IGNORECASE
)
_PREFIXES = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)\s*[:-]\s*)+")
_WINDOW = re.compile(
    r"(?:maximum context length is|context size \(|n_ctx\W+|tokens >|allowed \() ?(\d{4,})"
)
_INVALID_KEY = re.compile(r"API[ _]key[ _](?:not valid|invalid)", re.IGNORECASE)
_TOOL_MENTION = re.compile(r"\btools?\b|tool.choice|tool.call|function.call", re.IGNORECASE)


def map_litellm_error(error: Exception, model: ModelConfig) -> MementoError:
    causes = list(iterate_causes(error))
    for cause in causes:
        if isinstance(cause, MementoError):
            return cause
    name, message = model.name, str(error)
    status = getattr(error, "status_code", None)
    type_names = " ".join(type(cause).__name__ for cause in causes)
    key = model.key_name or "its API key"
    if model.is_self_hosted and not model.explicit_key_name:
        key = "the variable named by planner_key_name and executor_key_name"
    if _MISSING_KEY.search(message):
        return MissingKey(f"{name} needs an API key. Set {key} in the environment.")
    if status in (401, 403) or _INVALID_KEY.search(message):
        return MissingKey(f"{name} rejected the API key. Check {key} in the environment.")
    if "Provider NOT provided" in message:
        return ModelError(f"Unknown model {name!r}. Name it as provider/model, like openai/gpt-5.")
    if re.search(r"Connector\w*Error|ConnectError|ConnectTimeout|ConnectionRefused", type_names):
        reason = redact_secrets(describe_cause(causes[-1]))
        if model.host:
            return ModelError(f"Cannot reach {name} at {model.host} ({reason}). Check its server.")
        return ModelError(f"Cannot reach {name} ({reason}). Check your connection and its server.")
    if status == 404:
        return ModelError(f"The server does not know {name}. Check the model name and api_base.")
    if _OVERFLOW.search(message):
        window: Any = _WINDOW.search(message)
        return ContextOverflow(
            f"The prompt is too long for {name}. Ask a shorter question.", window and int(window[1])
        )
    if "Timeout" in type_names:
        return TransientModelError(
            f"{name} did not answer in time. Try again, or raise the timeout setting."
        )
    summary = re.split("Traceback|Original exception", _PREFIXES.sub("", redact_secrets(message)))[
        0
    ]
    detail = to_single_line(summary, 200).rstrip(".")
    concerns_tools = bool(_TOOL_MENTION.search(message))
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 429):
        return RequestRejected(
            f"{name} refused the request: {detail}. Check the model's settings.", concerns_tools
        )
    if concerns_tools and re.search(r"jinja|not support", message):  # llama.cpp uses HTTP 500.
        return RequestRejected(f"{name} cannot call tools: {detail}.", concerns_tools)
    return TransientModelError(
        f"{name} failed: {detail}. Try again later.", _get_retry_after(causes)
    )


def _get_retry_after(causes: list[BaseException]) -> float:
    for cause in causes:
        response = getattr(cause, "response", None)
        for headers in (
            getattr(cause, "litellm_response_headers", None),
            getattr(response, "headers", None),
        ):
            if headers and re.fullmatch(r"\d+(\.\d+)?", delay := headers.get("retry-after", "")):
                return float(delay)
    return 0
