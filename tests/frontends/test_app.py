import subprocess
import sys

import pytest

from memento_tui.memory.stats import read_stats
from tests.support.models import ErrorReply, StalledReply, extract_text, make_plan, make_tool_call
from tests.support.screen import open_app

pytestmark = pytest.mark.slow


async def test_rated_case_is_recalled_after_a_restart(models, notes, bank):
    models.planner = [
        make_plan("Consult the keeper's notes"),
        "It is **41** metres [1].",
        "Also 41.",
    ]
    models.executor = [make_tool_call("search_files", query="lighthouse"), "41 metres [1]"]

    async with open_app() as ui:
        await ui.send_line(f'How tall is the lighthouse? @"{notes}"')
        await ui.wait_for_text("Was this useful?")
        for expected_text in (
            "It is 41 metres [1].",
            "✓ 1 Consult",
            "search_files ✓",
            "lighthouse.md",
        ):
            assert expected_text in ui.text
        await ui.press("shift+tab", "shift+tab", "enter")
        await ui.wait_for_text("query: lighthouse")
        await ui.press("ctrl+y")
        await ui.wait_for_text("Q fine-tuned")
    initial_weights = read_stats(bank).q_weights

    async with open_app() as ui:
        await ui.send_line("What is the lighthouse's height?")
        await ui.wait_for_text("Was this useful?")
        assert "▲ How tall is the lighthouse?" in ui.text
        assert "worked · similarity 0." in ui.text
        await ui.press("ctrl+n")
        await ui.wait_for_text("2 in the bank")

    assert "Consult the keeper's notes" in extract_text(models.requests["planner"][-1])
    first_case, second_case = bank
    assert (first_case.reward, second_case.reward, second_case.shown) == (1, 0, [first_case.id])
    assert read_stats(bank).q_weights not in (initial_weights, None)


async def test_prompt_accepts_input_while_the_answer_streams(models):
    reply = StalledReply("FINAL ANSWER: The first half", " and the second.")
    models.planner = [reply]

    async with open_app() as ui:
        await ui.press(*"Why?", "enter")
        await ui.wait_for_text("The first half")
        await ui.press(*"a", "ctrl+j", *"b")
        reply.release.set()
        await ui.wait_for_text("The first half and the second.")
        assert ui.app.prompt.text == "a\nb"


async def test_escape_cancels_the_run_and_restores_the_question(models):
    models.planner, models.executor = [make_plan("Wait")], [StalledReply()]

    async with open_app() as ui:
        await ui.send_line("Slow?")
        await ui.wait_for_text("Wait · running")
        await ui.press("escape")
        await ui.wait_for_text("Wait · stopped")
        await ui.wait_until(lambda: ui.app.prompt.text == "Slow?")


async def test_rating_key_toggles_and_rating_command_stores_a_reason(models, bank):
    models.planner = ["Blue."]

    async with open_app(size=(80, 24)) as ui:
        await ui.send_line("Which colour?")
        await ui.wait_for_text("Was this useful?")
        await ui.press("ctrl+y", "ctrl+y")
        await ui.wait_for_text("Rating removed")
        assert len(bank) == 0
        await ui.send_line("/down it is green")
        await ui.wait_for_text("Rated down")
        await ui.send_line("/new")
        await ui.wait_until(lambda: "Which colour?" not in ui.text)

    assert [(case.plan, case.reason) for case in bank] == [(["Answer directly"], "it is green")]


async def test_invalid_input_shows_an_error_and_restores_the_question(models, home):
    home.mkdir()
    (home / "settings.toml").write_text("k = 99")
    models.planner = [ErrorReply(401), "Now it works."]

    async with open_app() as ui:
        await ui.wait_for_text("The setting 'k'")
        (home / "settings.toml").write_text("k = 2")
        await ui.send_line("")
        await ui.wait_for_text("The question is empty")
        await ui.send_line("Well? @missing.pdf")
        await ui.wait_for_text("Cannot attach missing.pdf")
        await ui.press(*["backspace"] * len("@missing.pdf"), "enter")
        await ui.wait_for_text("rejected the API key")
        await ui.wait_until(lambda: ui.app.prompt.text == "Well? ")
        await ui.press("enter")
        await ui.wait_for_text("Now it works.")


