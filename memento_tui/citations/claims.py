"""Extracts an answer's claims, verifies them, and marks each with citations or as unverified."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from memento_tui.citations import markers
from memento_tui.citations.lexical.terms import extract_terms
from memento_tui.citations.verifier import ClaimVerifier, UnverifiedClaim, Verdict
from memento_tui.records import Claim, Passage, Source
from memento_tui.util.sentences import Span, find_sentence_spans

# Code, headings and table headers are skipped. Each table row and prose sentence is a candidate.
_BLOCK = re.compile(
    r"""^[ \t]*(?:```|~~~)(?s:.*?)(?:^[ \t]*(?:```|~~~)|\Z)
    | ^[ \t]*\#.* | ^\*\*[^*\d\n]+\*\*:?$(?=\n+\S) | ^.*\n[ \t|:]*-{3,}[-\ |:]*$
    | ^[ \t]*\|(?P<row>.*?)[\ |]*$
    | ^[ \t>]*(?:(?:[-*+]|\d+[.)])\ )?(?P<prose>\S.*(?:\n[ \t]*[a-z].*)*)""",
    re.MULTILINE | re.VERBOSE,
)
_NON_FACTUAL = re.compile(
    r"[?:？：][*_]*$|^\W*(?:yes|no)\W*$"
    r"|\b(?:I|we) (?:could|can|did|do|was|were|am)(?: not|n[o'’]t|['’]t| unable to)"
    r" (?:able to )?(?:find|verify|confirm|determine|know|locate|read|access|answer)"
    r"|\b(?:I|we) found no|\b(?:nothing was|could not be) found|^let me know",
    re.IGNORECASE,
)
_FINAL_PUNCTUATION = re.compile(r"[.!。！]*\Z")


@dataclass(frozen=True)
class VerifiedAnswer:
    text: str
    sources: tuple[Source, ...]
    claims: tuple[Claim, ...]


async def verify_answer(
    verifier: ClaimVerifier, question: str, answer: str, evidence: Mapping[int, Passage]
) -> VerifiedAnswer:
    """Verify all claims of `answer` in one call. `evidence` is keyed by citation number."""
    answer = markers.strip_unknown_markers(answer, evidence)
    claims = _extract_claims(answer, evidence)
    verdicts = await verifier.verify_claims(question, list(claims.values()), evidence)
    return _apply_verdicts(answer, claims, verdicts, evidence)


def _extract_claims(answer: str, evidence: Mapping[int, Passage]) -> dict[Span, UnverifiedClaim]:
    claims = {}
    for start, end in _find_candidate_spans(answer):
        sentence = markers.strip_markers(answer[start:end], evidence).strip()
        if not _NON_FACTUAL.search(sentence) and extract_terms(sentence):
            cited_numbers = markers.find_cited_numbers(answer[start:end], evidence)
            claims[start, end] = UnverifiedClaim(sentence, tuple(cited_numbers))
    return claims


def _find_candidate_spans(answer: str) -> Iterator[Span]:
    for block in _BLOCK.finditer(answer):
        if block["row"]:
            yield block.span("row")
        elif block["prose"]:
            yield from find_sentence_spans(answer, *block.span("prose"))


def _apply_verdicts(
    answer: str,
    claims: Mapping[Span, UnverifiedClaim],
    verdicts: Sequence[Verdict],
    evidence: Mapping[int, Passage],
) -> VerifiedAnswer:
    results = list(zip(claims.values(), verdicts, strict=True))
    new_markers = [_format_new_markers(*result, bool(evidence)) for result in results]
    text = _insert_markers(answer, zip(claims, new_markers, strict=True))
    quote_spans = _merge_quote_spans(results)
    source_numbers = sorted({*markers.find_cited_numbers(text, evidence), *quote_spans})
    sources = tuple(_make_source(evidence[n], quote_spans.get(n)) for n in source_numbers)
    return VerifiedAnswer(text, sources, tuple(_make_claim(*result) for result in results))


def _format_new_markers(claim: UnverifiedClaim, verdict: Verdict, has_evidence: bool) -> str:
    if verdict.problem:
        # Without evidence, the whole answer is labeled unverified instead of each claim.
        return markers.UNVERIFIED if has_evidence else ""
    return "".join(f"[{p.n}]" for p in verdict.quotes if p.n not in claim.cited_numbers)


def _insert_markers(answer: str, markers_by_span: Iterable[tuple[Span, str]]) -> str:
    """Insert each span's markers before its final punctuation. The spans must be in order."""
    segments, offset = [], 0
    for span, new_markers in markers_by_span:
        if new_markers and (punctuation := _FINAL_PUNCTUATION.search(answer, *span)):
            segments += [answer[offset : punctuation.start()], f" {new_markers}"]
            offset = punctuation.start()
    return "".join([*segments, answer[offset:]])


def _merge_quote_spans(results: Iterable[tuple[UnverifiedClaim, Verdict]]) -> dict[int, Span]:
    """Map each citation number to the smallest span that contains all quotes of its passage."""
    quote_spans: dict[int, Span] = {}
    for claim, verdict in results:
        lists_all_quotes = not verdict.problem or (verdict.is_near_miss and not claim.cited_numbers)
        for passage, span in verdict.quotes.items():
            if lists_all_quotes or passage.n in claim.cited_numbers:
                start, end = quote_spans.get(passage.n, span)
                quote_spans[passage.n] = (min(start, span[0]), max(end, span[1]))
    return quote_spans


def _make_claim(claim: UnverifiedClaim, verdict: Verdict) -> Claim:
    if verdict.problem:
        # An uncited near miss names its passages, so that the user can compare them with the claim.
        nearest = "".join(f"[{passage.n}]" for passage in verdict.quotes)
        hint = f" (nearest: {nearest})" if verdict.is_near_miss and not claim.cited_numbers else ""
        return Claim(claim.text, "unverified", claim.cited_numbers, verdict.problem + hint)
    is_computed = any(passage.code for passage in verdict.quotes)
    source_numbers = tuple(dict.fromkeys([*claim.cited_numbers, *(p.n for p in verdict.quotes)]))
    return Claim(claim.text, "computed" if is_computed else "matched", source_numbers)


def _make_source(passage: Passage, span: Span | None) -> Source:
    quote = passage.text[slice(*span)] if span else passage.text
    return Source(
        passage.n, passage.title, passage.location, quote, passage.text, passage.code, passage.paper
    )
