"""A search service's endpoint, rate limiter and HTTP error mapping."""

import asyncio
import contextlib
import html
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from memento_tui.credentials import redact_secrets
from memento_tui.errors import ToolFailure, ToolOutage, describe_cause
from memento_tui.tools import http
from memento_tui.util.text import to_single_line

# A search skips a service whose rate limit requires a longer wait than this.
MAX_RATE_LIMIT_WAIT_SECONDS = 15.0
_DEFAULT_RETRY_AFTER_SECONDS = 60.0


@dataclass(kw_only=True)
class Service:
    """One instance exists per service and process, so concurrent runs share its rate limit."""

    url: str
    max_requests: int
    window_seconds: float
    single_connection: bool = False
    _request_times: deque[float] = field(default_factory=lambda: deque(maxlen=256))
    _blocked_until: float = 0.0
    _is_busy: bool = False

    @contextlib.asynccontextmanager
    async def acquire_slot(self, max_requests: int | None = None) -> AsyncIterator[None]:
        """Wait until a request is within the sliding window limit. `max_requests` overrides it."""
        deadline, request_limit = (
            time.monotonic() + MAX_RATE_LIMIT_WAIT_SECONDS,
            max_requests or self.max_requests,
        )
        while True:
            now = time.monotonic()
            window_end = (
                self._request_times[-request_limit] + self.window_seconds
                if len(self._request_times) >= request_limit
                else now
            )
            available_at = max(
                window_end, self._blocked_until, now + 0.05 if self._is_busy else now
            )
            if available_at <= now:
                break
            if available_at > deadline:
                raise ToolOutage(f"at its rate limit for {available_at - now:.0f} s more")
            await asyncio.sleep(available_at - now)
        self._request_times.append(now)
        self._is_busy = self.single_connection
        try:
            yield
        finally:
            self._is_busy = False

    async def send_request(
        self,
        path: str,
        query: Mapping[str, object],
        *,
        contact: str = "",
        max_requests: int | None = None,
        headers: Mapping[str, str] = {},
        body: Any = None,
    ) -> bytes:
        query_string = urlencode({name: value for name, value in query.items() if value})
        user_agent = f"Memento research agent{f' ({contact})' if contact else ''}"
        async with self.acquire_slot(max_requests):
            try:
                url = f"{self.url}{path}{query_string and '?'}{query_string}"
                response = await http.call_api(url, {"User-Agent": user_agent, **headers}, body)
            except ToolFailure as error:  # The query string in its message may contain a key.
                raise ToolOutage(
                    redact_secrets(str(error).replace(url, self.url)).rstrip(".")
                ) from None
        response_headers = response.headers
        if response.status == 429 or response_headers.get("X-RateLimit-Remaining") == "0":
            retry_after = (
                response_headers.get("Retry-After")
                or response_headers.get("X-RateLimit-Reset")
                or ""
            )
            self._blocked_until = time.monotonic() + _parse_retry_after(retry_after)
        if response.status != 200:
            status_hints = {401: ", so check its key", 403: ", refused", 429: ", too many requests"}
            raise ToolOutage(
                f"HTTP {response.status}{status_hints.get(response.status, '')}", response.status
            )
        return response.body


@contextlib.contextmanager
def wrap_response_errors() -> Iterator[None]:
    """Convert the errors from parsing a malformed response to ToolOutage."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError) as error:
        cause = to_single_line(redact_secrets(describe_cause(error)))
        raise ToolOutage(f"its reply was not in the expected form ({cause})") from error


def strip_markup(markup: str | None, limit: int) -> str:
    """Remove the tags that services use for highlights and italics, and truncate to `limit`."""
    return to_single_line(html.unescape(re.sub(r"</?[a-z][^<>]*>", "", markup or "")), limit)


def _parse_retry_after(header: str) -> float:
    first_value = header.partition(",")[0].strip()
    return (
        min(float(first_value), 86_400) if first_value.isdecimal() else _DEFAULT_RETRY_AFTER_SECONDS
    )
