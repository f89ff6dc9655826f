import json
from graphlib import TopologicalSorter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memento_tui.agent.plan_parser import parse_planner_reply
from memento_tui.agent.state import Answer, Plan
from memento_tui.records import Step

PLAN = '{"plan": [{"id": 1, "description": "Look"}]}'


@pytest.mark.parametrize(
    "reply",
    [
        PLAN,
        f"```json\n{PLAN}\n```",
        f"Sure, here it is:\n{PLAN}\nShall I go on?",
        '{"plan": [{"id": 1, "description": "Look",},]}',
        '{"plan": [{"id": 1, "description": "Look"',
        '{"thought": "easy", "plan": [{"id": 1, "description": "Look"}]}',
        '[{"id": "a", "description": "Look"}]',
        '{"plan": ["Look", "Look"]}',
    ],
)
def test_plan_is_parsed_from_any_wrapper(reply):
    assert parse_planner_reply(reply, [], 1) == Plan((Step(1, "Look"),))


@pytest.mark.parametrize(
    "reply",
    [
        "",
        '{"plan": []}',
        '{"pla',
        "FINAL ANSWER:",
        f"FINAL ANSWER: {PLAN}",
        "Plan:\n1. Open the page\n2. Read it",
        "Step 1: Search the web.\nStep 2: Summarise.",
        "I will search the files for it.",
    ],
)
def test_reply_that_is_neither_plan_nor_answer_is_rejected(reply):
    assert parse_planner_reply(reply, [], 1) is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("FINAL ANSWER: Paris.", "Paris."),
        ("**Final answer:** Paris.", "Paris."),
        ("The results agree.\nFINAL ANSWER: **Paris**", "**Paris**"),
        ("1. Boil water.\n2. Add tea.", "1. Boil water.\n2. Add tea."),
        ('Write `{"a": 1}` there.', 'Write `{"a": 1}` there.'),
    ],
)
def test_prose_is_the_answer(reply, answer):
    assert parse_planner_reply(reply, [], 1) == Answer(answer)


ids = st.integers(0, 5) | st.text(max_size=1) | st.none()
steps = st.fixed_dictionaries({}, optional={"id": ids, "depends_on": st.lists(ids) | ids})


@given(st.lists(steps, min_size=1, max_size=6))
def test_any_ids_and_dependencies_give_an_acyclic_plan(items):
    items = [item | {"description": f"Look {n}"} for n, item in enumerate(items)]
    plan = parse_planner_reply(json.dumps({"plan": items}), [Step(1, "Earlier")], 2)

    assert [step.id for step in plan.steps] == list(range(2, len(items) + 2))
    order = TopologicalSorter({1: ()} | {step.id: step.depends_on for step in plan.steps})
    assert sorted(order.static_order()) == list(range(1, len(items) + 2))
