"""API clients for arXiv, Crossref, OpenAlex and PubMed."""

import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from memento_tui.records import Paper
from memento_tui.tools.search.service import Service, strip_markup
from memento_tui.util.tokenization import extract_content_words

MAX_RESULTS = 5

ARXIV = Service(
    url="https://export.arxiv.org", max_requests=1, window_seconds=3, single_connection=True
)
CROSSREF = Service(
    url="https://api.crossref.org", max_requests=1, window_seconds=1, single_connection=True
)
OPENALEX = Service(url="https://api.openalex.org", max_requests=10, window_seconds=1)
PUBMED = Service(url="https://eutils.ncbi.nlm.nih.gov", max_requests=3, window_seconds=1)

_ATOM_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}
_CROSSREF_NOTICES = {
    "retraction": "Retracted",
    "partial_retraction": "Partly retracted",
    "withdrawal": "Withdrawn",
    "removal": "Removed",
    "expression_of_concern": "Expression of concern",
}
_PUBMED_NOTICES = {"RetractionIn": "Retracted", "ExpressionOfConcernIn": "Expression of concern"}


@dataclass(frozen=True)
class Work:
    title: str
    url: str
    abstract: str
    paper: Paper


async def search_arxiv(query: str, contact: str) -> list[Work]:
    terms = " AND ".join(f"all:{word}" for word in extract_content_words(query)[:8])
    body = await ARXIV.send_request(
        "/api/query", {"search_query": terms, "max_results": MAX_RESULTS}, contact=contact
    )
    works = []
    for entry in ElementTree.fromstring(body).iterfind("entry", _ATOM_NAMESPACES):
        fields = {
            tag: entry.findtext(tag, "", _ATOM_NAMESPACES)
            for tag in ("id", "title", "summary", "published")
        }
        arxiv_id = re.sub(r"v\d+$", "", fields["id"].split("/abs/")[1])
        comment = entry.findtext("arxiv:comment", "", _ATOM_NAMESPACES)
        paper = _make_paper(
            (name.text for name in entry.iterfind("author/name", _ATOM_NAMESPACES)),
            fields["published"],
            entry.findtext("arxiv:doi", f"10.48550/arXiv.{arxiv_id}", _ATOM_NAMESPACES),
            "arXiv",
            f"Withdrawn: {comment}" if re.search(r"\bwithdrawn\b", comment, re.I) else "",
        )
        works.append(
            Work(fields["title"], f"https://arxiv.org/abs/{arxiv_id}", fields["summary"], paper)
        )
    return works


async def search_openalex(query: str, contact: str) -> list[Work]:
    fields = "id,doi,title,publication_year,authorships,primary_location,is_retracted"
    parameters = {
        "search": re.sub(r"[^\w\s-]", " ", query),
        "per_page": MAX_RESULTS,
        "select": f"{fields},abstract_inverted_index",
        "api_key": os.environ.get("OPENALEX_API_KEY"),
    }
    works = []
    for row in json.loads(await OPENALEX.send_request("/works", parameters, contact=contact))[
        "results"
    ]:
        inverted_index = row.get("abstract_inverted_index") or {}
        positioned_words = sorted(
            (position, word) for word, positions in inverted_index.items() for position in positions
        )
        paper = _make_paper(
            (authorship["author"].get("display_name") for authorship in row["authorships"]),
            row.get("publication_year"),
            row.get("doi"),
            ((row.get("primary_location") or {}).get("source") or {}).get("display_name"),
            "Retracted" if row.get("is_retracted") else "",
        )
        works.append(
            Work(row["title"] or "", row["id"], " ".join(w for _, w in positioned_words), paper)
        )
    return works


async def search_crossref(query: str, contact: str) -> list[Work]:
    parameters = {
        "query.bibliographic": query,
        "rows": MAX_RESULTS,
        "mailto": "@" in contact and contact,
    }
    body = await CROSSREF.send_request("/works", parameters, contact=contact)
    return [_parse_crossref_work(row) for row in json.loads(body)["message"]["items"]]


def _parse_crossref_work(row: dict[str, Any]) -> Work:
    notices = (
        f"{_CROSSREF_NOTICES[update['type']]}, see doi:{update.get('DOI')}"
        for update in row.get("updated-by", [])
        if update.get("type") in _CROSSREF_NOTICES
    )
    paper = _make_paper(
        (
            author.get("name") or f"{author.get('given', '')} {author.get('family', '')}"
            for author in row.get("author", [])
        ),
        row.get("issued", {}).get("date-parts", [[None]])[0][0],
        row["DOI"],
        next(iter(row.get("container-title", [])), ""),
        "; ".join(dict.fromkeys(notices)),
    )
    abstract = re.sub(r"</jats:(?:p|title)>", " ", row.get("abstract", ""))
    return Work(next(iter(row.get("title", [])), ""), "", abstract, paper)


async def search_pubmed(query: str, contact: str) -> list[Work]:
    common_parameters = {"db": "pubmed", "tool": "memento", "email": "@" in contact and contact}
    parameters = {"term": query, "retmax": MAX_RESULTS, "sort": "relevance", "retmode": "json"}
    search_body = await PUBMED.send_request(
        "/entrez/eutils/esearch.fcgi", common_parameters | parameters
    )
    if not (ids := json.loads(search_body)["esearchresult"]["idlist"]):
        return []
    parameters = {"id": ",".join(ids), "retmode": "xml"}
    body = await PUBMED.send_request("/entrez/eutils/efetch.fcgi", common_parameters | parameters)
    return [
        _parse_pubmed_work(article)
        for article in ElementTree.fromstring(body).iter("PubmedArticle")
    ]


def _parse_pubmed_work(article: ElementTree.Element) -> Work:
    def find_texts(path: str) -> list[str]:
        return ["".join(element.itertext()) for element in article.iterfind(path)]

    notices = [
        f"{label}, see {source}"
        for kind, label in _PUBMED_NOTICES.items()
        for source in find_texts(f".//CommentsCorrections[@RefType='{kind}']/RefSource")
    ]
    is_retracted = "Retracted Publication" in find_texts(".//PublicationType")
    paper = _make_paper(
        (
            author.findtext("CollectiveName")
            or f"{author.findtext('ForeName', '')} {author.findtext('LastName', '')}"
            for author in article.iterfind(".//AuthorList/Author")
        ),
        "".join(find_texts(".//PubDate/Year") or find_texts(".//PubDate/MedlineDate")),
        article.findtext("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"),
        article.findtext(".//Journal/Title"),
        "; ".join(notices) or ("Retracted" if is_retracted else ""),
    )
    url = f"https://pubmed.ncbi.nlm.nih.gov/{article.findtext('MedlineCitation/PMID')}/"
    return Work(
        "".join(find_texts(".//ArticleTitle")), url, " ".join(find_texts(".//AbstractText")), paper
    )


def _make_paper(
    authors: Iterable[str | None], date: object, doi: str | None, venue: str | None, notice: str
) -> Paper:
    return Paper(
        authors=tuple(filter(None, (strip_markup(name, 100) for name in authors)))[:50],
        year=str(date or "")[:4],
        doi=(doi or "").strip().removeprefix("https://doi.org/").lower(),
        venue=strip_markup(venue, 200),
        notice=strip_markup(notice, 300),
    )


PROVIDERS: dict[str, Callable[[str, str], Awaitable[list[Work]]]] = {
    "openalex": search_openalex,
    "pubmed": search_pubmed,
    "arxiv": search_arxiv,
    "crossref": search_crossref,
}
