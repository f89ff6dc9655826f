"""Splits text into words, in scripts with and without spaces."""

import re

UNSPACED_SCRIPT_RANGES = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

# Compiled on first use, since compiling these ranges would delay start-up by milliseconds.
_WORD = rf"[{UNSPACED_SCRIPT_RANGES}]|\d+(?:[.,]\d+)+|[^\W{UNSPACED_SCRIPT_RANGES}]+"

STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have he
    her his how i if in into is it its many me much my of on or our please s she should so tell
    than that the their them then there these they this those to us was we were what when where
    which who whom whose why will with would you your""".split()  # noqa: SIM905
)

# A stemmer conflates only regular forms, but "who wrote it" must match "written by".
IRREGULAR_VERBS = [
    verb.split("/")
    for verb in """begin/began/begun break/broke/broken build/built buy/bought choose/chose/chosen
    draw/drew/drawn fight/fought fly/flew/flown give/gave/given grow/grew/grown hold/held lead/led
    lose/lost make/made meet/met pay/paid rise/rose/risen run/ran sell/sold send/sent sing/sang/sung
    sink/sank/sunk speak/spoke/spoken spend/spent take/took/taken teach/taught win/won
    write/wrote/written""".split()  # noqa: SIM905
]


def separate_unspaced_scripts(text: str) -> str:
    """Surround each character of an unspaced script with spaces, so that FTS indexes it alone."""
    return text if text.isascii() else re.sub(f"([{UNSPACED_SCRIPT_RANGES}])", r" \1 ", text)


def tokenize_words(text: str) -> list[str]:
    """Return the case-folded words. In unspaced scripts, each character is one word."""
    return re.findall(_WORD, text.casefold())


def normalize_words(text: str) -> str:
    """Return a key that ignores letter case, spacing and punctuation."""
    return " ".join(tokenize_words(text))


def extract_content_words(text: str) -> list[str]:
    return [word for word in tokenize_words(text) if word not in STOP_WORDS]


def compute_jaccard_similarity(first: set[str], second: set[str]) -> float:
    """Two empty sets have a similarity of 1."""
    return len(first & second) / len(first | second) if first or second else 1.0
