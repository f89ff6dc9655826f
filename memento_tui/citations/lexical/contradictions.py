"""Detects contradictions between a claim and source sentences that share its words.

Each check_* function returns a user-facing description of the problem, or an empty string.
"""

import functools
from collections.abc import Sequence

from memento_tui.citations.lexical import lexicon
from memento_tui.citations.lexical.terms import Term, stem_word

Sentence = Sequence[Term]

_IMPLICIT_NEGATORS = frozenset(map(stem_word, lexicon.IMPLICIT_NEGATORS))
_ANTONYM_GROUPS = [
    [frozenset(map(stem_word, word_set)) for word_set in group] for group in lexicon.ANTONYM_GROUPS
]
_WINDOW_SIZE = 3
# The margin by which another name or number must outscore the claimed one at its index.
_SUBSTITUTION_MARGIN = 1.4
_ANTONYM_MARGIN = 0.5
_MIN_ANTONYM_SCORE = 0.5
_MIN_ALIGNED_SCORE = 1.5


def check_substitutions(claim: Sentence, sources: Sequence[Sentence]) -> str:
    """Detect a name or number that occurs in `sources`, but in a different context."""
    for index, term in enumerate(claim):
        if term.kind not in ("name", "number"):
            continue
        term_score, best_term, best_score = 0.0, term, 0.0
        for sentence in sources:
            for other_index, other in enumerate(sentence):
                if other.key == term.key:
                    term_score = max(
                        term_score, _score_alignment(claim, index, sentence, other_index)
                    )
                elif _is_same_kind(term, other) and not _is_in_same_entity(claim, index, other):
                    score = _score_alignment(claim, index, sentence, other_index, exact=True)
                    if score > best_score and not _is_in_same_entity(sentence, other_index, term):
                        best_term, best_score = other, score
        if best_score >= term_score + _SUBSTITUTION_MARGIN and not _is_same_name(
            term, best_term, sources
        ):
            return _format_mismatch(best_term, term)
    return ""


def check_negations(claim: Sentence, quoted_sentences: Sequence[Sentence]) -> str:
    """Detect a negation that is in `claim` but not in `quoted_sentences`, or the reverse."""
    for index, term in enumerate(claim):
        if term.kind == "not" and not _has_matching_negation(claim, index, quoted_sentences):
            return "the source does not negate this"
    claim_keys = {term.key for term in claim}
    for sentence in quoted_sentences:
        for index, term in enumerate(sentence[:-1]):
            negates_claim_term = term.kind == "not" and sentence[index + 1].key in claim_keys
            if negates_claim_term and not _has_matching_negation(sentence, index, [claim]):
                affirmed_keys = (
                    s[n].key
                    for s in quoted_sentences
                    for n in range(len(s))
                    if not _is_negated(s, n)
                )
                if sentence is quoted_sentences[0] or sentence[index + 1].key not in affirmed_keys:
                    return "the source negates this"
    return ""


def _has_matching_negation(
    sentence: Sentence, index: int, other_sentences: Sequence[Sentence]
) -> bool:
    """Return whether the negation at `index` has a counterpart in `other_sentences`."""
    sentence_keys = {term.key for term in sentence}
    negated_terms = sentence[index + 1 : index + 1 + _WINDOW_SIZE]
    # Each occurrence of the negated word in other_sentences, as (alignment score, is negated).
    without_negation = [*sentence[:index], *sentence[index + 1 :]]
    occurrences = [
        (
            _score_alignment(without_negation, index, other, other_index),
            _is_negated(other, other_index, _WINDOW_SIZE, sentence_keys),
        )
        for other in other_sentences
        for other_index, term in enumerate(other)
        if negated_terms and term.key == negated_terms[0].key
    ]
    best_score = max(occurrences, default=(0, False))[0]
    if any(is_negated for score, is_negated in occurrences if score >= best_score - 1):
        return True
    extra_keys = {term.key for other in other_sentences for term in other} - sentence_keys
    if any(_get_synonyms_and_antonyms(term.key)[1] & extra_keys for term in negated_terms):
        return True
    negation_count = sum(term.kind == "not" for other in other_sentences for term in other)
    has_enough_negations = negation_count >= sum(term.kind == "not" for term in sentence)
    return best_score < _MIN_ALIGNED_SCORE and (
        has_enough_negations or bool(extra_keys & _IMPLICIT_NEGATORS)
    )


