"""Finds harmful and duplicate cases to remove. Pinned cases are never reported."""

import math
from dataclasses import dataclass

from memento_tui.events import Emit, Progress
from memento_tui.memory.bank import CaseBank
from memento_tui.memory.learning.features import strip_task_terms
from memento_tui.records import Case
from memento_tui.util.tokenization import compute_jaccard_similarity, tokenize_words

_MIN_PLAN_SIMILARITY = 0.8
_MIN_RECALL_COUNT = 5


@dataclass(frozen=True)
class Finding:
    case: Case
    reason: str


def find_harmful_cases(bank: CaseBank) -> list[Finding]:
    """Find cases whose approval count is over two binomial standard deviations below the mean."""
    rate = bank.aggregates.get_mean_reward_with_recall()
    return [
        Finding(
            case, f"only {record.approved} of {record.shown} runs that were shown it were rated up"
        )
        for case_id, record in bank.aggregates.get_track_records(_MIN_RECALL_COUNT).items()
        if record.approved < rate * record.shown - 2 * math.sqrt(record.shown * rate * (1 - rate))
        and (case := bank.cases.get_case(case_id))
        and not case.pinned
    ]


def find_near_duplicates(bank: CaseBank, report: Emit) -> list[Finding]:
    """Find all but one of each group with the same task, plan and reward.

    The case to keep is chosen by being pinned, then by not being imported, then by recency.
    """
    learner, findings, case_count = bank.update_learner(report), [], len(bank)
    for done_count, (seq, similar_seqs) in enumerate(learner.find_duplicate_tasks()):
        if not done_count % 500:
            report(Progress("Comparing cases", done_count, case_count))
        cases = bank.cases.get_cases_by_seq([seq, *similar_seqs]) if similar_seqs else {}
        if not (case := cases.get(seq)) or case.pinned:
            continue
        group = {n: other for n, other in cases.items() if _is_duplicate(case, other)}
        best_seq = max(group, key=lambda n: (group[n].pinned, not group[n].imported, n))
        if best_seq != seq:
            findings.append(Finding(case, f"a near-copy of {group[best_seq].id}"))
    return findings


def _is_duplicate(first: Case, second: Case) -> bool:
    """The tasks' numbers are compared exactly, because embeddings are insensitive to them."""
    cases = (first, second)
    plan_words = [set(tokenize_words(strip_task_terms(case.task, case.plan))) for case in cases]
    numbers = [{word for word in tokenize_words(case.task) if word[0].isdigit()} for case in cases]
    is_same_plan = compute_jaccard_similarity(*plan_words) >= _MIN_PLAN_SIMILARITY
    return first.reward == second.reward and numbers[0] == numbers[1] and is_same_plan
