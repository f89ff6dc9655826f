"""The planner model summarizes a rated run in one line, for later planners."""

from memento_tui.agent import prompts
from memento_tui.agent.protocols import ChatModel
from memento_tui.events import ignore_event
from memento_tui.records import Case, Prompt, is_builtin
from memento_tui.util.text import to_single_line
from memento_tui.util.tokenization import extract_content_words

_MAX_LESSON_LENGTH = 200
_MAX_BUILTIN_TOKENS = 48


async def generate_lesson(model: ChatModel, case: Case) -> str:
    """Return an empty string if the reply is truncated, is JSON, or only repeats the examples."""
    max_tokens = _MAX_BUILTIN_TOKENS if is_builtin(model.name) else None
    prompt = Prompt(prompts.build_lesson_messages(case), max_tokens=max_tokens)
    reply = await model.complete_prompt(prompt, ignore_event)
    line = reply.text.partition("\n")[0].removeprefix("Lesson:").strip(' "')
    is_truncated = reply.is_truncated and "\n" not in reply.text
    example_words = set(extract_content_words(" ".join(prompts.EXAMPLE_LESSONS)))
    if (
        is_truncated
        or set(extract_content_words(line)) <= example_words
        or line.startswith(("{", "`"))
    ):
        return ""
    return to_single_line(line, _MAX_LESSON_LENGTH)
