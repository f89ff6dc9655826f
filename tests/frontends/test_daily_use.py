import asyncio

import keyring
import pyperclip
import pytest
from keyring.backend import KeyringBackend
from textual import events

from memento_tui import Settings, credentials
from memento_tui.records import Run
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call
from tests.support.screen import open_app

pytestmark = pytest.mark.slow


class InMemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, name):
        return self.passwords.get(name)

    def set_password(self, service, name, key):
        self.passwords[name] = key


@pytest.fixture
def first_launch(models, monkeypatch):
    for variable in ("PLANNER", "EXECUTOR", "API_BASE"):
        monkeypatch.delenv(f"MEMENTO_{variable}")
    monkeypatch.setenv("MEMENTO_LOCAL_SERVERS", f"{models.url}/v1 {models.url}")


async def test_first_launch_lists_discovered_models_then_tests_and_saves_the_selection(
    first_launch, models
):
    models.planner = ["OK", "Blue."]

    async with open_app() as ui:
        await ui.wait_for_text("openai/planner (served at")
        assert "SmolLM2" in ui.text
        await ui.press("down", "enter")
        await ui.wait_for_text("ollama/planner works")
        await ui.send_line("Which colour?")
        await ui.wait_for_text("Blue.")

    assert (Settings.load().executor, Settings.load().executor_api_base) == (
        "ollama/planner",
        models.url,
    )


async def test_typing_dismisses_the_welcome_dialog_and_reaches_the_prompt(
    first_launch, monkeypatch
):
    monkeypatch.setattr(
        "memento_tui.commands.controller.Controller.warm_up", lambda _: asyncio.sleep(0)
    )

    async with open_app() as ui:
        await ui.wait_for_text("Welcome")
        await ui.press(*"Why")
        await ui.wait_until(lambda: ui.app.prompt.text == "Why")


async def test_entered_api_key_is_verified_and_stored_in_the_keyring(models, home, monkeypatch):
    monkeypatch.setattr(credentials, "_secrets", {})
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := InMemoryKeyring())
    models.other = ["OK"]

    async with open_app() as ui:
        await ui.send_line(f"/planner anthropic/claude {models.url}")
        await ui.wait_for_text("system keyring")
        await ui.press(*"sk-typed-key")
        assert "typed-key" not in ui.text
        await ui.press("enter")
        await ui.wait_for_text("claude + executor")

    assert backend.passwords == {"ANTHROPIC_API_KEY": "sk-typed-key"}
    assert models.headers[-1]["x-api-key"] == "sk-typed-key"
    assert not any(b"typed-key" in file.read_bytes() for file in home.iterdir() if file.is_file())


async def test_model_that_fails_verification_is_not_saved(models, home):
    models.other = [ErrorReply(404)]

    async with open_app() as ui:
        await ui.send_line("/model openai/nothing")
        await ui.wait_for_text("does not know openai/nothing")

    assert not (home / "settings.toml").exists()


async def test_question_submitted_during_a_run_is_queued(models):
    models.planner = [first_reply := StalledReply("Bram", " Stoker."), "Florence."]

    async with open_app() as ui:
        await ui.send_line("Who wrote Dracula?")
        await ui.send_line("And his wife?")
        await ui.wait_for_text("1 queued")
        first_reply.release.set()
        await ui.wait_for_text("Florence.")

    assert "Bram Stoker." in extract_text(models.requests["planner"][1])


async def test_plan_review_edits_the_steps_before_execution(models, bank):
    models.planner, models.executor = [make_plan("One", "Two", "Three"), "Done."], ["a", "b"]

    async with open_app(review_plan=True) as ui:
        await ui.send_line("Well?")
        await ui.wait_for_text("Review the plan")
        await ui.press("ctrl+d", "shift+down", *"Step ", "enter")
        await ui.wait_for_text("Was this useful?")
        await ui.press("ctrl+y")
        await ui.wait_for_text("Rated up")

    assert [case.plan for case in bank] == [["Three", "Step Two"]]


async def test_interrupted_run_is_found_in_the_history_and_resumed(models, ask):
    models.planner = ["Blue.", make_plan("One", "Two"), "Done at last."]
    models.executor = [make_tool_call("run_python", code="6 * 7"), "a walrus", StalledReply(), "b"]
    async with open_app() as ui:
        await ui.send_line("Which colour?")
        await ui.wait_for_text("Was this useful?")
        await ui.send_line("Slow work?")
        await ui.wait_until(lambda: len(models.requests["executor"]) == 3)

    async with open_app() as ui:
        await ui.send_line("/history walrus")
        await ui.wait_for_text("cancelled  Slow work?")
        assert "Which colour?" not in ui.text
        await ui.press("enter")
        await ui.wait_until(
            lambda: all(text in ui.text for text in ("Blue.", "✓ 1 One", "run_python ✓"))
        )
        await ui.send_line("/resume")
        await ui.wait_for_text("Done at last")

    assert len(models.requests["executor"]) == 4


async def test_citation_opens_and_the_run_is_copied_saved_repeated_and_deleted(
    models, notes, tmp_path, bank, monkeypatch
):
    monkeypatch.setattr("pyperclip.copy", pyperclip.init_no_clipboard()[0])
    models.planner = [make_plan("Look"), "It is 41 metres tall.", "It is 42 metres tall."]
    models.executor = [make_tool_call("search_files", query="lighthouse"), "41"]

    async with open_app() as ui:
        await ui.send_line(f'How tall? @"{notes}"')
        await ui.wait_for_text("Was this useful?")
        await ui.click_text("[1]")
        await ui.wait_for_text("The lighthouse is 41 metres tall.")
        await ui.press("escape", "f4")
        await ui.wait_until(lambda: "lighthouse.md" in ui.app.clipboard)
        await ui.send_line(f"/save {tmp_path}/run.html")
        await ui.wait_for_text("Saved to")
        await ui.send_line("/again")
        await ui.wait_for_text("+ It is 42 metres tall.")
        await ui.send_line("/delete")
        await ui.wait_for_text("Delete this for good?")
        await ui.press("down", "enter")
        await ui.wait_for_text("Deleted")

    assert "<mark>" in (tmp_path / "run.html").read_text()
    assert len(bank.history) == 1