def check_antonyms(claim: Sentence, sources: Sequence[Sentence]) -> str:
    """Detect a word whose antonym in `sources` aligns with its context better than it does."""
    claim_keys = {term.key for term in claim}
    for index, term in enumerate(claim):
        synonyms, antonyms = _get_synonyms_and_antonyms(term.key)
        term_score, best_term, best_score = -_ANTONYM_MARGIN, term, 0.0
        for sentence in sources:
            for other_index, other in enumerate(sentence):
                if other.key not in synonyms and other.key not in antonyms:
                    continue
                # The sentence with the highest overlap is most likely the paraphrased one.
                shared_keys = claim_keys & {t.key for t in sentence} - {other.key}
                overlap = len(shared_keys) / len(claim_keys)
                score = _score_alignment(claim, index, sentence, other_index) + overlap
                if (other.key in synonyms) == (
                    _is_negated(claim, index) == _is_negated(sentence, other_index)
                ):
                    term_score = max(term_score, score)
                elif other.key in antonyms and score > best_score:
                    best_term, best_score = other, score
        if best_score >= max(term_score + _ANTONYM_MARGIN, _MIN_ANTONYM_SCORE):
            return _format_mismatch(best_term, term)
    return ""


def _is_same_kind(first_term: Term, second_term: Term) -> bool:
    return (first_term.kind, first_term.is_month) == (second_term.kind, second_term.is_month)


def _format_mismatch(source_term: Term, claim_term: Term) -> str:
    return f"the source has “{source_term.text}” where this has “{claim_term.text}”"


@functools.lru_cache(maxsize=4_096)
def _get_synonyms_and_antonyms(word: str) -> tuple[set[str], set[str]]:
    """Return the synonyms of a stem, including the stem itself, and its antonyms."""
    synonyms, antonyms = {word}, set[str]()
    for group in _ANTONYM_GROUPS:
        if any(word in word_set for word_set in group):
            for word_set in group:
                (synonyms if word in word_set else antonyms).update(word_set)
    prefix_pairs = [
        *lexicon.OPPOSED_PREFIXES,
        *(("", prefix) for prefix in lexicon.NEGATING_PREFIXES),
    ]
    for old_prefix, new_prefix in (*prefix_pairs, *(pair[::-1] for pair in prefix_pairs)):
        min_root_length = 3 if old_prefix and new_prefix else 4
        if word.startswith(old_prefix) and len(word) - len(old_prefix) >= min_root_length:
            antonyms.add(new_prefix + word[len(old_prefix) :])
    return synonyms, antonyms - synonyms


def _is_negated(
    sentence: Sentence, index: int, window_size: int = 1, other_keys: set[str] | None = None
) -> bool:
    """Return whether a negator is among the `window_size` terms before `index`.

    If `other_keys` is given, an implicit negator that is not in it also counts.
    """
    return any(
        term.kind == "not"
        or (other_keys is not None and term.key in _IMPLICIT_NEGATORS - other_keys)
        for term in sentence[max(index - window_size, 0) : index]
    )


def _score_alignment(
    claim: Sentence, claim_index: int, source: Sentence, source_index: int, exact: bool = False
) -> float:
    """Score the context shared by two indexes. Each common term is weighted by 1 / distance.

    Unless `exact` is set, a term at another offset within the window gets half that weight.
    """
    window_keys = {
        term.key
        for term in source[max(source_index - _WINDOW_SIZE, 0) : source_index + _WINDOW_SIZE + 1]
    }
    score = 0.0
    for direction in (-1, 1):
        for distance in range(1, _WINDOW_SIZE + 1):
            i, j = claim_index + direction * distance, source_index + direction * distance
            if not 0 <= i < len(claim):
                break
            if 0 <= j < len(source) and source[j].key == claim[i].key:
                score += 1 / distance
            elif not exact and claim[i].key in window_keys:
                score += 0.5 / distance
    return score


def _is_in_same_entity(sentence: Sentence, index: int, other: Term) -> bool:
    """Return whether `other` is in the same full name, date or list as the term at `index`."""
    for neighbors in (sentence[index + 1 :], sentence[:index][::-1]):
        for term in neighbors:
            if term.kind not in ("name", "number"):
                break
            if term.key == other.key:
                return True
    return False


def _is_same_name(first_term: Term, second_term: Term, sources: Sequence[Sentence]) -> bool:
    """Return whether both terms are parts of one name, such as a first name and a surname."""
    return first_term.kind == "name" and any(
        _is_in_same_entity(sentence, index, second_term)
        for sentence in sources
        for index, term in enumerate(sentence)
        if term.key == first_term.key
    )
