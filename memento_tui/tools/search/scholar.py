"""Scholarly search: queries the providers concurrently, and merges their records of each paper."""

import asyncio
from dataclasses import replace
from itertools import chain, zip_longest

from memento_tui.errors import ToolFailure, ToolOutage
from memento_tui.records import Paper, Passage, ToolResult
from memento_tui.settings import Settings
from memento_tui.tools.search.scholar_providers import PROVIDERS, Work
from memento_tui.tools.search.service import strip_markup, wrap_response_errors
from memento_tui.util.text import to_single_line
from memento_tui.util.tokenization import normalize_words

MAX_RESULTS = 8
_MAX_LISTED_AUTHORS = 4


async def search_papers(query: str, source: str, settings: Settings) -> ToolResult:
    provider_names = [source.strip().lower()] if source.strip() else list(PROVIDERS)
    if provider_names[0] not in PROVIDERS:
        raise ToolFailure(f"There is no source {source!r}. Use one of: {', '.join(PROVIDERS)}.")
    outages: list[str] = []

    async def query_provider(name: str) -> list[Work]:
        try:
            with wrap_response_errors():
                return await PROVIDERS[name](query[:400], settings.contact)
        except ToolOutage as outage:
            outages.append(f"{name}: {outage}.")
            return []

    result_lists = await asyncio.gather(*map(query_provider, provider_names))
    status = " ".join(sorted(outages))
    if len(outages) == len(provider_names):
        raise ToolOutage(f"Scholarly search failed. {status}")
    works_by_key: dict[str, Work] = {}
    for work in filter(None, chain.from_iterable(zip_longest(*result_lists))):
        if work.title and (work.url or work.paper.doi):
            key = work.paper.doi or normalize_words(work.title)
            works_by_key[key] = _merge_works(works_by_key.get(key, work), work)
    empty_notice = "" if works_by_key else "No papers found. Try fewer words."
    passages = tuple(map(_make_passage, list(works_by_key.values())[:MAX_RESULTS]))
    return ToolResult(f"{empty_notice} {status}".strip(), passages)


def _merge_works(first: Work, other: Work) -> Work:
    """Fill the empty fields of `first` from `other`, and keep the longer retraction notice."""
    fields = {
        name: value or getattr(other.paper, name) for name, value in vars(first.paper).items()
    }
    notice = max(first.paper.notice, other.paper.notice, key=len)
    paper = replace(Paper(**fields), notice=notice)
    return replace(first, abstract=first.abstract or other.abstract, paper=paper)


def _make_passage(work: Work) -> Passage:
    paper = work.paper
    authors = ", ".join(paper.authors[:_MAX_LISTED_AUTHORS])
    authors += " et al." if paper.authors[_MAX_LISTED_AUTHORS:] else ""
    metadata = "; ".join(
        filter(None, [authors, paper.year, paper.venue, paper.doi and f"doi:{paper.doi}"])
    )
    lines = [
        paper.notice and f"NOTICE: {paper.notice}.",
        metadata,
        strip_markup(work.abstract, 900),
    ]
    is_on_arxiv = paper.venue == "arXiv" and work.url
    url = work.url if is_on_arxiv or not paper.doi else f"https://doi.org/{paper.doi}"
    text = "\n".join(filter(None, lines))
    return Passage(strip_markup(work.title, 300), to_single_line(url), text, paper=paper)
