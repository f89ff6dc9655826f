"""The app while another process uses the same bank."""

import asyncio
import threading
from contextlib import closing

import apsw
import pytest

from memento_tui import Case, Run
from memento_tui.records import Step
from tests.support.screen import open_app

pytestmark = pytest.mark.slow


async def test_reads_do_not_wait_for_a_blocked_writer(models, bank):
    bank.history.save_run(Run("run", "t", "Which colour?", "q", status="answered", answer="Blue."))
    bank.store_case(Case("Which colour?", ["Check a chart"], 1, "run"))
    is_writing = threading.Event()

    async with open_app() as ui:
        await ui.wait_for_text("Ready")
        await ui.send_line("/open run")
        await ui.wait_for_text("Rated up")
        assistant_bank = ui.app.controller.assistant.bank

        def pin_case():
            is_writing.set()
            assistant_bank.set_pinned("run")

        # The sqlite3 module is another copy of SQLite, whose locks do not block this process.
        with closing(apsw.Connection(str(bank.path))) as other_connection:
            other_connection.execute("BEGIN IMMEDIATE")
            write_task = asyncio.create_task(asyncio.to_thread(pin_case))
            await ui.wait_until(is_writing.is_set)
            for command, expected_text in [
                ("/history", "Type to search"),
                ("/bank", "1. Check a chart"),
                ("/spending", "No model has been called yet"),
                ("/lesson", "Later planners"),
            ]:
                await ui.send_line(command)
                await ui.wait_for_text(expected_text)
                await ui.press("escape")
            await ui.send_line("/new")
            await ui.send_line("/open run")
            await ui.wait_for_text("Rated up")
            assert not write_task.done()
        await write_task

    assert bank.cases.get_case("run").pinned


async def test_running_run_is_labelled_and_resume_is_offered_only_after_it_stops(models, bank):
    bank.history.save_run(Run("run", "t", "Slow work?", "q", plan=(Step(1, "Look"),)))

    async with open_app() as ui:
        with bank.history.lock_run("run"):
            await ui.send_line("/history")
            await ui.wait_for_text("running  Slow work?")
            await ui.wait_for_text("f5 Again")
            assert "Resume" not in ui.text
            await ui.press("enter")
            await ui.wait_for_text("1 Look")
            await ui.wait_for_text("No tool was called yet.")
            assert "Still running." in ui.text
            assert "/resume" not in ui.text
            await ui.send_line("/resume")
            await ui.wait_for_text("Run run is still running")

        await ui.press("ctrl+o")
        await ui.wait_for_text("f6 Resume")
        await ui.press("enter")
        await ui.wait_for_text("/resume continues")
