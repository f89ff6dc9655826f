"""Prompts for small models, which follow examples far better than instructions."""

from collections.abc import Sequence

from memento_tui.agent.state import RunContext
from memento_tui.records import (
    DIRECT_ANSWER,
    Message,
    Passage,
    make_assistant_message,
    make_system_message,
    make_user_message,
)
from memento_tui.util.text import truncate_text

PLANNER_INSTRUCTIONS = "List the one or two things to look up for the question. Today is {today}."
READER_INSTRUCTIONS = "Answer the question from the text, in one sentence. Today is {today}."
NO_EVIDENCE_INSTRUCTIONS = "Answer briefly. If you do not know, say so. Today is {today}."

_PLAN_EXAMPLES = (
    (
        "Where was the author of Dracula born?",
        ["Find the author of Dracula.", "Find where that author was born."],
    ),
    ("How tall is Mount Fuji?", ["Find the height of Mount Fuji."]),
)
_READER_EXAMPLE = (
    make_user_message(
        "Tides\nTides are caused mostly by the gravity of the Moon. The highest were measured in "
        "the Bay of Fundy, at 16 metres.",
        "Question: Where were the highest tides measured?",
    ),
    make_assistant_message("The highest tides were measured in the Bay of Fundy."),
)


def build_planner_messages(context: RunContext, task: str) -> list[Message]:
    """Successful cases become few-shot examples, with the best one last."""
    cases = [hit.case for hit in reversed(context.cases)]
    successes = [(c.task, c.plan) for c in cases if c.reward and c.plan != [DIRECT_ANSWER]]
    warnings = [
        f'For "{truncate_text(case.task, 150)}" this did not work: '
        + truncate_text(" ".join(case.plan), 200)
        + (f" ({truncate_text(case.reason, 100)})" if case.reason else "")
        for case in cases
        if not case.reward
    ]
    lessons = [truncate_text(case.lesson, 150) for case in cases if case.lesson]
    instructions = PLANNER_INSTRUCTIONS.format(today=context.today)
    messages = [make_system_message("\n".join([instructions, *warnings, *lessons]))]
    for example_task, plan in (*_PLAN_EXAMPLES, *successes):
        steps = (f"{n}. {truncate_text(step, 150)}" for n, step in enumerate(plan[:2], 1))
        messages.append(make_user_message(f"Question: {truncate_text(example_task, 200)}"))
        messages.append(make_assistant_message("\n".join(steps)))
    return [*messages, make_user_message(f"Question: {task}")]


def build_reader_messages(
    today: str, question: str, passages: Sequence[Passage], findings: Sequence[str] = ()
) -> list[Message]:
    """`passages` come best first. The best is placed last, next to the question.

    `findings` are the answers of earlier steps, and precede the passages.
    """
    if not passages:
        return [
            make_system_message(NO_EVIDENCE_INSTRUCTIONS.format(today=today)),
            make_user_message(question),
        ]
    texts = [f"{p.title}\n{truncate_text(p.text, 900)}" for p in reversed(passages)]
    request = make_user_message(*findings, *texts, f"Question: {question}")
    return [make_system_message(READER_INSTRUCTIONS.format(today=today)), *_READER_EXAMPLE, request]
