import shutil
from pathlib import Path

import pytest

from memento_tui import Case, CaseBank
from memento_tui.memory.storage import migrations
from memento_tui.memory.transfer.importer import import_cases

FIXTURES = Path(__file__).parent / "fixtures"
PERU = "What is the capital of Peru?"


def test_backup_is_made_before_a_migration(tmp_path, monkeypatch):
    with CaseBank.open(tmp_path / "bank") as bank:
        bank.store_case(Case(PERU, ["a"], 1))
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, "DELETE FROM cases"))
        CaseBank.open(tmp_path / "bank").close()

    (backup,) = (tmp_path / "backups").iterdir()
    with CaseBank.open(backup) as before:
        assert len(before) == 1


@pytest.mark.slow
def test_version_1_bank_and_export_are_readable(tmp_path):
    shutil.copy(FIXTURES / "bank-1.sqlite", tmp_path)

    with CaseBank.open(tmp_path / "bank-1.sqlite") as old, CaseBank.open(tmp_path / "new") as new:
        import_cases(new, FIXTURES / "export-1.jsonl", mine=True)
        assert list(old) == list(new)
        assert [(case.reward, case.reason, case.lesson) for case in old] == [
            (1, "", "Search the notes first."),
            (0, "wrong", ""),
        ]
        run = old.history.get_run(old.history.search_runs("lighthouse tall")[-1].id)
        assert run.sources[0].quote == "The lighthouse is 41 metres tall."
        assert old.recall(run.task)[0].case.id == run.id
        assert len(list(new.cases.list_tombstones())) == 1
