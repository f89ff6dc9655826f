"""Truncates a prompt to a model's context window, preserving citation numbers."""

import json
import re
from dataclasses import replace

from memento_tui.citations import markers
from memento_tui.records import Message, Prompt
from memento_tui.util.text import truncate_text

_TOKENS_PER_IMAGE = 1_600
_MIN_SEGMENT_LENGTH = 40
_MIN_MESSAGE_LENGTH = 120
# A segment is a numbered passage, or a sentence that ends with a citation.
_SEGMENT_BOUNDARY = re.compile(r"\n\n(?=\[\d+\] )|(?<=\][.!?]) ")


def estimate_tokens(prompt: Prompt) -> int:
    """Count three bytes as one token, which overestimates for any common tokenizer."""
    text_messages = [m for m in prompt.messages if not isinstance(m["content"], list)]
    image_count = len(prompt.messages) - len(text_messages)
    text = json.dumps([*map(vars, prompt.tools), *text_messages], ensure_ascii=False)
    return len(text.encode(errors="replace")) // 3 + _TOKENS_PER_IMAGE * image_count


def get_max_prompt_tokens(context_window: int) -> int:
    """Leave a quarter of the window, and at most 8,000 tokens, for the reply."""
    return context_window - min(context_window // 4, 8_000)


def fit_to_context_window(prompt: Prompt, max_tokens: int) -> Prompt:
    """Truncate the oldest results first, and the task last.

    No message is dropped, so a tool call is never separated from its result.
    """
    messages = list(prompt.messages)
    text_indexes = [i for i, message in enumerate(messages) if isinstance(message["content"], str)]
    result_indexes = [i for i in text_indexes if i > 1 and messages[i]["role"] != "assistant"]
    task_indexes = [i for i in text_indexes if i == 1]
    # The model has not read the results after its last message, so those shrink together.
    last_reply = max((i for i in text_indexes if messages[i]["role"] == "assistant"), default=0)
    groups = [[i] for i in result_indexes if i < last_reply]
    groups.append([i for i in result_indexes if i > last_reply])
    passes = (*((g, 1 / 8) for g in groups), (task_indexes, 1 / 4), *((g, 0.001) for g in groups))
    for indexes, min_fraction in passes:
        excess_tokens = estimate_tokens(replace(prompt, messages=messages)) - max_tokens
        if excess_tokens <= 0:
            break
        byte_count = sum(len(messages[i]["content"].encode(errors="replace")) for i in indexes)
        fraction = max(1 - 3.2 * excess_tokens / max(byte_count, 1), min_fraction)
        for index in indexes:
            messages[index] = _truncate_message(messages[index], fraction)
    return replace(prompt, messages=messages)


def truncate_preserving_citations(text: str, max_length: int) -> str:
    """Keep the start and the citation numbers of each passage or cited sentence."""
    if len(text) <= max_length:
        return text
    segments = _SEGMENT_BOUNDARY.split(text)
    segment_length = _compute_max_min_share([len(segment) for segment in segments], max_length)
    if segment_length < _MIN_SEGMENT_LENGTH:
        segments, segment_length = [text], max_length
    return "\n".join(_truncate_segment(segment, segment_length) for segment in segments)


def _truncate_message(message: Message, fraction: float) -> Message:
    # The last paragraph of a user message is the question or the instruction, and is kept.
    body, separator, suffix = message["content"].rpartition("\n\n")
    if message["role"] == "tool" or not body or len(suffix) > 2_000:
        body, separator, suffix = message["content"], "", ""
    length = max(int(len(message["content"]) * fraction) - len(suffix), _MIN_MESSAGE_LENGTH)
    return message | {"content": truncate_preserving_citations(body, length) + separator + suffix}


def _compute_max_min_share(lengths: list[int], total_length: int) -> int:
    """Return the length that each long segment can keep after the short ones are kept whole."""
    for index, length in enumerate(sorted(lengths)):
        if length > (equal_share := total_length // (len(lengths) - index)):
            return equal_share
        total_length -= length
    return max(lengths)


def _truncate_segment(segment: str, max_length: int) -> str:
    if len(segment) <= max_length:
        return segment
    numbers = markers.find_cited_numbers(segment, range(1, 10_000))
    prefix = truncate_text(segment, max(max_length - 4 * len(numbers), max_length // 2))
    return prefix + "".join(f"[{n}]" for n in numbers if f"[{n}]" not in prefix)
