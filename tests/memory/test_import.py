import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memento_tui import Case, CaseBank, MementoError
from memento_tui.memory.transfer.exporter import export_cases
from memento_tui.memory.transfer.importer import (
    ImportResult,
    import_cases,
    list_imports,
    undo_import,
)

PLAN = json.dumps({"plan": [{"id": 1, "description": "Look it up"}]})
ROWS = [
    {"case": "Wo liegt Köln?", "plan": PLAN, "case_label": "positive"},
    {"question": "Who wrote Emma?", "plan": PLAN, "reward": 0},
]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
ACTIONS = st.tuples(
    st.sampled_from([0, 1]), st.sampled_from("ab"), st.sampled_from([0, 1, "forget", "pin", "swap"])
)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
        LINES.encode("utf-16"),
        json.dumps(ROWS, indent=2).encode(),
        b"Task,Plan,Rating\r\nWo liegt K\xc3\xb6ln?,Look it up,Up\r\n"
        b"Who wrote Emma?,1. Look it up,0\r\n",
        "Cases\n\nrating;task;plan\nTRUE;Wo liegt Köln?;Look it up\n;;\n"
        "FALSE;Who wrote Emma?;Look it up".encode("utf-16"),
    ],
)
def test_reference_cases_import_once_in_every_encoding_and_format(bank, tmp_path, data):
    (tmp_path / "cases").write_bytes(data)

    assert import_cases(bank, tmp_path / "cases", dry_run=True) == ImportResult(new=2)
    assert import_cases(bank, tmp_path / "cases") == ImportResult(new=2)
    assert import_cases(bank, tmp_path / "cases") == ImportResult(same=2)
    assert [(case.task, case.plan, case.reward) for case in bank] == [
        ("Wo liegt Köln?", ["Look it up"], 1),
        ("Who wrote Emma?", ["Look it up"], 0),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"task": "cut', "not valid JSON"),
        ('{"task": "Q", "plan": []}', "no reward"),
        ('{"task": "Q", "plan": [], "reward": "maybe"}', "not 1 or 0"),
        ('{"version": 2}', "newer Memento"),
    ],
)
def test_invalid_row_is_reported_and_nothing_is_imported(bank, tmp_path, row, cause):
    (tmp_path / "cases").write_text(f"{LINES}\n{row}\n", encoding="utf-8")

    with pytest.raises(MementoError, match=f"line 3: .*{cause}"):
        import_cases(bank, tmp_path / "cases")
    assert len(bank) == 0


def test_skip_bad_imports_the_valid_rows(bank, tmp_path):
    (tmp_path / "cases").write_text(LINES.replace("\n", '\n{"task": "cut\n'), encoding="utf-8")

    result = import_cases(bank, tmp_path / "cases", skip_invalid=True)

    assert (result.new, result.invalid_rows) == (2, ("line 2: it is not valid JSON",))


def test_oversized_line_names_the_limit_and_counts_as_one_row(bank, tmp_path):
    row = json.dumps({"task": "x" * 21 * 2**20, "plan": [], "reward": 1})
    (tmp_path / "cases").write_text(f"{row}\n{LINES}\n", encoding="utf-8")

    result = import_cases(bank, tmp_path / "cases", skip_invalid=True)

    assert (result.new, result.invalid_rows) == (
        2,
        ("line 1: it is longer than the limit of 20 MB",),
    )


def test_import_never_overrides_a_local_rating(bank, tmp_path):
    bank.store_case(Case("Q", ["a"], 1, id="same"))
    export_cases(bank, tmp_path / "old")
    bank.store_case(Case("Q", ["a"], 0, id="same"))

    assert import_cases(bank, tmp_path / "old") == ImportResult(conflicting=1)
    assert [case.reward for case in bank] == [0]


def test_deleted_case_is_not_reimported_from_any_format(bank, tmp_path):
    bank.store_case(Case("Q", ["a"], 1, id="gone"))
    export_cases(bank, tmp_path / "own")
    export_cases(bank, tmp_path / "reference", reference_format=True)
    assert import_cases(bank, tmp_path / "reference") == ImportResult(same=1)
    bank.delete_permanently(["gone"])

    for name, mine in itertools.product(("own", "reference"), (False, True)):
        assert import_cases(bank, tmp_path / name, mine=mine) == ImportResult(conflicting=1)
    assert (len(bank), list_imports(bank)) == (0, [])


@pytest.mark.slow
@given(st.lists(ACTIONS, max_size=10))
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_banks_that_exchange_exports_converge(tmp_path_factory, actions):
    directory = tmp_path_factory.mktemp("machines")
    with CaseBank.open(directory / "one") as first, CaseBank.open(directory / "two") as second:

        def exchange_exports():
            for number, bank in enumerate((first, second)):
                export_cases(bank, directory / f"{number}.jsonl", replace_existing=True)
            for number, bank in enumerate((second, first)):
                import_cases(bank, directory / f"{number}.jsonl", mine=True)

        for machine, id, action in actions:
            bank = (first, second)[machine]
            if action in (0, 1):
                bank.store_case(Case(id, ["a"], action, id=id))
            elif action == "swap":
                exchange_exports()
            elif bank.cases.get_case(id):
                (bank.set_pinned if action == "pin" else bank.forget)(id)
        exchange_exports()

        assert {case.id: case for case in first} == {case.id: case for case in second}


def test_later_rating_wins_with_mine_and_the_import_can_be_undone(bank, tmp_path):
    old = [Case(id, ["a"], 1, id=id, rated_at="2020-01-01T00:00:00.000+00:00") for id in "ab"]
    with CaseBank.open(tmp_path / "laptop") as laptop:
        for case in old:
            bank.store_case(case)
            laptop.store_case(case)
        laptop.store_case(Case("a", ["a"], 0, id="a"))
        laptop.forget("b")
        laptop.store_case(Case("c", ["a"], 1, id="c"))
        export_cases(laptop, tmp_path / "laptop.jsonl")

    result = import_cases(bank, tmp_path / "laptop.jsonl", mine=True)
    merged = [(case.id, case.reward, case.origin) for case in bank]
    undo_import(bank, result.id)

    assert result == ImportResult(new=1, updated=1, deleted=1)
    assert merged == [("a", 0, "laptop.jsonl (import 1)"), ("c", 1, "laptop.jsonl (import 1)")]
    assert sorted(bank, key=lambda case: case.id) == old
