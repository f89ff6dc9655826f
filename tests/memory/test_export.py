import json

import pytest

from memento_tui import Case, CaseBank, MementoError
from memento_tui.memory.transfer.exporter import ExportFilter, export_cases
from memento_tui.memory.transfer.importer import (
    import_cases,
)


def test_export_and_import_round_trip(bank, tmp_path):
    bank.store_case(Case("龙井\u2028茶?", ["a", "b"], 0, shown=["x"], reason="wrong", local=True))
    export_cases(bank, tmp_path / "cases.jsonl")

    with CaseBank.open(tmp_path / "other.sqlite") as other:
        import_cases(other, tmp_path / "cases.jsonl")
        assert list(other) == list(bank)


def test_export_overwrites_neither_an_existing_file_nor_the_bank(bank, tmp_path):
    (tmp_path / "mine").write_text("precious")

    with pytest.raises(MementoError, match="--force"):
        export_cases(bank, tmp_path / "mine")
    with pytest.raises(MementoError, match="the bank itself"):
        export_cases(bank, bank.path, replace_existing=True)
    assert (tmp_path / "mine").read_text() == "precious"


@pytest.mark.slow
def test_imported_export_gives_the_same_recall_results(bank, tmp_path):
    for number, country in enumerate(["Peru", "Chile", "Bolivia", "Nepal", "Laos", "Mali"]):
        task = f"What is the capital of {country}?"
        shown = [hit.case.id for hit in bank.recall(task)]
        bank.retain(task, ["Guess" if number % 2 else "Look at an atlas"], 1 - number % 2, shown)
    export_cases(bank, tmp_path / "all")

    with CaseBank.open(tmp_path / "new") as new:
        import_cases(new, tmp_path / "all")
        for mode in ("similar", "learned"):
            old_hits, new_hits = (b.recall("Capital of Togo?", mode=mode) for b in (bank, new))
            assert [hit.case for hit in old_hits] == [hit.case for hit in new_hits] != []


@pytest.mark.parametrize(
    ("selection", "expected_tasks"),
    [
        (ExportFilter(since="2021-01-01"), ["Tides in KÖLN"]),
        (ExportFilter(until="2020-06-20"), ["Bread"]),
        (ExportFilter(reward=0), ["Bread"]),
        (ExportFilter(search="köln tide"), ["Tides in KÖLN"]),
    ],
)
def test_export_applies_the_filter(bank, tmp_path, selection, expected_tasks):
    bank.store_case(Case("Bread", ["a"], 0, rated_at="2020-06-15T12:00:00.000+00:00"))
    bank.store_case(Case("Tides in KÖLN", ["a"], 1))

    export_cases(bank, tmp_path / "some", selection=selection)

    lines = (tmp_path / "some").read_bytes().splitlines()
    assert [json.loads(line)["task"] for line in lines] == expected_tasks


def test_export_keys_keep_their_order(bank, tmp_path):
    for case_id in ("kept", "removed"):
        bank.store_case(Case("Q", ["a"], 1, id=case_id))
    bank.forget("removed")

    export_cases(bank, tmp_path / "cases")

    assert [
        " ".join(json.loads(line)) for line in (tmp_path / "cases").read_text().splitlines()
    ] == [
        "version id task plan reward shown local imported pinned reason lesson planner executor"
        " rated_at changed_at private",
        "version id deleted_at digest erased",
    ]
