import pytest

from memento_tui import Case, CaseBank, MementoError
from memento_tui.memory.storage import backups
from memento_tui.records import Run

PERU = "What is the capital of Peru?"


@pytest.mark.slow
def test_restore_updates_an_open_bank_and_saves_the_previous_contents(bank, tmp_path):
    first = bank.retain(PERU, ["Look at an atlas"], 1)
    bank.history.save_run(Run("run", "t", PERU, PERU))
    bank.back_up(tmp_path / "backup")
    bank.forget(first.id)
    bank.retain("How do I bake rye bread?", ["Find a recipe"], 1)

    saved_path = backups.restore_backup(tmp_path / "backup", bank.path)

    assert ([hit.case for hit in bank.recall(PERU)], len(bank.history)) == ([first], 1)
    with CaseBank.open(saved_path) as replaced:
        assert [case.plan for case in replaced] == [["Find a recipe"]]


def test_corrupt_file_is_neither_restored_from_nor_overwritten(bank, tmp_path):
    bank.store_case(Case(PERU, ["a"], 1))
    bank.back_up(valid := tmp_path / "valid")
    (damaged := tmp_path / "damaged").write_bytes(
        corrupt_data := valid.read_bytes()[:9_000] + bytes(99_999)
    )

    with pytest.raises(MementoError, match="damaged"):
        backups.restore_backup(damaged, bank.path)
    assert len(bank) == 1
    assert backups.restore_backup(valid, damaged).read_bytes() == corrupt_data