async def test_markup_and_escape_sequences_are_not_interpreted_in_any_pane(models, tmp_path):
    markup = "[/foo][@click=app.quit]x\x1b[2J"
    (tmp_path / "[b].md").write_text(f"# {markup}\n\n" + "Some plain words follow here. " * 9)
    models.planner = [make_plan(markup), f"Said {markup} &#27;[2J [1]"]
    models.executor = [make_tool_call("search_files", query=markup), markup]

    async with open_app(size=(180, 40)) as ui:
        await ui.send_line(f"{markup} @{tmp_path}/[b].md")
        await ui.wait_for_text("Was this useful?")

        assert ui.text.count("[/foo][@click=app.quit]x") == 6
        assert "Attached: [b].md" in ui.text
        await ui.press("tab", "o", "k")
        assert ui.app.prompt.text == "ok"
        assert "\x1b" not in ui.text


async def test_web_search_after_a_file_read_requires_consent(models, site, notes):
    site.add_page("/search", '{"results": []}')
    models.planner = [make_plan("Work"), "Done."]
    searches = [make_tool_call("web_search", query=f"ferry {n}") for n in ("one", "two")]
    models.executor = [make_tool_call("read_file", path="ferry.txt"), *searches, "Done."]

    async with open_app() as ui:
        await ui.send_line(f'Ferry? @"{notes}"')
        await ui.wait_for_text("Allow once")
        await ui.press("escape")
        await ui.wait_until(lambda: "Allow once" in ui.text and "ferry two" in ui.text)
        await ui.press("down", "enter")
        await ui.wait_for_text("Was this useful?")

    assert site.requested_paths == ["/search?q=ferry+two&format=json"]


async def test_history_browser_edits_the_rating_reason_and_lesson(models, ask, bank):
    models.planner, models.lesson = ["Blue.", "Seven."], lambda request: "Check a chart."
    await ask("Which colour?")
    await ask("Which number?")

    async with open_app(size=(80, 24)) as ui:
        await ui.press("ctrl+o")
        await ui.wait_for_text("Seven.")
        await ui.press("down", "ctrl+n")
        await ui.wait_for_text("Lesson: Check a chart.")
        await ui.press("ctrl+r")
        await ui.wait_for_text("3 incomplete")
        await ui.press("3", "enter")
        await ui.wait_until(lambda: "Reason: incomplete" in ui.text and "Lesson: Check" in ui.text)
        await ui.press("ctrl+t")
        await ui.wait_for_text("Later planners")
        await ui.press("backspace", *" twice", "enter")
        await ui.wait_for_text("Lesson: Check a chart twice")
        await ui.press("escape", "ctrl+l")
        await ui.wait_for_text("Too early to tell")

    (case,) = bank
    assert (case.task, case.reward, case.reason) == ("Which colour?", 0, "incomplete")


async def test_key_setting_binds_a_command_that_has_no_default_key(models, home):
    home.mkdir()
    (home / "settings.toml").write_text('[keys]\nmodel = "f9"\n')

    async with open_app() as ui:
        await ui.wait_for_text("planner + executor")
        await ui.press("f9")
        await ui.wait_for_text("The planner and executor")


def test_the_first_paint_imports_no_slow_module():
    code = "import memento_tui.cli.interactive, memento_tui.frontends.tui.app"
    code += "; import sys; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    slow_modules = {"apsw", "litellm", "markdown_it", "mcp", "torch", "memento_tui.records"}
    assert slow_modules.intersection(loaded_modules) == set()
