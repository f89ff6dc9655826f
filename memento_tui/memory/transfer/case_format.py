"""Converts cases to and from JSON rows, in Memento's format and the two reference formats."""

import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from memento_tui.memory.storage.cases import Tombstone
from memento_tui.records import DIRECT_ANSWER, Case, get_timestamp
from memento_tui.util.text import strip_control_characters, to_single_line

FORMAT_VERSION = 1
MAX_TEXT_LENGTH = 100_000

_TASK_KEYS = ("task", "case", "question")
_REWARD_KEYS = ("reward", "case_label", "rating", "label")
REQUIRED_COLUMNS = (_TASK_KEYS, ("plan",), ("rating", *_REWARD_KEYS))

_BINARY_VALUES = {
    spelling: value
    for value, spellings in (
        (1, "1 1.0 1,0 true positive up yes good success 👍 wahr vrai"),
        (0, "0 0.0 0,0 -1 false negative down no bad failure 👎 falsch faux"),
    )
    for spelling in spellings.split()
}


class UnsupportedVersion(ValueError):
    pass


def serialize_entry(entry: Case | Tombstone) -> dict[str, Any]:
    """`Case.origin` is omitted, because it refers to an import into one bank."""
    if isinstance(entry, Tombstone):
        return {
            "version": FORMAT_VERSION,
            "id": entry.id,
            "deleted_at": entry.deleted_at,
            "digest": entry.digest,
            "erased": entry.erased,
        }
    return {
        "version": FORMAT_VERSION,
        "id": entry.id,
        "task": entry.task,
        "plan": entry.plan,
        "reward": entry.reward,
        "shown": entry.shown,
        "local": entry.local,
        "imported": entry.imported,
        "pinned": entry.pinned,
        "reason": entry.reason,
        "lesson": entry.lesson,
        "planner": entry.planner,
        "executor": entry.executor,
        "rated_at": entry.rated_at,
        "changed_at": entry.changed_at,
        "private": entry.private,
    }


def serialize_reference_case(case: Case) -> dict[str, Any]:
    steps = [{"id": number, "description": step} for number, step in enumerate(case.plan, 1)]
    plan = json.dumps({"plan": steps}, ensure_ascii=False)
    return {
        "case": case.task,
        "plan": plan,
        "case_label": "positive" if case.reward else "negative",
        **({"private": True} if case.private else {}),
    }


def parse_entry(row: object) -> Case | Tombstone:
    """Raises ValueError with the cause. The id is empty if the row has none."""
    if not isinstance(row, dict):
        raise ValueError("it is not a JSON object")
    fields = {key.strip().lower(): value for key, value in row.items() if value is not None}
    if str(fields.get("version", FORMAT_VERSION)).removesuffix(".0") != str(FORMAT_VERSION):
        raise UnsupportedVersion("it was written by a newer Memento, so upgrade to read it")
    case_id = to_single_line(str(fields.get("id", "")), 100) if "version" in fields else ""
    if case_id and "deleted_at" in fields:
        return Tombstone(
            case_id,
            _parse_timestamp(fields["deleted_at"]),
            _parse_text(fields.get("digest", ""), "digest"),
            _parse_flag(fields, "erased") if "erased" in fields else None,
        )
    task = _parse_text(_get_first_value(fields, *_TASK_KEYS), "task")
    if not task:
        raise ValueError("its task is empty")
    rating = _get_first_value(fields, *_REWARD_KEYS)
    if (reward := _BINARY_VALUES.get(str(rating).strip().lower())) is None:
        raise ValueError(f"its reward is {to_single_line(repr(rating), 40)}, not 1 or 0")
    if not isinstance(shown := fields.get("shown", []), list):
        raise ValueError("shown must be a list of ids")
    rated_at = _parse_timestamp(fields["rated_at"]) if "rated_at" in fields else ""
    changed_at = fields.get("changed_at", rated_at)
    return Case(
        task=task,
        plan=_parse_plan(_get_first_value(fields, "plan")),
        reward=reward,
        id=case_id,
        shown=[_parse_text(case_id, "shown") for case_id in shown],
        reason=_parse_text(fields.get("reason", ""), "reason"),
        lesson=_parse_text(fields.get("lesson", ""), "lesson"),
        planner=_parse_text(fields.get("planner", ""), "planner"),
        executor=_parse_text(fields.get("executor", ""), "executor"),
        local=_parse_flag(fields, "local"),
        imported=_parse_flag(fields, "imported"),
        pinned=_parse_flag(fields, "pinned"),
        # An export without this key can come from any run, so its cases count as private.
        private=_parse_flag(fields, "private") if "private" in fields else "version" in fields,
        rated_at=rated_at or get_timestamp(),
        changed_at=changed_at and _parse_timestamp(changed_at),
    )


def _parse_flag(fields: Mapping[str, Any], key: str) -> bool:
    if (value := _BINARY_VALUES.get(str(fields.get(key, False)).strip().lower())) is None:
        raise ValueError(f"its {key} is not true or false")
    return bool(value)


def _get_first_value(fields: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in fields:
            return fields[key]
    raise ValueError(f"it has no {keys[0]}")


def _parse_text(value: object, key: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"its {key} is not text")
    if len(value) > MAX_TEXT_LENGTH:
        raise ValueError(f"its {key} is longer than {MAX_TEXT_LENGTH:,} characters")
    return unicodedata.normalize("NFC", strip_control_characters(value)).strip()


def _parse_plan(plan: Any) -> list[str]:
    if isinstance(plan, str):
        if not plan.lstrip().startswith(("{", "[")):
            plan = [re.sub(r"^\s*(?:\d+[.)]|[-*•])\s+", "", line) for line in plan.splitlines()]
        else:
            try:
                plan = json.loads(plan)
            except ValueError:
                raise ValueError("its plan is not valid JSON") from None
    if isinstance(plan, dict):
        plan = plan.get("plan")
    if not isinstance(plan, list):
        raise ValueError("its plan is not a list of steps")
    steps = (_parse_text(s.get("description") if isinstance(s, dict) else s, "step") for s in plan)
    return [step for step in steps if step] or [DIRECT_ANSWER]


def _parse_timestamp(value: object) -> str:
    try:
        timestamp = datetime.fromisoformat(str(value))
        timestamp = timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("a date in it is not written as 2027-01-31T09:00:00Z") from None
    return timestamp.isoformat(timespec="milliseconds")
