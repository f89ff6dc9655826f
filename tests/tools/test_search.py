import asyncio
import json
from dataclasses import replace

import pytest

from memento_tui.tools.search import scholar_providers, web

ARXIV_RESPONSE = """<feed xmlns="http://www.w3.org/2005/Atom"
 xmlns:arxiv="http://arxiv.org/schemas/atom">
<entry><id>http://arxiv.org/abs/2101.00001v2</id><title>Tides on
 ice</title><summary>We model tides.</summary><published>2021-01-01T00:00:00Z</published>
<author><name>First Author</name></author><arxiv:comment>Withdrawn for an error</arxiv:comment>
</entry></feed>"""
PUBMED_RESPONSE = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
<Journal>
<JournalIssue><PubDate><MedlineDate>1998 Jan-Feb</MedlineDate></PubDate></JournalIssue>
<Title>Sea Letters</Title></Journal><ArticleTitle>Tides and <i>sleep</i></ArticleTitle>
<AuthorList><Author><CollectiveName>Sleep Group</CollectiveName></Author></AuthorList></Article>
<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><RefSource>Sea Lett. 2010
</RefSource></CommentsCorrections></CommentsCorrectionsList></MedlineCitation><PubmedData>
<ArticleIdList><ArticleId IdType="doi">10.5555/sleep</ArticleId></ArticleIdList></PubmedData>
</PubmedArticle></PubmedArticleSet>"""
OPENALEX_WORK = {
    "id": "https://openalex.org/W1",
    "doi": "https://doi.org/10.5555/moon",
    "title": "Moon and tides",
    "publication_year": 2015,
    "authorships": [{"author": {"display_name": "Second Author"}}],
    "primary_location": None,
    "is_retracted": False,
    "abstract_inverted_index": {"pulls.": [2], "The": [0], "Moon": [1]},
}
CROSSREF_WORK = {
    "DOI": "10.5555/MOON",
    "title": ["Moon and tides"],
    "issued": {"date-parts": [[2015, 3]]},
    "container-title": ["Sea Letters"],
    "updated-by": [{"type": "retraction", "DOI": "10.5555/notice"}],
}
WIKIPEDIA_RESPONSE = {
    "query": {"search": [{"title": "Spring tide", "snippet": "<span>Tides</span> &amp; more"}]}
}


@pytest.fixture(autouse=True)
def services(site, monkeypatch):
    """Reset each service and point it at the loopback site. Stub ddgs to return no response."""
    from ddgs.engines import ENGINES

    for module in (web, scholar_providers):
        for name, service in list(vars(module).items()):
            if isinstance(service, web.Service):
                loopback_service = replace(service, url=f"{site.url}/{name.lower()}")
                monkeypatch.setattr(module, name, loopback_service)
    engine = ENGINES["text"]["duckduckgo"]
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": engine})
    monkeypatch.setattr(engine, "request", lambda *_, **__: None)
    return engine


async def test_searxng_is_only_provider_when_configured(tool, site):
    results = [
        {"url": "https://example.org/a", "title": "A", "content": "First"},
        {"url": "javascript:alert(1)", "title": "B", "content": "Second"},
    ]
    site.add_page("/search", json.dumps({"results": results}))
    output = await tool("web_search", query="a & b")
    site.add_page("/search", status=403)

    assert output == "[1] A (https://example.org/a)\nFirst"
    assert "search.formats" in await tool("web_search", query="tides")
    assert site.requested_paths == ["/search?q=a+%26+b&format=json", "/search?q=tides&format=json"]


async def test_ddgs_needs_no_key(tool, services, monkeypatch):
    page = '<div class="body"><h2>Tide</h2><a href="https://example.org/t">Rises.</a></div>'
    monkeypatch.setattr(services, "request", lambda *_, **__: page)
    monkeypatch.delenv("MEMENTO_SEARXNG_URL")

    assert await tool("web_search", query="tides") == "[1] Tide (https://example.org/t)\nRises."


@pytest.mark.slow
async def test_failed_providers_fall_back_and_are_reported(tool, site, monkeypatch):
    monkeypatch.delenv("MEMENTO_SEARXNG_URL")
    monkeypatch.setenv("BRAVE_API_KEY", "brave-secret")
    monkeypatch.setenv("TAVILY_API_KEY", "tavily-secret")
    site.add_page("/brave/res/v1/web/search", status=429, retry_after="120")
    site.add_page("/tavily/search", "<html>")
    site.add_page("/wikipedia/w/api.php", json.dumps(WIKIPEDIA_RESPONSE))

    output = await tool("web_search", query="tides")
    site.add_page("/wikipedia/w/api.php", status=500)
    failure_output = await tool("web_search", query="tides")

    for expected in (
        "brave: HTTP 429",
        "tavily: its reply was not in the expected form (JSONDecodeError",
        "ddgs: offline",
        "Spring_tide)\nTides & more",
    ):
        assert expected in output
    assert failure_output.startswith("Error: Web search failed. brave: at its rate limit")
    assert sum("brave" in path for path in site.requested_paths) == 1


@pytest.mark.parametrize(
    ("name", "path", "header", "make_response"),
    [
        (
            "brave",
            "/res/v1/web/search",
            "X-Subscription-Token",
            lambda r: {"web": {"results": [r]}},
        ),
        ("tavily", "/search", "Authorization", lambda row: {"results": [row]}),
    ],
)
async def test_api_key_selects_provider(tool, site, monkeypatch, name, path, header, make_response):
    monkeypatch.delenv("MEMENTO_SEARXNG_URL")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "a-secret")
    row = {
        "title": "T",
        "url": "https://example.org/t",
        "description": "Rises.",
        "content": "Rises.",
    }
    site.add_page(f"/{name}{path}", json.dumps(make_response(row)))

    assert await tool("web_search", query="tides") == "[1] T (https://example.org/t)\nRises."
    ((_, headers, body),) = site.received
    assert headers[header].endswith("a-secret")
    assert "tides" in site.requested_paths[0] + body.decode()


async def test_papers_include_authors_year_doi_and_retraction(tool, site):
    site.add_page("/arxiv/api/query", ARXIV_RESPONSE)
    site.add_page("/openalex/works", json.dumps({"results": [OPENALEX_WORK]}))
    site.add_page("/crossref/works", json.dumps({"message": {"items": [CROSSREF_WORK]}}))
    site.add_page("/pubmed/entrez/eutils/esearch.fcgi", '{"esearchresult": {"idlist": ["7"]}}')
    site.add_page("/pubmed/entrez/eutils/efetch.fcgi", PUBMED_RESPONSE)

    moon, sleep, ice = (await tool("scholar_search", query="tides")).split("\n\n")

    assert moon.splitlines() == [
        "[1] Moon and tides (https://doi.org/10.5555/moon)",
        "NOTICE: Retracted, see doi:10.5555/notice.",
        "Second Author; 2015; Sea Letters; doi:10.5555/moon",
        "The Moon pulls.",
    ]
    assert (
        "Retracted, see Sea Lett. 2010.\nSleep Group; 1998; Sea Letters; doi:10.5555/sleep" in sleep
    )
    assert "Tides on ice (https://arxiv.org/abs/2101.00001)\nNOTICE: Withdrawn" in ice


@pytest.mark.slow
async def test_concurrent_searches_respect_rate_limit(tool, site):
    site.add_page("/crossref/works", json.dumps({"message": {"items": [CROSSREF_WORK]}}))

    await asyncio.gather(*(tool("scholar_search", query=q, source="crossref") for q in "abc"))

    request_times = list(scholar_providers.CROSSREF._request_times)
    assert len(site.requested_paths) == 3
    assert min(request_times[1] - request_times[0], request_times[2] - request_times[1]) >= 1


async def test_rate_limit_headers_block_further_requests(tool, site):
    site.add_page(
        "/openalex/works", '{"results": []}', x_ratelimit_remaining="0", x_ratelimit_reset="900"
    )

    await tool("scholar_search", query="a", source="openalex")

    assert "at its rate limit" in await tool("scholar_search", query="b", source="openalex")
    assert len(site.requested_paths) == 1
