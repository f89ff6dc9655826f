"""Deleted text is in no file of the home directory."""

import os
import resource
import signal

import pytest

from memento_tui import Case, CaseBank, Hit, MementoError, Run, paths
from memento_tui.memory.transfer.exporter import export_cases
from memento_tui.memory.transfer.importer import import_cases
from memento_tui.util.private_files import write_private_text
from tests.support.models import make_plan, make_tool_call

WORD = "xylophon"


def find_files_with_word(home):
    files = (path for path in home.rglob("*") if path.is_file())
    return [path.name for path in files if WORD.encode() in path.read_bytes()]


@pytest.mark.slow
async def test_piped_text_is_erased_with_its_last_run(ask, models, bank, home):
    models.planner = [make_plan("Read"), "Done."] * 2
    models.executor = [make_tool_call("search_files", query="player"), "Done."] * 2
    paste = paths.save_paste(f"The {WORD} player is 41.".encode())
    first, _ = await ask("Who?", [paste])
    second, _ = await ask("Who?", [paste], bank="work")

    bank.delete_permanently([first.id])
    assert paste.exists()
    with CaseBank.open(paths.get_bank_path("work")) as work:
        work.delete_permanently([second.id])
        assert find_files_with_word(home) == []


@pytest.mark.slow
async def test_deleted_file_is_erased_from_the_index(tool, notes, home):
    (notes / "old.txt").write_text(f"The {WORD} player is 41.")
    await tool("search_files", [notes], query="player")
    assert find_files_with_word(home)

    (notes / "old.txt").unlink()
    await tool("search_files", [notes], query="player")

    assert find_files_with_word(home) == []


@pytest.mark.parametrize("is_unrated_first", [False, True])
def test_deletion_imported_as_mine_erases_the_text(bank, home, tmp_path, is_unrated_first):
    case = Case(f"Who is the {WORD} player?", ["Ask"], 1, rated_at="2020-01-01T00:00:00.000+00:00")
    bank.store_case(case)
    bank.history.save_run(Run(case.id, "t", case.task, case.task))
    bank.history.save_run(Run("later", "u", "Other", "Other", cases=(Hit(case, 1, 1),)))
    with CaseBank.open(tmp_path / "laptop") as laptop:
        laptop.store_case(case)
        if is_unrated_first:
            laptop.forget(case.id)
            export_cases(laptop, tmp_path / "first.jsonl")
            import_cases(bank, tmp_path / "first.jsonl", mine=True)
            assert len(bank.history) == 2
        laptop.delete_permanently([case.id])
        export_cases(laptop, tmp_path / "second.jsonl")

    import_cases(bank, tmp_path / "second.jsonl", mine=True)

    assert find_files_with_word(home) == []
    assert (len(bank), len(bank.history)) == (0, 1)


def test_deletion_removes_temporary_files_of_killed_commands(bank, home):
    bank.store_case(Case("Any", ["Ask"], 1, id="any"))
    for name in (".0123456789ab.restoring", "backups/.0123456789ab.part", "cache/pasted-1.txt"):
        write_private_text(home / name, WORD)
        os.utime(home / name, (0, 0))

    bank.delete_permanently(["any"])

    assert find_files_with_word(home) == []


def test_truncated_paste_is_never_reused():
    data, limits = b"word " * 10_000, resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
    try:
        with pytest.raises(MementoError, match="Cannot write"):
            paths.save_paste(data)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)

    assert paths.save_paste(data).read_bytes() == data


@pytest.mark.slow
def test_deletion_erases_the_text_and_lists_the_backups_that_contain_it(bank, home, tmp_path):
    bank.back_up(tmp_path / "before")
    case = bank.retain("Where is xylophonist buried?", ["Ask the xylophonist"], 1)
    bank.history.save_run(Run(case.id, "t", case.task, case.task, answer="xylophonist " * 2_000))
    bank.history.save_run(Run("later", "u", "Other", "Other", cases=(Hit(case, 1, 1),)))
    bank.back_up(tmp_path / "after")

    backup_paths = bank.delete_permanently([case.id])

    assert backup_paths == [tmp_path / "after"]
    assert not any(b"xylophon" in file.read_bytes() for file in home.iterdir())
    assert (len(bank), len(bank.history), bank.recall(case.task)) == (0, 1, [])
