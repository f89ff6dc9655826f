"""A monotonic clock that pauses while the user is being prompted."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

Request = TypeVar("Request")
Response = TypeVar("Response")


class PausableClock:
    def __init__(self) -> None:
        self._pause_count = 0
        self._pause_start_time = 0.0
        self._paused_seconds = 0.0

    def get_time(self) -> float:
        return (
            self._pause_start_time if self._pause_count else time.monotonic()
        ) - self._paused_seconds

    def pause_during(
        self, prompt_user: Callable[[Request], Awaitable[Response]]
    ) -> Callable[[Request], Awaitable[Response]]:
        """Wrap `prompt_user`, so that the clock is paused while any call of it is pending."""

        async def prompt_while_paused(request: Request) -> Response:
            if not self._pause_count:
                self._pause_start_time = time.monotonic()
            self._pause_count += 1
            try:
                return await prompt_user(request)
            finally:
                self._pause_count -= 1
                if not self._pause_count:
                    self._paused_seconds += time.monotonic() - self._pause_start_time

        return prompt_while_paused
