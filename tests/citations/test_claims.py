import pytest
from hypothesis import given
from hypothesis import strategies as st

from memento_tui import Assistant
from memento_tui.citations.claims import verify_answer
from memento_tui.citations.verifier import UnverifiedClaim, Verdict
from memento_tui.records import Claim, Passage
from tests.support.citations import check_answer
from tests.support.models import extract_text, make_plan, make_tool_call

LIGHTHOUSE_TEXT = (
    "The Skarv lighthouse stands on a reef. It is 41 metres tall and was built by Nordvik Works in "
    "1893. Visits rose to 12,480 in 2019, after the keepers left. The tower is not open in winter."
)
EVIDENCE = {
    1: Passage("Ferry", "https://example.org/ferry", "The ferry leaves at noon.", n=1),
    2: Passage("Light", "light.txt", LIGHTHOUSE_TEXT, n=2),
    3: Passage("Python output", "run_python", "134.514436", "print(41 / 0.3048)", n=3),
    4: Passage("灯塔", "a.txt", "灯塔高41米。它建于1893年。", n=4),
}


def verify_with_evidence(answer):
    return check_answer("How tall is it in feet?", answer, EVIDENCE)


@pytest.mark.parametrize(
    "sentence",
    [
        "The lighthouse is 41 metres tall [2].",
        "Nordvik Works put the lighthouse up in 1893 [2].",
        "In 2019 the number of visits increased to about 12,500 [2].",
        "You can't visit the tower in winter. [2]",
        "灯塔的高度是41米[4]。",
    ],
)
def test_supported_sentence_is_unchanged(sentence):
    answer = verify_with_evidence(sentence)

    assert (answer.text, [claim.status for claim in answer.claims]) == (sentence, ["matched"])


@pytest.mark.parametrize(
    ("sentence", "problem"),
    [
        ("The lighthouse is 14 metres tall [2].", "“14” is not"),
        ("The lighthouse is 41 feet tall [2].", "“metres”"),
        ("It was built by Sydvik Works [2].", "“Sydvik” is not"),
        ("It was built by Nordvik Works in 2019 [2].", "“1893”"),
        ("Visits fell to 12,480 in 2019 [2].", "“rose”"),
        ("The tower is open in winter [2].", "negates"),
        ("It was not built by Nordvik Works [2].", "does not negate"),
        ("The ferry leaves at noon [2].", "[1] matches it"),
        ("The ferry leaves at noon, says https://example.org/made-up.", "never retrieved"),
        ("Puffins nest nearby.", "does not say"),
        ("That is 143.5 feet [3].", "does not say"),
    ],
)
def test_unsupported_sentence_is_marked_unverified(sentence, problem):
    answer = verify_with_evidence(sentence)

    assert answer.text == f"{sentence[:-1]} [unverified]."
    assert problem in answer.claims[0].problem


def test_missing_markers_are_added_and_unknown_markers_removed():
    answer = verify_with_evidence(
        "# Notes\n\n- The ferry leaves at noon [9].\n- It was built by Nordvik Works"
    )

    assert (
        answer.text
        == "# Notes\n\n- The ferry leaves at noon [1].\n- It was built by Nordvik Works [2]"
    )
    assert answer.sources[1].quote == "It is 41 metres tall and was built by Nordvik Works in 1893."
    assert answer.sources[1].context == LIGHTHOUSE_TEXT


def test_computed_number_cites_code_and_output():
    answer = verify_with_evidence("That makes 134.5 feet.")

    (source,), (claim,) = answer.sources, answer.claims
    assert (claim.status, source.code, source.quote) == (
        "computed",
        "print(41 / 0.3048)",
        "134.514436",
    )


def test_each_table_row_is_verified():
    table = "| What | Value |\n|---|---|\n| Tall | 41 metres{} |\n| Built | 1900{} |"

    assert verify_with_evidence(table.format("", "")).text == table.format(" [2]", " [unverified]")


def test_code_data_and_disclaimers_are_not_claims():
    answer = "Try this:\n\n```python\nrows [7]\n```\n\nI could not find rows[7] or [40, 80]."

    assert (verify_with_evidence(answer).text, verify_with_evidence(answer).claims) == (answer, ())


