"""A streaming chat model behind litellm."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

from memento_tui.credentials import find_key
from memento_tui.errors import MissingKey, ModelError, TransientModelError
from memento_tui.events import Emit, ignore_event
from memento_tui.log import log
from memento_tui.models.config import ModelConfig
from memento_tui.models.error_mapping import map_litellm_error
from memento_tui.models.litellm_loader import load_litellm
from memento_tui.models.replies import UsageListener, assemble_reply
from memento_tui.models.thinking import VisibleTextStream
from memento_tui.records import Prompt, Reply, Usage
from memento_tui.util.local_network import bypass_proxy
from memento_tui.worker import run_in_thread

MAX_RESPONSE_CHARACTERS = 200_000
# Ollama silently truncates a prompt to its own small default unless `num_ctx` is sent.
_OLLAMA_CONTEXT_WINDOW = 16_384
_CHARACTERS_PER_TOKEN = 4
# Anthropic caches only up to a marked message. Other providers cache any stable prefix.
_CACHE_BREAKPOINTS = [
    {"location": "message", "role": "system"},
    {"location": "message", "index": -1},
]


class LiteLLMChat:
    def __init__(self, config: ModelConfig, idle_timeout: float, on_usage: UsageListener) -> None:
        self.name = config.name
        self.context_window = config.context_window or (
            _OLLAMA_CONTEXT_WINDOW if config.is_ollama else None
        )
        self._config = config
        self._idle_timeout = idle_timeout
        self._on_usage = on_usage
        self._litellm: Any = None
        self._api_key = ""

    async def load_model(self, emit: Emit = ignore_event) -> None:
        if self._litellm is None:
            self._config = await self._config.check_forwarding()
            self._litellm = await run_in_thread(self._load_client)

    async def supports_vision(self) -> bool:
        await self.load_model()
        return bool(self._get_model_info(self._litellm).get("supports_vision"))

    async def complete_prompt(self, prompt: Prompt, on_text: Callable[[str], None]) -> Reply:
        await self.load_model()
        start_time = time.monotonic()
        try:
            chunks = await self._stream_chunks(prompt, VisibleTextStream(on_text))
            response = self._litellm.stream_chunk_builder(chunks, messages=prompt.messages)
            if not response:
                raise TransientModelError(
                    f"{self.name} sent nothing. Check api_base, or try again."
                )
        except Exception as error:
            mapped_error = map_litellm_error(error, self._config)
            log.info("%s: %s: %s", self.name, type(error).__name__, mapped_error)
            raise mapped_error from error
        usage = self._compute_usage(prompt, response)
        self._on_usage(self.name, usage)
        log.info("%s: %.2f s, %s", self.name, time.monotonic() - start_time, usage)
        return assemble_reply(response, chunks, usage)

    def _load_client(self) -> Any:
        config, litellm = self._config, load_litellm()
        # A self-hosted server receives a key only if the user named one for it.
        if config.key_name and (config.explicit_key_name or not config.is_self_hosted):
            self._api_key = find_key(config.key_name)
        if bypass_proxy(config.endpoint):  # A cached client keeps the proxies that it began with.
            litellm.in_memory_llm_clients_cache.flush_cache()
        self.context_window = self.context_window or self._get_model_info(litellm).get(
            "max_input_tokens"
        )
        return litellm

    def _get_model_info(self, litellm: Any) -> dict[str, Any]:
        """Read litellm's table directly, because its helpers contact a server for some names."""
        table = {} if self._config.is_self_hosted else litellm.model_cost
        return dict(table.get(self.name) or table.get(self._config.model_id) or {})

    async def _stream_chunks(self, prompt: Prompt, text_stream: VisibleTextStream) -> list[Any]:
        chunks = []
        # The timeout restarts at each chunk. Keep-alive comments would reset a socket's timeout.
        async with asyncio.timeout(self._idle_timeout) as timeout:
            stream = await self._litellm.acompletion(**self._build_request(prompt))
            async with contextlib.aclosing(stream):
                async for chunk in stream:
                    timeout.reschedule(asyncio.get_running_loop().time() + self._idle_timeout)
                    chunks.append(chunk)
                    if chunk.choices and (text := chunk.choices[0].delta.content):
                        text_stream.append_chunk(text)
                    if len(text_stream.raw_text) > MAX_RESPONSE_CHARACTERS:
                        raise ModelError(
                            f"The response from {self.name} exceeded {MAX_RESPONSE_CHARACTERS:,} "
                            "characters. Set max_tokens in planner_params or executor_params."
                        )
        # litellm synthesizes a finish reason for a stream that ends without one.
        if chunks and not (stream.received_finish_reason or stream.intermittent_finish_reason):
            raise TransientModelError(f"The reply of {self.name} was cut off. Try again.")
        return chunks

    def _build_request(self, prompt: Prompt) -> dict[str, Any]:
        config = self._config
        request: dict[str, Any] = {
            **config.params,
            "model": config.name,
            "messages": prompt.messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            "timeout": self._idle_timeout,
            "max_retries": 0,  # ModelCaller retries, and shows that to the user.
            "drop_params": True,
        }
        if config.api_base:
            request["api_base"] = config.api_base
        if self._api_key or (config.api_base and config.provider == "openai"):
            request["api_key"] = self._api_key or "none"  # The OpenAI client requires a value.
        elif config.explicit_key_name:
            raise MissingKey(f"{self.name} needs an API key. Set {config.key_name}.")
        if config.is_ollama:  # Only litellm's ollama_chat provider sends tools natively.
            request |= {"model": f"ollama_chat/{config.model_id}", "num_ctx": self.context_window}
        if config.provider == "anthropic":
            request["cache_control_injection_points"] = _CACHE_BREAKPOINTS
        if prompt.max_tokens:
            request["max_tokens"] = prompt.max_tokens
        if prompt.schema:
            schema = {"name": "reply", "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        if prompt.tools:
            request["tools"] = [{"type": "function", "function": vars(t)} for t in prompt.tools]
        return request

    def _compute_usage(self, prompt: Prompt, response: Any) -> Usage:
        usage = response.usage
        if not (usage.prompt_tokens or usage.completion_tokens):  # The budget needs an estimate.
            reply_json = response.choices[0].message.model_dump_json(exclude_none=True)
            usage.prompt_tokens = len(str([prompt.messages, prompt.tools])) // _CHARACTERS_PER_TOKEN
            usage.completion_tokens = len(reply_json) // _CHARACTERS_PER_TOKEN
        cost = 0.0 if self._config.is_local else None
        if cost is None and not self._config.is_ollama:
            with contextlib.suppress(Exception):  # litellm raises Exception for an unknown price.
                cost = self._litellm.completion_cost(response, model=self.name) or None
        return Usage(usage.prompt_tokens, usage.completion_tokens, cost)
