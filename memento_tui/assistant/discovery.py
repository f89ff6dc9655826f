"""Finds the models that need no set-up: on local servers, with a key that is set, or built in."""

import asyncio
import contextlib
import os
from dataclasses import dataclass
from itertools import chain

from memento_tui.settings import DEFAULT_MODEL, Settings
from memento_tui.util.local_network import fetch_json_directly
from memento_tui.util.text import to_single_line
from memento_tui.worker import run_in_thread

_HOSTED_MODELS_BY_KEY = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-4-5",
    "OPENAI_API_KEY": "openai/gpt-5",
    "GEMINI_API_KEY": "gemini/gemini-2.5-flash",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-chat",
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-5",
}
_MAX_MODELS_PER_SERVER = 6


@dataclass(frozen=True)
class DiscoveredModel:
    model: str
    description: str
    api_base: str = ""


async def discover_models(settings: Settings) -> list[DiscoveredModel]:
    requests = (run_in_thread(_list_served_models, url) for url in settings.local_servers)
    return [
        *chain.from_iterable(await asyncio.gather(*requests)),
        *(
            DiscoveredModel(model, f"hosted, with {key}")
            for key, model in _HOSTED_MODELS_BY_KEY.items()
            if os.environ.get(key)
        ),
        DiscoveredModel(DEFAULT_MODEL, "small, on this device"),
    ]


def _list_served_models(url: str) -> list[DiscoveredModel]:
    """A URL that ends in /v1 is queried through the OpenAI API, and any other through Ollama's."""
    base = url.rstrip("/")
    provider, path, list_key, name_key = (
        ("openai", "/models", "data", "id")
        if base.endswith("/v1")
        else ("ollama", "/api/tags", "models", "name")
    )
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        models = fetch_json_directly(base + path, timeout=0.5)[list_key]
        names = [to_single_line(str(model[name_key]), 200) for model in models]
        chat_names = [name for name in names if "embed" not in name][:_MAX_MODELS_PER_SERVER]
        return [DiscoveredModel(f"{provider}/{n}", f"served at {base}", base) for n in chat_names]
    return []
