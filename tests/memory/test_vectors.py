import pytest

from memento_tui import Case, CaseBank
from memento_tui.events import ignore_event
from memento_tui.inference.download import get_model_directory
from memento_tui.memory.storage import vectors

PERU = "What is the capital of Peru?"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paraphrase", "unrelated", "query"),
    [
        ("月球离我们有多远？", "我的猫为什么呕吐？", "地球到月亮的距离是多少？"),
        (
            "Was hilft gegen Schlaflosigkeit?",
            "Wie kann ich Brot backen?",
            "Wie kann ich einschlafen?",
        ),
    ],
)
def test_query_recalls_its_paraphrase_in_other_languages(bank, paraphrase, unrelated, query):
    for task in (paraphrase, unrelated):
        bank.store_case(Case(task, ["Search"], 1))

    assert bank.recall(query)[0].case.task == paraphrase


@pytest.mark.slow
def test_embedder_change_resumes_after_interruption_and_replaces_every_vector(bank, monkeypatch):
    monkeypatch.setattr(vectors, "_BATCH_SIZE", 2)
    monkeypatch.setattr(vectors, "_TEXTS_PER_REPORT", 4)
    for number in range(5):
        bank.store_case(Case(f"{PERU} {number}", ["a"], 1))
    before = bank.recall(PERU, 5, "similar")
    totals, other_embedder = [], "sentence-transformers/all-MiniLM-L6-v2"
    get_model_directory(other_embedder, ignore_event)  # A first download would report progress too.

    def interrupt_second_batch(progress):
        totals.append(progress.total)
        if len(totals) == 2:
            raise KeyboardInterrupt

    with CaseBank.open(embedder=other_embedder) as other:
        with pytest.raises(KeyboardInterrupt):
            other.update_learner(interrupt_second_batch)
        other.update_learner(interrupt_second_batch)
        after = other.recall(PERU, 5, "similar")

    assert totals[:3] == [5, 5, 3]
    assert len(after) == 5
    assert not {round(h.similarity, 5) for h in before} & {round(h.similarity, 5) for h in after}


@pytest.mark.slow
def test_progress_is_reported_outside_any_transaction(bank, monkeypatch):
    monkeypatch.setattr(vectors, "_BATCH_SIZE", 2)
    monkeypatch.setattr(vectors, "_TEXTS_PER_REPORT", 4)
    bank.update_learner()
    for number in range(5):
        bank.store_case(Case(f"{PERU} {number}", ["a"], 1))
    transaction_states = []

    bank.update_learner(lambda _: transaction_states.append(bank._db._connection.in_transaction))

    assert transaction_states == [False] * 3


@pytest.mark.slow
def test_each_case_keeps_its_own_vector_when_texts_are_sorted_by_length(bank, monkeypatch):
    monkeypatch.setattr(vectors, "_TEXTS_PER_REPORT", 4)
    tasks = ["How long should sourdough bread rise overnight?", "Tides?", PERU, "Who wrote Emma?"]
    for task in tasks:
        bank.store_case(Case(task, ["Search the library catalogue"], 1))

    best_hits = [bank.recall(task, 1, "similar")[0] for task in tasks]

    assert [hit.case.task for hit in best_hits] == tasks
    assert [hit.similarity for hit in best_hits] == pytest.approx([1] * 4, abs=1e-3)
