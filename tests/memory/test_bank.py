import sqlite3
import stat
from contextlib import closing

import pytest

from memento_tui import Case, CaseBank, MementoError
from memento_tui.memory.stats import read_stats

PERU, CHILE = "What is the capital of Peru?", "What is the capital of Chile?"


@pytest.mark.slow
def test_similar_mode_orders_cases_by_similarity(bank):
    bank.retain("How do I bake rye bread?", ["Find a recipe"], 1)
    peru = bank.retain(PERU, ["Look at an atlas"], 0)

    hits = bank.recall(CHILE, mode="similar")

    assert hits[0].case == peru
    assert hits[0].similarity > 0.5 > hits[1].similarity
    assert bank.recall(CHILE, mode="off") == bank.recall(CHILE, k=0) == []


@pytest.mark.slow
def test_q_prefers_the_successful_plan(bank):
    bank.retain(PERU, ["Guess from memory"], 0)
    success = bank.retain("What is the capital of Bolivia?", ["Look at an atlas"], 1)

    values = {hit.case.reward: hit.value for hit in bank.recall(CHILE)}

    assert bank.recall(CHILE)[0].case == success
    assert 0 < values[0] < values[1] < 1


@pytest.mark.slow
def test_each_rating_updates_weights_that_persist_after_reopening(bank):
    first = bank.retain(PERU, ["Look at an atlas"], 1)
    before = read_stats(bank).q_weights
    bank.retain(CHILE, ["Guess"], 0, shown=[first.id])
    after = read_stats(bank).q_weights

    with CaseBank.open() as reopened:
        assert reopened.recall(CHILE) == bank.recall(CHILE)
        assert read_stats(reopened).q_weights == after != before
        assert [case.shown for case in reopened] == [[], [first.id]]


@pytest.mark.slow
def test_case_retained_through_another_connection_is_recalled_immediately(bank):
    bank.retain("How do I bake rye bread?", ["Find a recipe"], 1)
    with CaseBank.open() as other:
        case = other.retain(PERU, ["Look at an atlas"], 1)

    assert bank.recall(CHILE)[0].case == case


@pytest.mark.slow
def test_corrupt_weights_are_retrained(bank):
    bank.retain(PERU, ["Look at an atlas"], 1)
    before = bank.recall(CHILE)
    bank.q_state.set_weights(b"invalid")

    assert bank.recall(CHILE) == before


@pytest.mark.parametrize(
    ("task", "plan", "reward"), [(" ", ["a"], 1), ("Q", "a step", 1), ("Q", ["a"], 5)]
)
def test_invalid_case_is_rejected(bank, task, plan, reward):
    with pytest.raises(MementoError):
        bank.retain(task, plan, reward)
    assert len(bank) == 0


def test_bank_files_are_accessible_only_to_their_owner(bank, home):
    assert {stat.S_IMODE(file.stat().st_mode) for file in home.iterdir()} == {0o600}
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


@pytest.mark.parametrize("problem", ["damaged", "newer", "not a Memento bank"])
def test_unusable_file_is_not_modified(tmp_path, problem):
    path = tmp_path / "bank.sqlite"
    if problem == "damaged":
        path.write_bytes(b"years of notes" * 100)
    else:
        if problem == "newer":
            CaseBank.open(path).close()
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript("CREATE TABLE other (a); PRAGMA user_version = 99")
    before = path.read_bytes()

    with pytest.raises(MementoError, match=problem):
        CaseBank.open(path)
    assert path.read_bytes() == before


def test_full_disk_is_reported_and_loses_no_case(bank):
    bank.store_case(Case(PERU, ["a"], 1))
    bank._db.execute_sql(f"PRAGMA max_page_count = {bank._db.query_value('PRAGMA page_count')}")

    with pytest.raises(MementoError, match="free space"):
        bank.store_case(Case("long " * 9_000, ["a"], 1))
    assert len(bank) == 1
