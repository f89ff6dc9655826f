"""Text features of a case's task and plan."""

import functools
import math
import re
from collections.abc import Sequence

from memento_tui.util.tokenization import STOP_WORDS, tokenize_words

_TOKEN = re.compile(r"\w+|[^\w\s]")
_MAX_CHARACTERS = 1_000


@functools.lru_cache(maxsize=2_048)
def extract_lexical_features(task: str) -> frozenset[str]:
    """Return tokens and surface features, since embeddings barely separate "when" from "who"."""
    tokens = _TOKEN.findall(task[:_MAX_CHARACTERS].lower()) or [""]
    surface_features = (
        f"opens with {tokens[0]}",
        f"capitalised {task[:1].isupper()}",
        f"length {int(2 * math.log2(len(tokens)))}",
    )
    return frozenset((*tokens, *surface_features))


def strip_task_terms(task: str, plan: Sequence[str]) -> str:
    """Return the plan without the task's words, so that it describes the method, not the topic.

    Stored vectors are embeddings of this text, so the output must not change.
    """
    text = " ".join(plan)
    excluded_words = STOP_WORDS.union(tokenize_words(task))
    return " ".join(word for word in tokenize_words(text) if word not in excluded_words) or text
