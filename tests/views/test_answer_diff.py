import pytest

from memento_tui.records import Passage, Run
from memento_tui.views.answer_diff import AnswerDiff
from tests.support.citations import check_answer

QUESTION = "What is the current status?"


def make_run(answer, evidence="", location="/notes/a.md, line 1"):
    passages = {1: Passage("Notes", location, evidence, n=1)} if evidence else {}
    verified = check_answer(QUESTION, answer, passages)
    fields = {"answer": verified.text, "claims": verified.claims, "sources": verified.sources}
    return Run("id", "thread", QUESTION, QUESTION, evidence=(*passages.values(),), **fields)


@pytest.mark.parametrize("has_evidence", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The balance is -5.", "The balance is 5."),
        ("The balance is **-5**.", "The balance is **5**."),
        ("The balance is -$5.", "The balance is $5."),
        ("The index moved +3%.", "The index moved -3%."),
        ("The ticket costs $45.", "The ticket costs €45."),
        ("The ticket costs 45 USD.", "The ticket costs 45 EUR."),
        ("The dose is 5 mg.", "The dose is 5 g."),
        ("It opens at 9:40 am.", "It opens at 9:40 pm."),
        ("The trial found p < 0.05.", "The trial found p > 0.05."),
        ("It needs Python 3.1.", "It needs Python 3.10."),
        ("Sales rose by 3%.", "Sales fell by 3%."),
        ("The tower is open in winter.", "The tower is not open in winter."),
        ("Anna leads the 5 teams.", "Ben leads the 5 teams."),
        ("The meeting on Monday is confirmed.", "The meeting on Monday is postponed."),
        ("The door is red.", "The door is blue."),
        ("Oslo has 5 ferries and Lima has 7 buses.", "Oslo has 7 ferries and Lima has 5 buses."),
    ],
)
def test_changed_fact_is_reported(old, new, has_evidence):
    diff = AnswerDiff.from_runs(
        make_run(old, old * has_evidence), make_run(new, new * has_evidence)
    )

    assert diff.lines == [f"- {old}", f"+ {new}"]


@pytest.mark.parametrize("has_evidence", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The lighthouse is 41 metres tall.", "The height of the lighthouse is 41 m."),
        ("The ticket costs $45.", "The price of a ticket is 45 dollars."),
        ("The ticket costs $45.50.", "A ticket is 45.5 USD."),
        ("Sales rose by 3%.", "Sales increased by 3 percent."),
        ("The index moved +3%.", "The index moved 3%."),
        ("The balance is −5.", "The balance stands at minus 5."),
        ("There are 12 ferries.", "There are twelve ferries."),
        ("The budget is €1,200,000.", "The budget amounts to EUR 1.2 million."),
        ("Heron is led by Priya Raman.", "Priya Raman leads Heron."),
        ("The ferry leaves at noon.", "At noon, the ferry departs."),
        ("It is 41 m tall. It was built in 1893.", "Built in 1893, it is 41 m tall."),
    ],
)
def test_reworded_fact_is_not_reported(old, new, has_evidence):
    evidence = old * has_evidence

    assert AnswerDiff.from_runs(make_run(old, evidence), make_run(new, evidence)).lines == []


def test_added_fact_is_reported_alone():
    old = "The ticket costs $45."

    diff = AnswerDiff.from_runs(make_run(old), make_run(f"{old} A child's ticket costs $20."))

    assert diff.lines == ["+ A child's ticket costs $20."]


def test_source_changes_only_when_its_document_does():
    fact = "The ticket costs $45."
    old, moved, replaced = (
        make_run(fact, fact, location)
        for location in ("/a, b.md, line 1", "/a, b.md, line 9", "/a, c.md, line 1")
    )

    assert AnswerDiff.from_runs(old, moved).lines == []
    assert AnswerDiff.from_runs(old, replaced).lines == [
        "- source: /a, b.md, line 1",
        "+ source: /a, c.md, line 1",
    ]
