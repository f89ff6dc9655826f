"""Text snapshots of each screen at two sizes. UPDATE_SNAPSHOTS=1 regenerates them."""

import asyncio
import os
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import apsw
import pytest

from memento_tui import Case, Hit, Run
from memento_tui.records import Claim, Source, Step, ToolUse, Usage
from tests.support.screen import open_app

pytestmark = pytest.mark.slow

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")
TIMESTAMP = "2027-01-04T12:00:00.000+00:00"
QUOTE = "The lighthouse is 41 metres tall."
CASE = Case("How tall is the mast?", ["Search the notes"], 1, "mast", rated_at=TIMESTAMP)
RUN = Run(
    *("run", "thread", "How tall is the lighthouse?", "How tall is the lighthouse?"),
    started_at=TIMESTAMP,
    status="answered",
    answer="The lighthouse is **41 metres** tall [1]. It is red [unverified].",
    plan=(Step(1, "Search the notes", state="done"), Step(2, "查找高度", (1,), state="failed")),
    cases=(Hit(CASE, 0.71, 0.55),),
    calls=(ToolUse(1, 1, "search_files", {"query": "lighthouse"}, QUOTE, False, 0.2),),
    sources=(Source(1, "Skarv light", "/notes/light.md, line 3", QUOTE, f"It is old. {QUOTE}"),),
    claims=(Claim(QUOTE, "matched", (1,)), Claim("It is red.", "unverified", (), "no match")),
    usage=Usage(1_200, 80, 0.004),
    seconds=3.2,
)
# An input that starts with a slash is submitted as a command. Any other is a key press.
INPUTS_BY_SCREEN = {
    "start": [],
    "answer": ["/open run"],
    "plan": ["f2"],
    "tool log": ["f2"],
    "cases": ["f2"],
    "choice": ["f2", "/source"],
    "source": ["enter"],
    "reason": ["escape", "ctrl+r"],
    "history": ["escape", "ctrl+o"],
    "bank": ["escape", "f3"],
    "editor": ["enter"],
    "learning": ["escape", "escape", "ctrl+l"],
    "help": ["escape", "f1"],
    "themes": ["escape", "/theme"],
    "models": ["escape", "/model"],
    "spending": ["escape", "/spending"],
    "palette": ["escape", "ctrl+p"],
}


@pytest.fixture
def utc_timezone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", [(120, 30), (80, 24)])
async def test_each_screen_matches_its_snapshot(models, bank, utc_timezone, size):
    bank.history.save_run(RUN)
    for number in range(40):
        fields = {"shown": ["mast"] * (number % 4 > 0), "reward": int(number % 4 > 0)}
        bank.store_case(
            replace(CASE, id=str(number), task=f"How tall is tower {number}?", **fields)
        )
    bank.store_case(CASE)
    snapshot_path = SNAPSHOT_DIRECTORY / f"{size[0]}x{size[1]}.txt"
    is_updating = os.environ.get("UPDATE_SNAPSHOTS")
    expected = "" if is_updating else snapshot_path.read_text(encoding="utf-8")

    async with open_app(size=size) as ui:

        def take_snapshot(name):
            return "\n".join([f"=== {name}", *map(str.rstrip, ui.text.splitlines()), "===\n"])

        await ui.wait_for_text("Ready")
        # The last digits of the predictions differ between processors.
        with closing(apsw.Connection(str(bank.path))) as connection:
            connection.set_busy_timeout(60_000)
            connection.execute("DELETE FROM forecasts")
        for name, inputs in INPUTS_BY_SCREEN.items():
            if ui.app.screen.has_class("wide") and inputs == ["f2"]:
                continue
            for entry in inputs:
                await (ui.send_line(entry) if entry.startswith("/") else ui.press(entry))
            if is_updating:
                await asyncio.sleep(1)
                expected += take_snapshot(name)
            else:
                await ui.wait_until(
                    lambda name=name, expected=expected: take_snapshot(name) in expected
                )
    if is_updating:
        snapshot_path.write_text(expected, encoding="utf-8")
