"""Detects the models that a local Ollama server forwards to a remote host."""

import re
import time

from memento_tui.util.local_network import fetch_json_directly

DEFAULT_URL = "http://localhost:11434"
_TIMEOUT_SECONDS = 5
_CACHE_SECONDS = 30

_remote_models_by_url: dict[str, tuple[float, set[str]]] = {}


def has_cloud_tag(model_name: str) -> bool:
    return bool(re.search(r":(?:[^:/]*-)?cloud\Z", model_name, re.IGNORECASE))


def is_forwarded(api_base: str, model_id: str) -> bool:
    """Whether /api/tags lists a `remote_host` for the model, which can have any name. Blocks.

    Ollama also serves the OpenAI API, so this applies to any server. A timeout counts as forwarded.
    """
    url = re.sub(r"(?:/v1|/api/chat)?/*\Z", "", api_base, count=1) + "/api/tags"
    expiry, remote_models = _remote_models_by_url.get(url, (0.0, set()))
    if expiry < time.monotonic():
        try:
            models = fetch_json_directly(url, _TIMEOUT_SECONDS)["models"]
            remote_models = {_normalize_name(m["name"]) for m in models if m.get("remote_host")}
        except (ValueError, LookupError, TypeError, AttributeError):  # The server is not Ollama.
            remote_models = set()
        except OSError as error:
            return isinstance(error, TimeoutError)
        _remote_models_by_url[url] = (time.monotonic() + _CACHE_SECONDS, remote_models)
    return _normalize_name(model_id) in remote_models


def _normalize_name(name: str) -> str:
    return name.lower().removesuffix(":latest")
