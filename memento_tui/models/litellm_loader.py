"""Imports litellm so that it fetches nothing, prints nothing and reads no `.env` file."""

import functools
import logging
import os
import threading
from typing import Any

_import_lock = threading.Lock()


def load_litellm() -> Any:
    """The first call blocks for seconds, so make it in a thread."""
    with _import_lock:
        return _import_and_configure()


@functools.cache
def _import_and_configure() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its token counts are unused, and loading its tokenizer would block the event loop.
    litellm.disable_token_counter = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm
