"""Threads of one process share no citation state."""

import asyncio
import random
import re

import pytest

from memento_tui import Assistant, Run
from memento_tui.records import Source
from memento_tui.views.reports import render_html
from tests.support.models import extract_text, make_plan, make_tool_call
from tests.support.screen import open_app

FACTS = {
    "lighthouse": "The lighthouse is 41 metres tall.",
    "ferry": "The ferry carries 230 passengers.",
    "harbour": "The harbour opened in 1893.",
    "bridge": "The bridge has 7 arches.",
    "museum": "The museum owns 5,400 maps.",
}


def script_reading_order(models):
    """The question lists the notes to read, in order, and the notes that the answer states."""

    def parse_question(request):
        return [
            part.split()
            for part in re.search(r"Read (.*); state (.*)\?", extract_text(request)).groups()
        ]

    def reply_as_planner(request):
        answer = " ".join(FACTS[name] for name in parse_question(request)[1])
        return answer if len(request["messages"]) > 2 else make_plan("Look")

    def reply_as_executor(request):
        remaining_names = parse_question(request)[0][len(request["messages"]) // 2 - 1 :]
        return (
            make_tool_call("read_file", path=f"{remaining_names[0]}.txt")
            if remaining_names
            else "Done."
        )

    models.planner, models.executor = reply_as_planner, reply_as_executor


@pytest.mark.slow
async def test_citation_numbers_are_independent_across_threads(models, tmp_path):
    (directory := tmp_path / "notes").mkdir()
    for name, fact in FACTS.items():
        (directory / f"{name}.txt").write_text(f"Nothing else is noted here. {fact}")
    script_reading_order(models)
    rng = random.Random(0)
    orders = [rng.sample(sorted(FACTS), rng.randint(1, len(FACTS))) for _ in range(24)]
    scenarios = [(order, rng.sample(order, min(len(order), 2))) for order in orders]

    async with Assistant() as assistant:

        def ask_question(order, stated_names):
            question = f"Read {' '.join(order)}; state {' '.join(stated_names)}?"
            return assistant.ask(question, [directory]).result()

        runs = [await ask_question(*scenario) for scenario in scenarios[:12]]
        runs += await asyncio.gather(*(ask_question(*scenario) for scenario in scenarios[12:]))

    # Each thread numbers passages in the order in which it reads them.
    for run, (order, stated_names) in zip(runs, scenarios, strict=True):
        numbers = {name: order.index(name) + 1 for name in stated_names}
        assert run.answer == " ".join(
            f"{FACTS[name][:-1]} [{numbers[name]}]." for name in stated_names
        )
        assert {s.n: s.quote for s in run.sources} == {numbers[n]: FACTS[n] for n in stated_names}


@pytest.mark.slow
async def test_saved_run_with_empty_quote_opens(models, bank, memento):
    source = Source(1, "Ferry", "/notes/ferry.txt", "", FACTS["ferry"])
    run = Run(
        "old", "t", "Ferry?", "Ferry?", status="answered", answer="230 [1].", sources=(source,)
    )
    bank.history.save_run(run)

    async with open_app() as ui:
        await ui.send_line("/open old")
        await ui.wait_for_text("230 [1].")
        await ui.send_line("/source 1")
        await ui.wait_for_text(FACTS["ferry"])

    assert FACTS["ferry"] in render_html([run])
    assert FACTS["ferry"] in memento("chat", piped="/open old\n/source 1\n").stdout
