"""Web search. Providers are tried in order, and the result reports each one's outcome."""

import functools
import json
import os
from collections.abc import Awaitable, Callable, Iterable
from typing import Any
from urllib.parse import quote

from memento_tui.choices import SearchProvider
from memento_tui.credentials import redact_secrets
from memento_tui.errors import ToolOutage, describe_cause
from memento_tui.records import Passage, ToolResult
from memento_tui.settings import Settings
from memento_tui.tools.search.service import Service, strip_markup, wrap_response_errors
from memento_tui.util.text import to_single_line
from memento_tui.worker import run_in_thread

MAX_RESULTS = 6
_MAX_QUERY_LENGTH = 400
_API_KEY_VARIABLES: dict[SearchProvider, str] = {
    "brave": "BRAVE_API_KEY",
    "tavily": "TAVILY_API_KEY",
}

BRAVE = Service(url="https://api.search.brave.com", max_requests=1, window_seconds=1)
TAVILY = Service(url="https://api.tavily.com", max_requests=100, window_seconds=60)
DDGS = Service(url="", max_requests=1, window_seconds=1)
WIKIPEDIA = Service(url="https://en.wikipedia.org", max_requests=10, window_seconds=60)
_WIKIPEDIA_MAX_REQUESTS_WITH_CONTACT = 200


async def search_web(query: str, settings: Settings) -> ToolResult:
    outcomes, has_valid_response = [], False
    for provider in select_providers(settings):
        try:
            with wrap_response_errors():
                passages = await _PROVIDERS[provider](query[:_MAX_QUERY_LENGTH], settings)
        except ToolOutage as outage:
            outcomes.append(f"{provider}: {outage}.")
            continue
        if passages:
            status = (
                " ".join([*outcomes, f"These results are from {provider}."]) if outcomes else ""
            )
            return ToolResult(status, tuple(passages[:MAX_RESULTS]))
        outcomes.append(f"{provider}: no results.")
        has_valid_response = provider != "wikipedia" or len(outcomes) == 1
    if not has_valid_response:
        raise ToolOutage(f"Web search failed. {' '.join(outcomes)}")
    return ToolResult(f"No results. Try other words. {' '.join(outcomes)}")


def select_providers(settings: Settings) -> list[SearchProvider]:
    """If searxng_url is set, queries go only there, unless search_providers overrides it."""
    if settings.search_providers:
        return list(settings.search_providers)
    if settings.searxng_url:
        return ["searxng"]
    providers_with_key = [
        name for name, variable in _API_KEY_VARIABLES.items() if os.environ.get(variable)
    ]
    return [*providers_with_key, "ddgs", "wikipedia"]


@functools.cache
def _get_searxng_service(url: str) -> Service:
    return Service(url=url.rstrip("/").removesuffix("/search"), max_requests=5, window_seconds=1)


async def _search_searxng(query: str, settings: Settings) -> list[Passage]:
    if not settings.searxng_url:
        raise ToolOutage("searxng_url is not set")
    try:
        body = await _get_searxng_service(settings.searxng_url).send_request(
            "/search", {"q": query, "format": "json"}
        )
    except ToolOutage as outage:
        if outage.status_code == 403:
            raise ToolOutage(
                f"JSON is refused ({describe_cause(outage)}). "
                "Add json to search.formats in settings.yml"
            ) from outage
        raise
    response = json.loads(body)
    if not response["results"] and response.get("unresponsive_engines"):
        raise ToolOutage("nothing found, and some of its engines did not respond")
    return _make_passages(
        (row.get("title"), row.get("url"), row.get("content")) for row in response["results"]
    )


async def _search_brave(query: str, settings: Settings) -> list[Passage]:
    headers = {"X-Subscription-Token": _require_api_key("brave"), "Accept": "application/json"}
    body = await BRAVE.send_request(
        "/res/v1/web/search", {"q": query, "count": MAX_RESULTS}, headers=headers
    )
    rows = json.loads(body).get("web", {}).get("results", [])
    return _make_passages((row["title"], row["url"], row.get("description")) for row in rows)


async def _search_tavily(query: str, settings: Settings) -> list[Passage]:
    headers = {"Authorization": f"Bearer {_require_api_key('tavily')}"}
    request = {"query": query, "max_results": MAX_RESULTS}
    rows = json.loads(await TAVILY.send_request("/search", {}, headers=headers, body=request))[
        "results"
    ]
    return _make_passages((row["title"], row["url"], row.get("content")) for row in rows)


async def _search_wikipedia(query: str, settings: Settings) -> list[Passage]:
    body = await WIKIPEDIA.send_request(
        "/w/api.php",
        {"action": "query", "list": "search", "srsearch": query[:300], "format": "json"},
        contact=settings.contact,
        max_requests=_WIKIPEDIA_MAX_REQUESTS_WITH_CONTACT if settings.contact else None,
    )
    return _make_passages(
        (
            row["title"],
            f"{WIKIPEDIA.url}/wiki/{quote(row['title'].replace(' ', '_'))}",
            row["snippet"],
        )
        for row in json.loads(body)["query"]["search"]
    )


async def _search_ddgs(query: str, settings: Settings) -> list[Passage]:
    async with DDGS.acquire_slot():
        rows = await run_in_thread(_query_ddgs, query)
    return _make_passages((row.get("title"), row.get("href"), row.get("body")) for row in rows)


def _query_ddgs(query: str) -> list[dict[str, Any]]:
    import ddgs
    from ddgs.engines import ENGINES
    from ddgs.exceptions import DDGSException

    # By default ddgs queries two encyclopedias first, which masks failures of the search engines.
    engines = ",".join(name for name in ENGINES["text"] if not name.endswith("pedia"))
    try:
        return ddgs.DDGS().text(query, max_results=MAX_RESULTS, backend=engines)
    except DDGSException as error:
        # ddgs reports the same error when it is offline, throttled or finds nothing.
        cause = redact_secrets(describe_cause(error))
        raise ToolOutage(f"offline, throttled or without a match ({cause})") from error


_PROVIDERS: dict[SearchProvider, Callable[[str, Settings], Awaitable[list[Passage]]]] = {
    "brave": _search_brave,
    "ddgs": _search_ddgs,
    "searxng": _search_searxng,
    "tavily": _search_tavily,
    "wikipedia": _search_wikipedia,
}


def _require_api_key(provider: SearchProvider) -> str:
    variable = _API_KEY_VARIABLES[provider]
    if not (key := os.environ.get(variable, "").strip()):
        raise ToolOutage(f"{variable} is not set")
    return key


def _make_passages(rows: Iterable[tuple[str | None, str | None, str | None]]) -> list[Passage]:
    return [
        Passage(strip_markup(title or url, 200), url, strip_markup(text or title, 700))
        for title, raw_url, text in rows
        if (url := to_single_line(raw_url or "")).startswith(("http://", "https://"))
    ]
