"""Calls a chat model with prompt truncation, budget accounting, retries and a fallback model."""

import asyncio
from dataclasses import dataclass, replace

from memento_tui import events
from memento_tui.agent.budget import Budget
from memento_tui.agent.context_window import (
    estimate_tokens,
    fit_to_context_window,
    get_max_prompt_tokens,
)
from memento_tui.agent.protocols import Caller, ChatModel, TextListener
from memento_tui.errors import ContextOverflow, ModelError, RequestRejected, TransientModelError
from memento_tui.records import Prompt, Reply

RETRY_DELAYS_SECONDS = (0.5, 2.0, 6.0)
MAX_RETRY_DELAY_SECONDS = 60.0


@dataclass(frozen=True)
class ModelCaller:
    model: ChatModel
    budget: Budget
    emit: events.Emit

    async def call_model(
        self, prompt: Prompt, on_draft: TextListener = events.ignore_event
    ) -> Reply:
        model, delays, reduced_limit = self.model, iter(RETRY_DELAYS_SECONDS), None
        while True:
            token_limit = reduced_limit or get_max_prompt_tokens(model.context_window or 0)
            request = fit_to_context_window(prompt, token_limit) if token_limit else prompt
            token_count = estimate_tokens(request)
            try:
                return await self._send_request(request, token_count, on_draft)
            except ContextOverflow as overflow:
                if reduced_limit and token_count > 1.2 * reduced_limit:  # It cannot shrink further.
                    raise
                model.context_window = overflow.context_window or model.context_window
                window_limit = get_max_prompt_tokens(model.context_window or 2 * token_count)
                reduced_limit = min(token_count * 2 // 3, window_limit)
            except RequestRejected:
                if not prompt.schema:
                    raise
                prompt = replace(prompt, schema=None)  # Not every server can enforce a schema.
            except TransientModelError as error:
                delay = next(delays, None)
                if delay is None or error.retry_after > MAX_RETRY_DELAY_SECONDS:
                    raise
                delay = max(delay, error.retry_after)
                self.emit(events.Notice(f"Retrying in {delay:g} s. {error}"))
                await asyncio.sleep(delay)

    async def _send_request(
        self, prompt: Prompt, token_count: int, on_draft: TextListener
    ) -> Reply:
        draft = ""

        def append_chunk(chunk: str) -> None:
            nonlocal draft
            draft += chunk
            on_draft(draft)

        with self.budget.reserve_tokens(token_count):
            reply = await self.model.complete_prompt(prompt, append_chunk)
        self.budget.add_usage(reply.usage)
        self.emit(events.UsageGrew(self.budget.total_usage))
        return reply


@dataclass
class FallbackCaller:
    """Uses `fallback` for the rest of the run once `primary` has failed."""

    primary: Caller
    fallback: Caller
    fallback_name: str
    emit: events.Emit
    _has_failed: bool = False

    async def call_model(
        self, prompt: Prompt, on_draft: TextListener = events.ignore_event
    ) -> Reply:
        if not self._has_failed:
            try:
                return await self.primary.call_model(prompt, on_draft)
            except ModelError as error:
                if not self._has_failed:  # A concurrent step can have reported it already.
                    self._has_failed = True
                    self.emit(events.Notice(f"Continuing with {self.fallback_name}. {error}"))
        return await self.fallback.call_model(prompt, on_draft)
