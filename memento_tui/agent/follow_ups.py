"""Makes a follow-up question standalone, for when no planner has restated it."""

import re

from memento_tui.util.text import truncate_text
from memento_tui.util.tokenization import extract_content_words

_BACK_REFERENCE = re.compile(
    r"^\W*(?:and|but|also|so|then|(?:what|how) about)\b"
    r"|\b(?:he|she|it|they|his|her|hers|its|their|him|them|that|those|this|these|same|else)\b"
    r"|[他她它这那呢]",
    re.IGNORECASE,
)


def make_standalone_query(question: str, earlier_task: str) -> str:
    """Prefix `earlier_task` if `question` refers back to it."""
    is_follow_up = len(extract_content_words(question)) < 2 or _BACK_REFERENCE.search(question)
    return (
        f"{truncate_text(earlier_task, 400)} {question}"
        if earlier_task and is_follow_up
        else question
    )
