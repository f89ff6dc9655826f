import subprocess
import sys
from itertools import pairwise

import pytest

from memento_tui import CaseBank
from tests.support import crash_injection

pytestmark = pytest.mark.slow


def test_sigkill_loses_no_acknowledged_rating(tmp_path):
    output = subprocess.check_output(
        [sys.executable, crash_injection.__file__, "kills", tmp_path, "12"]
    )

    assert output.startswith(b"12 kills lost none")


def test_concurrent_processes_share_a_new_bank_without_losing_weight_updates(tmp_path):
    subprocess.check_call([sys.executable, crash_injection.__file__, "concurrent", tmp_path, "8"])

    updates = [line.split() for line in (tmp_path / "updates").read_text().splitlines()]
    assert len(updates) >= 3
    assert all(earlier[1] == later[0] for earlier, later in pairwise(updates))
    with CaseBank.open(tmp_path / "bank") as bank:
        assert len(bank) == 24
