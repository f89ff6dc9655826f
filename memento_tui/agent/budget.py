"""The token, cost and time limits of a run, counted across its concurrent steps."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from memento_tui.agent.state import Limits
from memento_tui.errors import LimitReached
from memento_tui.records import Usage

Result = TypeVar("Result")

# The rest of each limit is reserved for writing the answer.
_RESEARCH_FRACTION = 0.8
_EXPECTED_REPLY_TOKENS = 300


class Budget:
    def __init__(self, limits: Limits, get_time: Callable[[], float], earlier_usage: Usage) -> None:
        """`earlier_usage`, of a resumed run, counts in `total_usage` but not against `limits`."""
        self.total_usage = earlier_usage
        self._limits = limits
        self._get_time = get_time
        self._start_time = get_time()
        self._available_fraction = _RESEARCH_FRACTION
        self._token_count = self._priced_token_count = self._reserved_token_count = 0
        self._cost = 0.0

    def restart_timer(self) -> None:
        self._start_time = self._get_time()

    def release_answer_reserve(self) -> None:
        self._available_fraction = 1

    def add_usage(self, usage: Usage) -> None:
        token_count = usage.input_tokens + usage.output_tokens
        self.total_usage += usage
        self._token_count += token_count
        if usage.cost:
            self._cost += usage.cost
            self._priced_token_count += token_count

    @contextmanager
    def reserve_tokens(self, prompt_token_count: int) -> Iterator[None]:
        """Raise LimitReached if this call and those in flight would exceed a limit."""
        expected_count = prompt_token_count + _EXPECTED_REPLY_TOKENS
        in_flight_count, limits = self._reserved_token_count + expected_count, self._limits
        token_price = self._cost / max(self._priced_token_count, 1)
        if self._token_count + in_flight_count > self._available_fraction * limits.tokens:
            raise LimitReached.for_setting("max_tokens", f"{limits.tokens:,} tokens")
        if self._cost + token_price * in_flight_count > self._available_fraction * limits.cost:
            raise LimitReached.for_setting("max_cost", f"${limits.cost:g}")
        self._reserved_token_count += expected_count
        try:
            yield
        finally:
            self._reserved_token_count -= expected_count

    async def run_with_deadline(self, coroutine: Coroutine[Any, Any, Result]) -> Result:
        """Cancel `coroutine` and raise LimitReached at the deadline. Paused time does not count."""
        task = asyncio.create_task(coroutine)
        deadline = self._start_time + self._available_fraction * self._limits.seconds
        try:
            while not task.done():
                if (remaining_seconds := deadline - self._get_time()) <= 0:
                    raise LimitReached.for_setting("max_seconds", f"{self._limits.seconds:,} s")
                await asyncio.wait([task], timeout=max(remaining_seconds, 0.05))
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