@given(st.lists(st.sampled_from([*"[]12|`*#-. \n:%e,灯", "not ", "Works", "two "])).map("".join))
def test_quotes_are_substrings_of_context_for_any_answer(answer):
    assert all(source.quote in source.context for source in verify_with_evidence(answer).sources)


@pytest.mark.slow
async def test_every_claim_is_unverified_without_evidence(ask, models):
    models.planner = ["It is 41 metres tall [1]."]

    run, _ = await ask("How tall?")

    assert (run.answer, run.sources) == ("It is 41 metres tall.", ())
    assert [claim.status for claim in run.claims] == ["unverified"]


async def test_follow_up_cites_evidence_from_its_own_thread_only(models, notes):
    models.planner = [make_plan("Look"), "It is 41 metres tall.", *["The Skarv light [1]."] * 2]
    models.executor = [make_tool_call("search_files", query="lighthouse"), "41 metres [1]"]

    async with Assistant() as assistant:
        first_run = await assistant.ask("How tall is the lighthouse?", [notes]).result()
        follow_up_run = await assistant.ask(
            "And its name?", thread=assistant.reopen_thread(first_run.id)
        ).result()
        other_thread_run = await assistant.ask("And its name?").result()

    assert "# Skarv light" in extract_text(models.requests["planner"][2])
    assert follow_up_run.task == "How tall is the lighthouse? And its name?"
    assert [claim.status for claim in (*follow_up_run.claims, *other_thread_run.claims)] == [
        "matched",
        "unverified",
    ]


def test_near_miss_is_unverified_and_lists_nearest_passage():
    passage = Passage("Dikes", "dikes.md", "The dike in the Netherlands is 32 km long.", n=1)

    answer = check_answer("How long?", "The Dutch dike is 23 km long.", {1: passage})

    assert answer.text == "The Dutch dike is 23 km long [unverified]."
    assert answer.claims[0].problem == "“23” is not in the source (nearest: [1])"
    assert [source.quote for source in answer.sources] == [passage.text]


class RecordingVerifier:
    def __init__(self, verdicts):
        self.verdicts = verdicts
        self.calls = []

    async def verify_claims(self, question, claims, evidence):
        self.calls.append((question, claims, evidence))
        return self.verdicts


async def test_custom_verifier_is_called_once_and_its_verdicts_are_applied():
    # Each verdict is the opposite of the LexicalVerifier's, or names another passage.
    verifier = RecordingVerifier(
        [
            Verdict({EVIDENCE[2]: (4, 20)}),
            Verdict({EVIDENCE[1]: (4, 9)}, "contradicted"),
            Verdict({EVIDENCE[3]: (0, 3)}),
        ]
    )
    text = "Puffins nest nearby. The ferry leaves at noon [1]. Why? It is 41 metres tall [9]."

    answer = await verify_answer(verifier, "What is there?", text, EVIDENCE)

    expected_batch = [
        UnverifiedClaim("Puffins nest nearby."),
        UnverifiedClaim("The ferry leaves at noon.", (1,)),
        UnverifiedClaim("It is 41 metres tall."),
    ]
    assert verifier.calls == [("What is there?", expected_batch, EVIDENCE)]
    assert answer.text == (
        "Puffins nest nearby [2]. The ferry leaves at noon [1] [unverified]. Why? "
        "It is 41 metres tall [3]."
    )
    assert answer.claims == (
        Claim("Puffins nest nearby.", "matched", (2,)),
        Claim("The ferry leaves at noon.", "unverified", (1,), "contradicted"),
        Claim("It is 41 metres tall.", "computed", (3,)),
    )
    assert {s.n: s.quote for s in answer.sources} == {1: "ferry", 2: "Skarv lighthouse", 3: "134"}


async def test_verdict_count_must_equal_claim_count():
    with pytest.raises(ValueError, match="shorter"):
        await verify_answer(RecordingVerifier([]), "When?", "The ferry leaves at noon.", EVIDENCE)
