import math
import random
from contextlib import ExitStack

import pytest

from memento_tui import Case, CaseBank
from memento_tui.memory.learning.case_selection import RecallOptions
from memento_tui.memory.stats import read_stats
from memento_tui.views.charts import build_learning_report

pytestmark = pytest.mark.slow

PERU, CHILE = "What is the capital of Peru?", "What is the capital of Chile?"
ANIMALS = [
    "otter",
    "heron",
    "walrus",
    "lynx",
    "badger",
    "puffin",
    "gecko",
    "bison",
    "newt",
    "moose",
]
TASK_TEMPLATES = (
    ("How much does a {} weigh?", "How heavy is an adult {}?", "How much does a young {} weigh?"),
    ("Who first described the {}?", "Who named the {}?", "Who wrote a book on the {}?"),
)
PLANS = (
    "Consult a field guide's table of measurements",
    "Trace citations in a history of science",
    "Ask on a discussion forum",
    "Watch a documentary film",
)


def simulate_success_rate(bank, mode, seed, run_count=80):
    """Return the mean success probability over the second half of the simulated runs.

    The planner tends to copy recalled successes. Task type n is solved best by PLANS[n].
    """
    rng, probabilities = random.Random(seed), []
    for _ in range(run_count):
        task_type = rng.randrange(len(TASK_TEMPLATES))
        task = rng.choice(TASK_TEMPLATES[task_type]).format(rng.choice(ANIMALS))
        shown = [hit.case for hit in bank.recall(task, mode=mode)]
        votes = [sum(c.reward for c in shown if c.plan == [plan]) for plan in PLANS]
        weights = [math.exp(1.5 * vote) for vote in votes]
        probabilities.append(0.3 + 0.65 * weights[task_type] / sum(weights))
        (plan,) = rng.choices(PLANS, weights)
        reward = rng.random() < (0.95 if plan == PLANS[task_type] else 0.3)
        bank.retain(task, [plan], reward, [case.id for case in shown])
    return sum(probabilities[run_count // 2 :]) / (run_count // 2)


def test_ratings_improve_later_plans_and_appear_in_the_report(tmp_path):
    def measure_mode(mode):
        # Averaged over seeds, because the variance between seeds can exceed the effect.
        with ExitStack() as stack:
            banks = [stack.enter_context(CaseBank.open(tmp_path / f"{mode}{n}")) for n in range(8)]
            probabilities = [
                simulate_success_rate(bank, mode, seed) for seed, bank in enumerate(banks, 1)
            ]
            return sum(probabilities) / len(probabilities), read_stats(banks[-1])

    (learned, stats), (similar, _) = map(measure_mode, ("learned", "similar"))

    baseline = 0.3 + 0.65 / len(PLANS)
    assert learned > similar > baseline
    assert len(stats.learning.approval) == len(stats.learning.loss) == 8
    assert sum(calibration_bin.ratings for calibration_bin in stats.learning.calibration) == 80
    assert stats.learning.most_helpful[0].task[:20] in str(build_learning_report(stats))


def test_forgotten_rating_has_no_residual_effect(tmp_path, bank):
    cases = [
        Case(f"How heavy is a {animal}?", [PLANS[n % 2]], n % 2) for n, animal in enumerate(ANIMALS)
    ]

    def rate_then_forget(bank, extra_case):
        for case in (*cases[:5], extra_case, *cases[5:]):
            bank.store_case(case)
            bank.update_learner()
        bank.forget(extra_case.id)

    with CaseBank.open(tmp_path / "control") as control:
        rate_then_forget(bank, Case("How heavy is a seal?", [PLANS[0]], 1))
        rate_then_forget(control, Case("Who named the newt?", [PLANS[2]], 0))
        assert bank.recall("How heavy is a seal?") == control.recall("How heavy is a seal?")
        assert read_stats(bank).q_weights == read_stats(control).q_weights


@pytest.mark.parametrize("reward", [0, 1])
def test_repeated_task_recalls_its_previous_case_first(bank, reward):
    expected = bank.retain(PERU, ["Guess"], reward)
    for country in ("Chile", "Bolivia", "Ecuador", "Brazil", "Colombia"):
        bank.retain(f"What is the capital of {country}?", ["Look at an atlas"], 1)

    first = bank.recall(PERU)[0]

    assert (first.case, first.why) == (expected, "asked before")


def test_duplicate_cases_are_recalled_once(bank):
    other = bank.retain(CHILE, ["Look at an atlas"], 1)
    for _ in range(50):
        bank.store_case(Case(PERU, ["Look at an atlas"], 1))

    assert [hit.case.task for hit in bank.recall(PERU)] == [PERU, other.task]


def test_small_bank_recalls_only_relevant_cases(bank):
    success = bank.retain(PERU, ["Look at an atlas"], 1)
    bank.retain("Which city is Bolivia's capital?", ["Guess"], 1, shown=[success.id])

    assert bank.recall("How do I bake rye bread?") == []
    (record,) = (hit.record for hit in bank.recall(CHILE) if hit.case == success)
    assert (record.shown, record.approved) == (1, 1)


def test_builtin_model_failure_is_discounted_for_a_stronger_model(bank):
    bank.store_case(
        Case(PERU, ["Look at an atlas"], 0, planner="builtin/tiny", executor="builtin/tiny")
    )

    (undiscounted,) = bank.recall(PERU, options=RecallOptions(discount_builtin_failures=False))
    (discounted,) = bank.recall(PERU, options=RecallOptions(discount_builtin_failures=True))

    assert undiscounted.value < 0.3 < 0.35 < discounted.value


def test_positive_temperature_randomizes_the_selection(bank):
    for animal in ANIMALS:
        bank.store_case(Case(f"How heavy is a {animal}?", [PLANS[0]], 1))
    random.seed(0)

    def sample_results(temperature):
        options = RecallOptions(temperature=temperature)
        draws = (bank.recall("How heavy is a seal?", options=options) for _ in range(8))
        return {tuple(hit.case.id for hit in hits) for hits in draws}

    assert len(sample_results(0)) == 1 < len(sample_results(1))


def test_pinned_case_is_recalled_whenever_it_is_relevant(bank):
    for country in ("Bolivia", "Ecuador", "Brazil"):
        bank.store_case(Case(f"What is the capital of {country}?", ["Look at an atlas"], 1))
    bank.store_case(Case("Which is the largest city of Spain?", ["Guess"], 0, id="mine"))
    bank.set_pinned("mine")

    assert [(hit.case.id, hit.why) for hit in bank.recall(PERU, k=1)] == [("mine", "pinned")]
    assert bank.recall("How do I bake rye bread?") == []
