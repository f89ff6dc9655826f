"""Decides which sentences of two answers state different facts, as opposed to rewording them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memento_tui.citations.lexical import contradictions
from memento_tui.citations.lexical.terms import Term, extract_terms, is_same_number, stem_word

# The first spelling in each group is the canonical one.
_UNIT_GROUPS = """usd $ dollar, eur € euro, gbp £, jpy ¥ yen, inr ₹ rupee, chf franc, cent ¢,
    percent % pct, permille ‰, celsius °c, fahrenheit °f, forenoon am a.m., afternoon pm p.m.,
    metre m meter, kilometre km kilometer, centimetre cm centimeter, millimetre mm millimeter,
    mile mi, foot ft feet, gram g, kilogram kg, milligram mg, microgram µg mcg, pound lb,
    litre l liter, millilitre ml milliliter, second s sec, minute min, hour h hr, day, week, month,
    year, kilobyte kb, megabyte mb, gigabyte gb, terabyte tb, watt w, kilowatt kw, megawatt mw"""
_UNITS = {
    spelling: group.split()[0] for group in _UNIT_GROUPS.split(",") for spelling in group.split()
}
_UNIT_KEYS = {stem_word(unit) for unit in _UNITS.values()}
_UNIT_AFTER_NUMBER = re.compile(
    r"(?<=\d)[ -]?("
    + "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
    + r")s?(?!\w)",
    re.IGNORECASE,
)
_CURRENCY_BEFORE_NUMBER = re.compile(
    r"(?<![\w-])([-+−]?)([$€£¥₹]) ?([-−]?)(\d[\d,.]*\d|\d)([kmKM]\b)?"
)
_MINUS_SIGN = re.compile(r"(?:\b(?:minus|negative) |(?<![\w%)])(?<!\d )[-−–])(?=[\d$€£¥₹])", re.I)
_COMPARISONS = {"<": " below ", "≤": " below ", ">": " above ", "≥": " above "}
_SCALE_WORDS = {"": "", "k": " thousand", "m": " million"}


@dataclass(frozen=True)
class AnswerFacts:
    sentences: list[list[Term]]
    evidence_keys: frozenset[str]
    """The term keys of the passages that the answer cites."""

    @classmethod
    def from_texts(cls, sentences: Sequence[str], evidence: str) -> "AnswerFacts":
        evidence_keys = frozenset(_get_keys(_parse_terms(evidence)))
        return cls([_parse_terms(sentence) for sentence in sentences], evidence_keys)


def find_changed_sentences(
    old: AnswerFacts, new: AnswerFacts, question: str
) -> tuple[list[int], list[int]]:
    """Return the indexes of the sentences whose facts differ: in `old`, and in `new`.

    A changed sentence is listed with its counterpart, unless the other answer still states that.
    """
    question_terms = _parse_terms(question)
    changed: tuple[set[int], set[int]] = (set(), set())
    for side, (answer, other) in enumerate(((old, new), (new, old))):
        answer_keys = _get_keys(*answer.sentences)
        for index, sentence in enumerate(answer.sentences):
            if sentence in other.sentences:
                continue
            overlaps = [len(_get_keys(sentence) & _get_keys(s)) for s in other.sentences]
            closest_index = overlaps.index(max(overlaps)) if overlaps else None
            counterpart = [] if closest_index is None else other.sentences[closest_index]
            if _has_different_fact(sentence, counterpart, answer, other, question_terms):
                changed[side].add(index)
                if (
                    closest_index is not None
                    and max(overlaps)
                    and _get_keys(counterpart) - answer_keys
                ):
                    changed[1 - side].add(closest_index)
    return sorted(changed[0]), sorted(changed[1])


def _has_different_fact(
    sentence: list[Term],
    counterpart: list[Term],
    answer: AnswerFacts,
    other: AnswerFacts,
    question: list[Term],
) -> bool:
    known_terms = [term for text in (*other.sentences, question) for term in text]
    added = [term for term in sentence if not any(is_same_number(term, t) for t in known_terms)]
    answer_keys = _get_keys(*answer.sentences, question)
    removed = [term for term in counterpart if term.key not in answer_keys]
    if (
        any(_is_value(term, sentence) for term in added)
        # A capitalized first word counts as a name only if it replaces a name.
        or all(any(term.kind == "name" for term in part) for part in (added, removed))
        or all(_get_keys(part) & _UNIT_KEYS for part in (added, removed))
        or contradictions.check_substitutions(sentence, other.sentences)
        or contradictions.check_negations(sentence, [counterpart])
        or contradictions.check_antonyms(sentence, other.sentences)
    ):
        return True
    # Only ordinary words are left, and they can be synonyms.
    shared_keys = _get_keys(sentence) & _get_keys(counterpart) - _get_keys(question)
    if not added or not shared_keys:
        return bool(added)
    if answer.evidence_keys and other.evidence_keys:
        return bool(_get_keys(added) & answer.evidence_keys - other.evidence_keys)
    if any(term.key in shared_keys and term.value is not None for term in sentence):
        return False
    is_substitution = len(added) == len(removed) and all(
        term in added or term.key == paired.key
        for term, paired in zip(sentence, counterpart, strict=False)
    )
    return is_substitution or len(added) > len(shared_keys)


def _is_value(term: Term, sentence: list[Term]) -> bool:
    is_name = term.kind == "name" and term is not sentence[0] and term.key not in _UNIT_KEYS
    return is_name or term.kind == "number" or term.value is not None


def _get_keys(*sentences: Sequence[Term]) -> set[str]:
    return {term.key for sentence in sentences for term in sentence}


def _parse_terms(text: str) -> list[Term]:
    """Parse `text` with signs, units and comparison operators in one spelling each."""

    def move_currency(match: re.Match[str]) -> str:
        amount = f"{match[1]}{match[3]}{match[4]}"
        amount = amount.rstrip("0").rstrip(".") if re.search(r"\.\d\d$", amount) else amount
        return f" {amount}{_SCALE_WORDS[(match[5] or '').lower()]} {_UNITS[match[2]]} "

    text = _MINUS_SIGN.sub(" -", re.sub(r"\bper cent\b", "percent", text))
    text = _CURRENCY_BEFORE_NUMBER.sub(move_currency, text)
    text = _UNIT_AFTER_NUMBER.sub(lambda match: f" {_UNITS[match[1].lower()]} ", text)
    text = re.sub(r"\b(?:USD|EUR|GBP|JPY|INR|CHF)\b", lambda match: match[0].lower(), text)
    return extract_terms(text.translate(str.maketrans(_COMPARISONS)))
