"""Serializes and cancels submitted questions."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memento_tui.assistant import RunHandle


class RunQueue:
    """Starts one run at a time, in FIFO order, and calls `on_change` when its state changes."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.active_handle: RunHandle | None = None
        self.queued_count = 0
        self._on_change = on_change
        self._lock = asyncio.Lock()
        self._cancel_generation = 0

    @contextlib.asynccontextmanager
    async def enqueue_run(
        self, start_run: Callable[[], RunHandle]
    ) -> AsyncIterator[RunHandle | None]:
        """Wait for the earlier runs, then yield `start_run()`, which is active inside the block.

        Yield None, without calling `start_run`, if `cancel_all` was called during the wait.
        """
        generation = self._cancel_generation
        self.queued_count += 1
        try:
            if self._lock.locked():
                self._on_change()
            await self._lock.acquire()
        finally:
            self.queued_count -= 1
        try:
            if generation == self._cancel_generation:
                self.active_handle = start_run()
                self._on_change()
            yield self.active_handle
        finally:
            self.active_handle = None
            self._lock.release()
            self._on_change()

    def cancel_all(self) -> None:
        """Cancel the active run and every queued one."""
        self._cancel_generation += 1
        if self.active_handle:
            self.active_handle.cancel()
