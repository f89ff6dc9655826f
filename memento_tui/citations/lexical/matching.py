"""Decides whether passages support a sentence.

The comparison is lexical, not semantic: words, names, numbers, negations and antonyms.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from memento_tui.citations.lexical import contradictions, lexicon
from memento_tui.citations.lexical.terms import Term, extract_terms, is_same_number
from memento_tui.citations.verifier import Verdict
from memento_tui.records import Passage
from memento_tui.util.sentences import Span, find_passage_sentence_spans

# The weighted fraction of a claim's terms that the quoted sentences must contain.
_MIN_COVERAGE = 0.4
_MAX_QUOTE_COUNT = 5
_DEMONYM_SUFFIX = re.compile(r"(?<=\w{4})(?:(?:i|e)?ans?|ish|ese|ic|ium|i?as?|[eiyo])$")


@dataclass(frozen=True)
class _Quote:
    passage: Passage
    span: Span
    terms: list[Term]
    keys: frozenset[str]


def match_sentence(sentence: str, passages: Sequence[Passage], question: str = "") -> Verdict:
    claim = extract_terms(sentence)
    if code_output := _find_code_output(claim, passages, question):
        return Verdict({code_output: (0, len(code_output.text))})
    quotes = _select_quotes(
        claim, [quote for passage in passages for quote in _split_quotes(passage)]
    )
    spans: dict[Passage, Span] = {}
    for quote in quotes:
        start, end = spans.get(quote.passage, quote.span)
        spans[quote.passage] = (min(start, quote.span[0]), max(end, quote.span[1]))
    labels = [_extract_label_terms(passage) for passage in spans]
    context_sentences = [
        *labels,
        *(quote.terms for passage in spans for quote in _split_quotes(passage)),
    ]
    quoted_sentences = [quote.terms for quote in quotes]
    if problem := _check_coverage(claim, [*quoted_sentences, *labels]):
        return Verdict(spans, problem)
    problem = (
        _check_missing_terms(claim, context_sentences)
        or contradictions.check_substitutions(claim, context_sentences)
        or contradictions.check_negations(claim, quoted_sentences)
        or contradictions.check_antonyms(claim, context_sentences)
    )
    return Verdict(spans, problem, is_near_miss=True)


def find_closest_passages(sentence: str, passages: Sequence[Passage], count: int) -> list[Passage]:
    """Return the `count` passages with the highest term overlap with `sentence`, best first."""
    weights = _compute_term_weights(extract_terms(sentence))

    def score_passage(passage: Passage) -> float:
        label_keys = {term.key for term in _extract_label_terms(passage)}
        overlaps = [weights.keys() & (quote.keys | label_keys) for quote in _split_quotes(passage)]
        best_overlap, total_overlap = max(overlaps, key=len, default=set()), set().union(*overlaps)
        return sum(weights[key] for key in (*best_overlap, *total_overlap))

    return sorted(passages, key=score_passage, reverse=True)[:count]


def _split_quotes(passage: Passage) -> list[_Quote]:
    return [_Quote(passage, *sentence) for sentence in _parse_sentences(passage.text)]


# Keyed by text: equal passages have different citation numbers in different threads.
@functools.lru_cache(maxsize=2_048)
def _parse_sentences(text: str) -> list[tuple[Span, list[Term], frozenset[str]]]:
    parsed = (
        (span, extract_terms(text[slice(*span)])) for span in find_passage_sentence_spans(text)
    )
    return [(span, terms, frozenset(term.key for term in terms)) for span, terms in parsed]


@functools.lru_cache(maxsize=2_048)
def _extract_label_terms(passage: Passage) -> list[Term]:
    """Parse the title and location, which often name the subject that the text calls "it"."""
    path = re.sub(r"[_/]|(?<=[a-z])(?=\d+\.\d)", " ", passage.location)
    return extract_terms(f"{passage.title} {path}")


def _compute_term_weights(claim: Sequence[Term]) -> dict[str, float]:
    return {t.key: 1 if t.kind == "word" else 1.5 for t in claim if t.kind != "not"}


def _select_quotes(claim: Sequence[Term], quotes: Sequence[_Quote]) -> list[_Quote]:
    """Greedily select the quotes that together cover most of the claim's term weight."""
    weights = _compute_term_weights(claim)
    uncovered_keys, selected = set(weights), list[_Quote]()
    has_negation = any(term.kind == "not" for term in claim)

    def score_quote(quote: _Quote) -> tuple[float, ...]:
        gain = sum(weights[key] for key in uncovered_keys & quote.keys)
        return gain, len(weights.keys() & quote.keys), ("not" in quote.keys) == has_negation

    while quotes and len(selected) < _MAX_QUOTE_COUNT:
        best = max(quotes, key=score_quote)
        # A single name or number from another passage is not sufficient evidence.
        is_new_passage = all(quote.passage != best.passage for quote in selected)
        if score_quote(best)[0] <= ((1.5 if is_new_passage else 1) if selected else 0):
            break
        selected.append(best)
        uncovered_keys -= best.keys
    return selected


