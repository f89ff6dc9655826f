"""Parses a sentence into a sequence of terms: words, names, numbers and negations."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import Stemmer

from memento_tui.citations.lexical import lexicon
from memento_tui.util.tokenization import IRREGULAR_VERBS, STOP_WORDS, UNSPACED_SCRIPT_RANGES

TermKind = Literal["word", "name", "number", "not"]

_TOKEN = re.compile(
    r"(?P<number>(?:(?<![^\s(=:|])[-−])?(?:\d{1,3}(?:, ?\d{3})+(?!\d)|\d+)(?:[.,]\d+)*)"
    r"(?:(?:st|nd|rd|th|s)\b|(?P<suffix>[kKmM])\b|[ -]?(?P<scale>(?i:"
    + "|".join(lexicon.SCALE_EXPONENTS)
    + rf"))\b)?|(?:[A-Z]\.){{2,}}|[{UNSPACED_SCRIPT_RANGES}]"
    rf"|[^\W\d{UNSPACED_SCRIPT_RANGES}][^\W{UNSPACED_SCRIPT_RANGES}]*(?:['’]\w{{1,2}}\b)?"
)  # fmt: skip
_SHORT_YEARS = re.compile(r"\b(19|20)(\d\d) ?(?:--|[-–/]) ?(\d\d)\b(?![-/])")
_ISO_DATE = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])-(\d\d)\b")
_UNSPACED_NEGATORS = "不没沒未無无非"
_COMMON_SUFFIX = re.compile(
    r"..(?:ly|ing|ed|tions?|ments?|ists?|ers|ies|ors|ts|ity|ness|ful|ous|able)$"
)
_MONTH_SPELLINGS = {month[:length] for month in lexicon.MONTHS for length in (3, 4, 9)}
_EQUIVALENT_WORDS = (*IRREGULAR_VERBS, *map(str.split, lexicon.ALIASES))
_BASE_FORMS = {form: forms[0] for forms in _EQUIVALENT_WORDS for form in forms}
_stemmer = Stemmer.Stemmer("english")


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    key: str
    kind: TermKind
    value: Decimal | None = None
    is_rounded: bool = False
    """The number is an approximation, as in "about 300" or "1.2 million"."""

    @property
    def is_month(self) -> bool:
        return self.kind == "name" and self.text.lower() in _MONTH_SPELLINGS


def stem_word(word: str) -> str:
    return str(_stemmer.stemWord(_BASE_FORMS.get(word, word)))


def extract_terms(sentence: str) -> list[Term]:
    sentence = _SHORT_YEARS.sub(r"\1\2-\1\3", unicodedata.normalize("NFKC", sentence))
    sentence = _ISO_DATE.sub(
        lambda date: f"{date[0]} {_get_month_name(date)} {int(date[2])}", sentence
    )
    code_words = {
        word for span in re.findall(r"`([^`]+)`", sentence) for word in re.findall(r"\w+", span)
    }
    terms: list[Term] = []
    previous_word, previous_end = "", 0
    for match in _TOKEN.finditer(sentence):
        text, separator = match[0], sentence[previous_end : match.start()]
        word = _normalize_word(text)
        if match["number"]:
            terms.append(
                _parse_number(
                    match,
                    separator,
                    previous_word in lexicon.APPROXIMATION_WORDS or "~" in separator,
                )
            )
        elif word in lexicon.NUMBER_WORDS or word in lexicon.SCALE_EXPONENTS:
            _add_number_word(terms, text, word, previous_word)
        elif _is_negator(word) and not (previous_word and text == "None"):
            if not re.match(r" (only|just|least)\b|\. ?\d", sentence[match.end() :]):
                terms.append(Term(text, "not", "not"))
        else:
            word = word.partition("'")[0]
            starts_clause = not previous_word or bool(re.search(r'[:"“|.!?]', separator))
            if text in code_words or _is_name(text, word, starts_clause):
                terms.append(Term(text, stem_word(word), "name"))
            elif word not in lexicon.FILLER_WORDS:
                terms.append(Term(text, stem_word(word), "word"))
        previous_word, previous_end = word, match.end()
    return terms


def is_same_number(claim_term: Term, source_term: Term, allow_rounding: bool = False) -> bool:
    if claim_term.key == source_term.key:
        return True
    if (
        claim_term.value is None
        or source_term.value is None
        or not (claim_term.is_rounded or allow_rounding)
    ):
        return False
    stated_value = claim_term.value.normalize() if claim_term.is_rounded else claim_term.value
    precision = Decimal(1).scaleb(int(stated_value.as_tuple().exponent))
    error = abs(claim_term.value - source_term.value)
    return error <= precision / 2 and error <= abs(source_term.value) / 10


def _is_negator(word: str) -> bool:
    return word in lexicon.NEGATORS or word in _UNSPACED_NEGATORS or word.endswith("n't")


def _is_name(text: str, word: str, starts_clause: bool) -> bool:
    if not word.isalpha() or text[1:] != text[1:].lower():
        return True  # Identifiers and acronyms: sqlite3, max_rounds, iPhone, WHO.
    if not text[0].isupper() or word in STOP_WORDS:
        return False
    is_common = (
        word in lexicon.FILLER_WORDS
        or word in lexicon.SENTENCE_OPENERS
        or _COMMON_SUFFIX.search(word)
    )
    return not (starts_clause and is_common)


def _get_month_name(date: re.Match[str]) -> str:
    return lexicon.MONTHS[int(date[1]) - 1].title()


def _normalize_word(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'").replace(".", ""))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _parse_number(match: re.Match[str], separator: str, is_approximate: bool) -> Term:
    digits = re.sub(r", ?(?=\d{3}(?!\d))", "", match["number"].replace("−", "-")).replace(",", ".")
    if digits.count(".") > 1 or len(digits) > 40:
        return Term(match[0], digits, "number")
    is_money = separator.rstrip().endswith(("$", "£", "€"))
    suffix_exponent = (
        {"k": 3, "m": 6}[match["suffix"].lower()] if match["suffix"] and is_money else 0
    )
    exponent = lexicon.SCALE_EXPONENTS.get((match["scale"] or "").lower(), suffix_exponent)
    value = Decimal(digits).scaleb(exponent)
    # Trailing zeros are significant (Python 3.10 is not 3.1), except in prices, scaled numbers and
    # integers.
    strips_zeros = is_money or exponent or value == value.to_integral_value()
    key = f"{value.normalize() if strips_zeros else value:f}"
    return Term(match[0], key, "number", value, is_rounded=is_approximate or bool(exponent))


def _add_number_word(terms: list[Term], text: str, word: str, previous_word: str) -> None:
    """Append a number term, merged with the previous one as in "twenty-five" or "two million"."""
    previous_value = terms.pop().value if previous_word in lexicon.NUMBER_WORDS and terms else None
    if word in lexicon.SCALE_EXPONENTS:
        value = (previous_value or Decimal(1)).scaleb(lexicon.SCALE_EXPONENTS[word])
    else:
        value = (previous_value or Decimal(0)) + lexicon.NUMBER_WORDS[word]
    # Alone, "one" is more often a pronoun than a count.
    terms.append(Term(text, f"{value:f}", "word" if value == 1 else "number", value))
