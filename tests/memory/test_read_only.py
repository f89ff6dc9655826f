import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memento_tui import Case, CaseBank, Run

RELEASED_BANK = Path(__file__).parents[1] / "fixtures/release-0.1/bank.sqlite"
# Without this capability, file permissions apply to root too.
COMMAND_PREFIX = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

pytestmark = pytest.mark.skipif(
    bool(COMMAND_PREFIX and not shutil.which("setpriv")), reason="no setpriv"
)


def run_read_only(home, *arguments):
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    command = [*COMMAND_PREFIX, sys.executable, "-m", "memento_tui", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    return result


@pytest.mark.slow
@pytest.mark.parametrize("state", ["closed", "open", "wal without shm", "version 1"])
def test_read_only_home_allows_history_show_and_export(home, tmp_path, state):
    home.mkdir()
    with CaseBank.open(
        home / "bank.sqlite" if state == "open" else tmp_path / "bank.sqlite"
    ) as bank:
        bank.store_case(Case("What causes the tides?", ["Search"], 1))
        bank.history.save_run(Run("run", "t", "Light or ferry?", "Light or ferry?"))
        if state == "closed":
            bank.close()
        for suffix in {"closed": [""], "wal without shm": ["", "-wal"]}.get(state, []):
            shutil.copy(tmp_path / f"bank.sqlite{suffix}", home)
        if state == "version 1":
            shutil.copy(RELEASED_BANK, home)

        assert "Light or ferry?" in run_read_only(home, "history").stdout
        assert "Light or ferry?" in run_read_only(home, "show", "last").stdout
        run_read_only(home, "bank", "export", tmp_path / "cases")
        assert "tides" in (tmp_path / "cases").read_text()
        assert "read-only" in run_read_only(home, "bank", "delete", "last").stderr


def test_restore_reports_a_read_only_bank(home):
    CaseBank.open().close()

    result = run_read_only(home, "bank", "restore", RELEASED_BANK)

    assert (result.returncode, "it is read-only" in result.stderr) == (1, True)