def _check_coverage(claim: Sequence[Term], sources: Sequence[Sequence[Term]]) -> str:
    weights = _compute_term_weights(claim)
    source_keys = {term.key for sentence in sources for term in sentence}
    covered_weight = sum(weight for key, weight in weights.items() if key in source_keys)
    return (
        ""
        if covered_weight and covered_weight >= _MIN_COVERAGE * sum(weights.values())
        else "the source does not say this"
    )


def _check_missing_terms(claim: Sequence[Term], sources: Sequence[Sequence[Term]]) -> str:
    source_terms = [term for sentence in sources for term in sentence]
    source_keys = {term.key for term in source_terms}
    source_keys |= {
        str(value) for word, value in lexicon.IMPLIED_NUMBERS.items() if word in source_keys
    }
    for index, term in enumerate(claim):
        if term.key in source_keys or term.kind not in ("name", "number"):
            continue
        if term.kind == "number":
            is_present = any(is_same_number(term, other) for other in source_terms)
        else:
            is_present = _has_name_variant(claim, index, source_terms)
        if not is_present:
            return f"“{term.text}” is not in the source"
    return ""


def _has_name_variant(claim: Sequence[Term], index: int, source_terms: Sequence[Term]) -> bool:
    """Match variants of a name: Brazil and Brazilian, Sept and September, UN and United Nations."""
    name = claim[index]
    if _get_name_root(name) in {
        _get_name_root(other) for other in source_terms if other.kind == "name"
    }:
        return True
    if name.text.isupper():
        return (
            len(name.key) == 1
            or name.text.count(".") > 2
            or name.key in _get_initials(source_terms)
        )
    claim_initials = _get_initials(claim[max(index - 3, 0) : index + 4])
    return any(
        t.text.isupper() and name.key[0] in t.key and t.key in claim_initials for t in source_terms
    )


def _get_name_root(name: Term) -> str:
    return name.key[:3] if name.is_month else _DEMONYM_SUFFIX.sub("", name.text.casefold())


def _get_initials(sentence: Sequence[Term]) -> str:
    return "".join(term.key[0] if term.kind == "name" else " " for term in sentence)


def _find_code_output(
    claim: Sequence[Term], passages: Sequence[Passage], question: str
) -> Passage | None:
    """Return the code output that contains the claim's result, if any.

    The claim's other names and numbers must occur in the code, the question or a passage.
    """
    for passage in passages:
        if not passage.code:
            continue
        output_terms = extract_terms(passage.text)
        passage_sentences = [quote.terms for other in passages for quote in _split_quotes(other)]
        input_sentences = [extract_terms(passage.code), extract_terms(question), *passage_sentences]
        unmatched_terms = [
            t
            for t in claim
            if not any(is_same_number(t, o, allow_rounding=True) for o in output_terms)
        ]
        if len(unmatched_terms) < len(claim) and not _check_missing_terms(
            unmatched_terms, input_sentences
        ):
            return passage
    return None
