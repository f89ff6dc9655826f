"""An in-memory LRU cache of searches and pages, shared by steps and follow-ups."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

TTL_SECONDS = 600
_MAX_ENTRIES = 64

Value = TypeVar("Value")


@dataclass
class _Entry:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    stored_at: float = -math.inf
    value: Any = None


@dataclass(frozen=True)
class WebCache:
    entries: dict[Hashable, _Entry] = field(default_factory=dict)
    not_before: float = -math.inf

    def expire_existing(self) -> "WebCache":
        """Return a view of this cache that treats entries stored before this call as expired."""
        return WebCache(self.entries, time.monotonic())

    async def get_or_compute(self, key: Hashable, compute: Callable[[], Awaitable[Value]]) -> Value:
        """Concurrent calls with one key share one computation."""
        entry = self.entries[key] = self.entries.pop(key, _Entry())
        if len(self.entries) > _MAX_ENTRIES:
            del self.entries[next(iter(self.entries))]
        async with entry.lock:
            if entry.stored_at < max(self.not_before, time.monotonic() - TTL_SECONDS):
                entry.value = await compute()
                entry.stored_at = time.monotonic()
        value: Value = entry.value
        return value
