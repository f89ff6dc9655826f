"""The default profile's planner and executor, with a scripted caller and an in-memory toolbox."""

import pytest

from memento_tui import Case, Hit, events
from memento_tui.agent.answer_stream import AnswerStream
from memento_tui.agent.evidence import Evidence
from memento_tui.agent.guided.executor import GuidedExecutor
from memento_tui.agent.guided.planner import GuidedPlanner
from memento_tui.agent.state import RunContext, RunState, StepInput
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.errors import ModelError
from memento_tui.records import Passage, Reply, Step, ToolResult, ToolSpec, Usage
from tests.support.models import extract_text

TASK = "Where was the author of Emma born?"
AUTHOR = Passage("Emma", "https://example.org/emma", "Jane Austen wrote Emma.")
BIRTHPLACE = Passage("Austen", "https://example.org/austen", "Her birthplace is Steventon.")


class ScriptedCaller:
    def __init__(self, *texts, is_truncated=False):
        self.replies = [
            Reply(text=t, message={}, usage=Usage(), is_truncated=is_truncated) for t in texts
        ]
        self.prompts = []

    async def call_model(self, prompt, on_draft=events.ignore_event):
        self.prompts.append(extract_text(prompt.messages))
        return self.replies.pop(0)


class StaticToolbox:
    def __init__(self, **passages_by_tool):
        self.specs = tuple(ToolSpec(name, "", {}) for name in passages_by_tool)
        self.passages_by_tool, self.calls, self.ranking_queries = passages_by_tool, [], []

    async def call_tool(self, name, arguments):
        self.calls.append((name, next(iter(arguments.values()))))
        return ToolResult(passages=self.passages_by_tool[name])

    async def select_passages(self, query, passages, count):
        self.ranking_queries.append(query)
        return tuple(passages[:count])


def make_context(**fields):
    return RunContext(question=TASK, today="2027-01-01", limits=None, **fields)


async def decide_next(caller, state, **context_fields):
    planner = GuidedPlanner(
        caller, AnswerStream(events.ignore_event), StaticToolbox().select_passages
    )
    return await planner.decide_next(make_context(**context_fields), state)


async def execute_step(toolbox, caller, step_input, **context_fields):
    tools = ToolRunner(
        toolbox=toolbox, evidence=Evidence(), max_call_count=9, emit=events.ignore_event
    )
    executor = GuidedExecutor(caller, tools, toolbox.select_passages)
    return await executor.execute_step(make_context(**context_fields), step_input)


@pytest.mark.parametrize(
    ("reply", "is_truncated", "expected"),
    [
        (
            "1. Find the author.\n2. Find the town.\n3. More.",
            False,
            ["Find the author.", "Find the town."],
        ),
        ("1. Find the author.\n2. Find the to", True, ["Find the author."]),
        ("1. Find the height of Mount Fuji.", False, [f"Look up: {TASK}"]),
        ("No idea", False, [f"Look up: {TASK}"]),
    ],
)
async def test_plan_has_at_most_two_relevant_steps(reply, is_truncated, expected):
    plan = await decide_next(
        ScriptedCaller(reply, is_truncated=is_truncated), RunState(TASK, round=1)
    )

    assert [step.description for step in plan.steps] == expected
    assert [step.depends_on for step in plan.steps] == [(), (1,)][: len(expected)]


async def test_cases_become_examples_and_warnings():
    cases = (Case("Who wrote Ulysses?", ["Check a catalogue"], 1), Case("Who?", ["Guess"], 0))
    caller = ScriptedCaller("1. Find the author.")

    await decide_next(caller, RunState(TASK, round=1), cases=tuple(Hit(c, 1, 1) for c in cases))

    assert "1. Check a catalogue" in caller.prompts[0]
    assert "this did not work: Guess" in caller.prompts[0]


async def test_answer_reads_every_steps_passages_and_retries_an_echo():
    caller = ScriptedCaller("The author of Emma was born.", "In Steventon.\nQuestion: And then?")
    state = RunState(TASK, passages=dict.fromkeys((BIRTHPLACE, AUTHOR)), round=2)

    answer = await decide_next(caller, state)

    assert answer.text == "In Steventon."
    assert [AUTHOR.text in prompt for prompt in caller.prompts] == [True, False]
    assert all(BIRTHPLACE.text in prompt for prompt in caller.prompts)


async def test_answer_reads_intermediate_results_and_ranks_passages_with_them():
    caller, toolbox = ScriptedCaller("In Steventon."), StaticToolbox()
    steps = {
        1: Step(1, "Find the author.", state="done", result="It was Miss Austen."),
        2: Step(2, "Find the town.", (1,), state="done", result="Formatted passages."),
    }
    others = [Passage("Other", f"https://example.org/{n}", "Unrelated.") for n in range(2)]
    state = RunState(TASK, steps, dict.fromkeys((BIRTHPLACE, AUTHOR, *others)), round=2)
    planner = GuidedPlanner(caller, AnswerStream(events.ignore_event), toolbox.select_passages)

    await planner.decide_next(make_context(), state)

    assert toolbox.ranking_queries == [f"{TASK} It was Miss Austen."]
    assert "It was Miss Austen." in caller.prompts[0]
    assert "Formatted passages." not in caller.prompts[0]


async def test_empty_answer_is_an_error():
    with pytest.raises(ModelError, match="no answer"):
        await decide_next(ScriptedCaller(""), RunState(TASK, round=2))


async def test_step_with_dependents_returns_a_short_answer():
    toolbox = StaticToolbox(search_files=(AUTHOR,))
    step_input = StepInput(task=TASK, step=Step(1, "Find the author."), has_dependents=True)

    result = await execute_step(
        toolbox, ScriptedCaller("Jane Austen."), step_input, attachments=("a",)
    )

    assert (result.answer, result.passages) == ("Jane Austen.", (AUTHOR,))


async def test_dependent_step_searches_and_ranks_by_its_own_query():
    toolbox, query = StaticToolbox(search_files=(BIRTHPLACE,)), "Find the town. Jane Austen."
    first_step = Step(1, "Find the author.", state="done", result="Jane Austen.")
    step_input = StepInput(task=TASK, step=Step(2, "Find the town."), dependencies=(first_step,))

    result = await execute_step(toolbox, ScriptedCaller(), step_input, attachments=("a",))

    assert (toolbox.calls, toolbox.ranking_queries) == ([("search_files", query)], [query])
    assert result.passages == (BIRTHPLACE,)


@pytest.mark.parametrize(
    ("task", "attachments", "expected_tools"),
    [
        ("What is 6 × 7?", (), ["run_python"]),
        ("Summarize https://example.org/emma", (), ["fetch_page"]),
        (TASK, ("notes",), ["search_files", "read_file"]),
        (TASK, (), ["web_search", "fetch_page", "fetch_page"]),
    ],
)
async def test_tools_follow_from_the_task(task, attachments, expected_tools):
    empty_tools = dict.fromkeys(("run_python", "fetch_page", "search_files", "read_file"), ())
    toolbox = StaticToolbox(web_search=(AUTHOR, BIRTHPLACE), **empty_tools)

    await execute_step(
        toolbox,
        ScriptedCaller(),
        StepInput(task=task, step=Step(1, "Look")),
        attachments=attachments,
    )

    assert [name for name, _ in toolbox.calls] == expected_tools