async def test_cases_are_imported_searched_edited_pinned_and_exported(models, bank, tmp_path):
    (tmp_path / "in.csv").write_text("task,plan,rating\nTides?,Look,up\nBread?,Bake,down\n")

    async with open_app() as ui:
        await ui.press("f3")
        await ui.wait_for_text("no cases yet")
        await ui.press("f7")
        await ui.wait_for_text("Import from")
        ui.app.focused.value = str(tmp_path / "in.csv")
        await ui.press("enter")
        await ui.wait_for_text("Whose cases")
        await ui.press("enter")
        await ui.wait_for_text("From in.csv")
        await ui.press(*"tid")
        await ui.wait_until(lambda: "Bread?" not in ui.text)
        await ui.press("f5")
        await ui.wait_for_text("pinned")
        await ui.press("enter")
        await ui.wait_for_text("Edit the case")
        await ui.press(*"Neap ", "enter")
        await ui.wait_for_text("imported  Neap Tides?")
        await ui.press("escape")
        await ui.send_line(f"/export {tmp_path}/out.jsonl")
        await ui.wait_for_text("Exported 2 cases")

    assert [(case.task, case.pinned) for case in bank] == [("Bread?", False), ("Neap Tides?", True)]


async def test_prompt_has_completion_and_input_history(models, notes, bank, monkeypatch):
    monkeypatch.chdir(notes.parent)
    bank.history.save_run(Run("old", "t", "An old question", "An old question"))

    async with open_app() as ui:
        await ui.wait_for_text("planner + executor")
        await ui.press(*"@my", "tab", *"li", "tab")
        assert ui.app.prompt.text == r"@my\ notes/lighthouse.md "
        await ui.press("enter")
        await ui.wait_for_text("Attached: lighthouse.md")
        await ui.press("up", "up")
        assert ui.app.prompt.text == "An old question"
        await ui.press("down", "down", *"/spe")
        await ui.wait_for_text("See what the models have cost")
        await ui.press("enter")
        await ui.wait_for_text("No model has been called yet")


async def test_long_paste_becomes_an_attachment(models):
    models.planner, models.executor = (
        [make_plan("Look"), "Found."],
        [make_tool_call("search_files", query="灯塔"), "x"],
    )

    async with open_app() as ui:
        ui.app.post_message(events.Paste("שלום עולם and more words\n" * 40_000 + "灯塔高41米"))
        await ui.wait_until(lambda: "pasted-" in ui.app.prompt.text)
        await ui.send_line("多高？")
        await ui.wait_for_text("Was this useful?")

    assert "灯塔高41米" in extract_text(models.requests["executor"][1])


async def test_panes_become_tabs_when_the_terminal_narrows_during_streaming(models):
    models.planner, models.executor = (
        [make_plan("Look closely"), reply := StalledReply("Half", " and whole.")],
        ["a"],
    )

    async with open_app() as ui:
        await ui.send_line("Well?")
        await ui.wait_for_text("Half")
        await ui.pilot.resize_terminal(80, 24)
        reply.release.set()
        await ui.wait_for_text("Half and whole")
        assert "Look closely" not in ui.text
        await ui.press("f2")
        await ui.wait_for_text("Look closely")
        await ui.click_text("Answer")
        await ui.wait_for_text("Half and whole")


async def test_user_key_bindings_and_themes_are_applied(models, home, bank):
    (home / "themes").mkdir()
    (home / "themes" / "mine.toml").write_text('primary = "#ff0000"')
    (home / "themes" / "bad.toml").write_text('primary = "reddish"')
    (home / "settings.toml").write_text('# Mine\ntheme = "mine"\nkeys = { up = "f9" }\n')
    models.planner = ["Blue."]

    async with open_app(size=(200, 40)) as ui:
        await ui.wait_for_text("bad.toml is skipped")
        await ui.send_line("Which colour?")
        await ui.wait_for_text("f9 ▲ yes")
        await ui.press("f9")
        await ui.wait_for_text("Rated up")
        await ui.send_line("/theme")
        await ui.wait_for_text("Enter keeps it")
        await ui.press("home")
        await ui.wait_until(lambda: ui.app.theme == "memento-contrast-dark")
        await ui.press("enter")
        await ui.wait_until(lambda: Settings.load().theme == "memento-contrast-dark")

    assert (home / "settings.toml").read_text().startswith("# Mine")


async def test_long_thread_is_mounted_one_page_at_a_time(models, bank):
    for index in range(200):
        bank.history.save_run(
            Run(f"r{index}", "t", f"Question {index}.", "q", status="answered", answer="Yes.")
        )

    async with open_app() as ui:
        await ui.send_line("/open last")
        await ui.wait_for_text("Question 199.")
        while "Question 195." not in ui.text:
            await ui.press("pageup")
        assert 0 < len(ui.app.query("RunView")) <= 4
        await ui.press("ctrl+o")
        await ui.wait_for_text("Type to search")
        await ui.press(*["pagedown"] * 8)
        await ui.wait_for_text("Question 119.")
