"""Parses a planner's reply as a plan or an answer."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import json_repair

from memento_tui.agent.state import Answer, Plan
from memento_tui.records import Step
from memento_tui.util.text import to_single_line

MAX_STEPS = 8
MAX_DESCRIPTION_LENGTH = 1_000

_ANSWER_LABEL = "FINAL ANSWER:"
_ANSWER_LABEL_PATTERN = re.compile(
    r"^[\s*#_]*final answer[*_]*\s*:(?:[*_]{2})?\s*", re.I | re.MULTILINE
)
_JSON_PLAN = re.compile(
    r"""\{\s*["']?(?:plan|steps)["']?\s*:|\{\s*"task"\s*:|\[\s*\{\s*"(?:id|description)"\s*:"""
)
_LIST_ITEM = re.compile(r"^[\s*]*(?:(?:step\s*)?\d+[.):]|[-*•])[\s*]+(\S.*)", re.I | re.MULTILINE)
_PLAN_ANNOUNCEMENT = re.compile(
    r"^[\s*#]*(?:(?:here is|here's) (?:my|the|a) |my |the )?plan(?: is)?[\s*]*(?::|$)"
    r"|^(?:to answer (?:this|the|your)[^,]{0,60}, |first,? )?(?:I will|I'll|I need to|let me|let's"
    r"|we need to) (?:first )?(?:search|look|find|check|start|use|read|identify|break)",
    re.IGNORECASE,
)
_RESEARCH_VERB = re.compile(
    r"(?:search|look up|find|identify|determine|fetch|verify|extract|research|retrieve)\b", re.I
)


def parse_planner_reply(
    text: str, earlier_steps: Sequence[Step], round: int
) -> Plan | Answer | None:
    """Return None if `text` is neither a valid plan nor an answer."""
    if label := _ANSWER_LABEL_PATTERN.search(text):
        answer = text[label.end() :].strip()
        return Answer(answer) if answer and not _JSON_PLAN.match(answer) else None
    if plan_start := _JSON_PLAN.search(text):
        return _parse_json_plan(text[plan_start.start() :], earlier_steps, round)
    is_malformed_json = text.lstrip("`json \n").startswith("{")
    return None if not text or is_malformed_json or _is_prose_plan(text) else Answer(text)


def extract_partial_answer(draft: str) -> str:
    """Return the part of an unfinished reply that can be displayed as the answer."""
    if label := _ANSWER_LABEL_PATTERN.search(draft):
        return draft[label.end() :]
    is_label_prefix = _ANSWER_LABEL.startswith(draft.upper().replace("*", "").strip("# \n"))
    has_json = draft.startswith(("{", "[", "`")) or re.search(r"```json|\{\s*[\"']", draft)
    return "" if is_label_prefix or has_json or _PLAN_ANNOUNCEMENT.match(draft) else draft


def apply_plan_edits(steps: Sequence[Step], descriptions: Sequence[str]) -> tuple[Step, ...]:
    """An edited plan runs sequentially, unless its original steps were all independent."""
    texts = [text for d in descriptions if (text := to_single_line(d, MAX_DESCRIPTION_LENGTH))]
    if texts == [step.description for step in steps]:
        return tuple(steps)
    are_independent = len(steps) > 1 and not any(step.depends_on for step in steps)
    items: list[dict[str, Any]] = [
        {"description": text, "depends_on": [] if are_independent else None} for text in texts
    ]
    return _build_steps(items, (), 1)


def extract_list_items(text: str) -> list[str]:
    return [to_single_line(item, MAX_DESCRIPTION_LENGTH) for item in _LIST_ITEM.findall(text)]


def _is_prose_plan(text: str) -> bool:
    items = extract_list_items(text)
    imperative_count = sum(bool(_RESEARCH_VERB.match(item)) for item in items)
    return bool(_PLAN_ANNOUNCEMENT.match(text)) or 2 * imperative_count >= len(items) > 0


def _parse_json_plan(text: str, earlier_steps: Sequence[Step], round: int) -> Plan | None:
    try:
        value: Any = json_repair.loads(text.partition("\n```")[0])
    except (ValueError, RecursionError):
        return None
    if text.startswith("{") and isinstance(value, list):  # The text after the plan had JSON too.
        value = next(iter(value), None)
    task = value.get("task") if isinstance(value, dict) else None
    items = value.get("plan", value.get("steps")) if isinstance(value, dict) else value
    if not isinstance(items, list):
        return None
    steps = _build_steps(list(_filter_distinct_items(items))[:MAX_STEPS], earlier_steps, round)
    return Plan(steps, to_single_line(task) if isinstance(task, str) else "") if steps else None


def _filter_distinct_items(items: list[Any]) -> Iterator[dict[str, Any]]:
    descriptions = {""}
    for item in items:
        step = item if isinstance(item, dict) else {"description": item}
        text = step.get("description")
        if isinstance(text, str) and to_single_line(text) not in descriptions:
            descriptions.add(to_single_line(text))
            yield step


def _build_steps(
    items: list[dict[str, Any]], earlier_steps: Sequence[Step], round: int
) -> tuple[Step, ...]:
    """Assign ids that continue from `earlier_steps`, and make the dependencies acyclic.

    A step with missing or unknown dependencies depends on the previous step.
    """
    items_by_id = dict(enumerate(items, len(earlier_steps) + 1))
    ids_by_name = {str(step.id): step.id for step in earlier_steps}
    ids_by_name |= {str(item.get("id")): id for id, item in reversed(items_by_id.items())}
    dependencies: dict[int, set[int]] = {}
    for id, item in items_by_id.items():
        declared = item.get("depends_on")
        names = [] if declared is None else declared if isinstance(declared, list) else [declared]
        dependencies[id] = {ids_by_name[n] for n in map(str, names) if n in ids_by_name} - {id}
        if declared is None or any(str(name) not in ids_by_name for name in names):
            dependencies[id] |= {id - 1} & items_by_id.keys()
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError:
        dependencies = {id: {d for d in ids if d < id} for id, ids in dependencies.items()}
    return tuple(
        Step(
            id,
            to_single_line(item["description"], MAX_DESCRIPTION_LENGTH),
            tuple(sorted(dependencies[id])),
            round,
        )
        for id, item in items_by_id.items()
    )
