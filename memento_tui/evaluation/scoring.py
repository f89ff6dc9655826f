"""Answer metrics. Each is from 0 to 1, and is the maximum over the accepted ground truths."""

import json
import re
import string
from collections.abc import Callable, Sequence

from memento_tui.agent.protocols import ChatModel
from memento_tui.citations import markers
from memento_tui.errors import ModelError
from memento_tui.events import ignore_event
from memento_tui.records import Prompt, Run, Usage, make_system_message, make_user_message

_MAX_CONTAINMENT_WORDS = 80
_PUNCTUATION_TO_SPACES = str.maketrans(string.punctuation, " " * len(string.punctuation))
_JUDGE_INSTRUCTIONS = """\
You grade a predicted answer to a question, given as quoted data. It is correct if it means the \
same as any one of the accepted answers, whatever its wording. Otherwise it is incorrect.
Reply with JSON alone: {"rationale": "one sentence", "judgement": "correct" or "incorrect"}"""
_VERDICT = re.compile(r"judge?ment\W+(correct|incorrect)\b|^\W*(correct|incorrect)\W*$", re.I)


def extract_answer(run: Run) -> str:
    """Return the answer without citation markers or enclosing Markdown emphasis."""
    text = markers.strip_markers(run.answer, {source.n for source in run.sources})
    return re.sub(r"^(\*\*|`)(.+)\1(\.?)$", r"\2\3", text.strip()).strip()


def score_answer(answer: str, ground_truths: Sequence[str]) -> dict[str, float]:
    return {
        name: float(max(metric(answer, expected) for expected in ground_truths))
        for name, metric in _METRICS.items()
    }


async def judge_partial_match(
    judge: ChatModel,
    question: str,
    answer: str,
    ground_truths: Sequence[str],
    on_usage: Callable[[Usage], None],
) -> float:
    """Return 1 or 0. `on_usage` is called even if the reply has no verdict."""
    payload = {"question": question, "accepted answers": ground_truths, "predicted answer": answer}
    messages = [
        make_system_message(_JUDGE_INSTRUCTIONS),
        make_user_message(json.dumps(payload, ensure_ascii=False)),
    ]
    reply = await judge.complete_prompt(Prompt(messages), ignore_event)
    on_usage(reply.usage)
    if not (verdicts := _VERDICT.findall(reply.text)):
        raise ModelError(f"{judge.name} gave no verdict. Try again, or choose another judge.")
    return float("".join(verdicts[-1]).lower() == "correct")


def _is_exact_match(answer: str, expected: str) -> bool:
    """DeepResearcher's definition: ignore letter case and punctuation, but not articles."""
    return _split_tokens(answer) == _split_tokens(expected)


def _compute_token_f1(answer: str, expected: str) -> float:
    """DeepResearcher's definition, over token sets: a repeated token counts once."""
    answer_tokens, expected_tokens = set(_split_tokens(answer)), set(_split_tokens(expected))
    total_count = len(answer_tokens) + len(expected_tokens)
    return 2 * len(answer_tokens & expected_tokens) / (total_count or 1)


def _is_gaia_match(answer: str, expected: str) -> bool:
    """The format of `expected` selects comparison as numbers, as lists or as strings."""
    if _parse_number(expected) is not None or not re.search("[,;]", expected):
        return _is_item_match(answer, expected, ignored_characters=string.punctuation)
    items, expected_items = (re.split("[,;]", text) for text in (answer, expected))
    return len(items) == len(expected_items) and all(map(_is_item_match, items, expected_items))


def _has_ground_truth(answer: str, expected: str) -> bool:
    """For models that answer in sentences: a short `answer` contains `expected` as whole words."""
    match = re.search(rf"(?<!\w)(?<!\d[.,]){re.escape(expected)}(?!\w|[.,]\d)", answer, re.I)
    return bool(match) and len(answer.split()) <= _MAX_CONTAINMENT_WORDS


def _split_tokens(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION_TO_SPACES).split()


def _is_item_match(answer: str, expected: str, ignored_characters: str = "") -> bool:
    if (expected_number := _parse_number(expected)) is not None:
        return _parse_number(re.sub("[$%,]", "", answer)) == expected_number
    deletions = str.maketrans("", "", ignored_characters)
    answer, expected = ("".join(t.split()).lower().translate(deletions) for t in (answer, expected))
    return answer == expected


def _parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


_METRICS: dict[str, Callable[[str, str], float]] = {
    "em": _is_exact_match,
    "f1": _compute_token_f1,
    "gaia": _is_gaia_match,
    "holds": _has_ground_truth,
}
