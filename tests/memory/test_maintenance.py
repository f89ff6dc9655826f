import pytest

from memento_tui import Case
from memento_tui.events import ignore_event
from memento_tui.memory import maintenance

PERU = "What is the capital of Peru?"


@pytest.mark.slow
def test_duplicate_and_harmful_cases_are_found_unless_pinned(bank):
    for id, task in zip("abcd", [PERU, PERU.lower(), PERU, "How do I bake bread?"], strict=True):
        bank.store_case(Case(task, ["Look it up"], 1, id=id))
    bank.set_pinned("a")
    for number in range(16):
        bank.store_case(Case(f"Sum {number}", ["Add"], number % 2, shown=["ad"[number % 2 == 0]]))

    duplicates = maintenance.find_near_duplicates(bank, ignore_event)

    assert [finding.case.id for finding in duplicates] == ["b", "c"]
    assert [finding.case.id for finding in maintenance.find_harmful_cases(bank)] == ["d"]
