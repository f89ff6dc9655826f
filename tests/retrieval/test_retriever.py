import sqlite3
from contextlib import closing

import pytest

from memento_tui import paths
from memento_tui.documents.attachments import Attachments
from memento_tui.events import ignore_event
from memento_tui.records import Passage
from memento_tui.retrieval.reranking import fuse_rankings
from memento_tui.retrieval.retriever import Retriever
from memento_tui.worker import Worker


@pytest.fixture
def create_retriever(notes):
    with closing(Worker()) as worker:
        yield lambda: Retriever(Attachments((notes,)), None, worker, ignore_event)


async def search_titles(retriever, query):
    matches, _ = await retriever.search_passages(query, 5)
    return [match.passage.title for match in matches]


async def test_matches_come_best_first_with_scores(create_retriever, notes):
    for number in range(4):
        (notes / f"{number}.txt").write_text("Nothing happened today.")

    matches, warnings = await create_retriever().search_passages("ferry at noon, lighthouse", 5)

    assert [match.passage.title for match in matches] == [
        "ferry.txt",
        "lighthouse.md › Skarv light",
    ]
    assert matches[0].score > matches[1].score > 0
    assert warnings == ""


async def test_attachments_are_synchronized_once_for_each_run(create_retriever, notes):
    retriever = create_retriever()
    await retriever.sync_index()

    (notes / "puffin.txt").write_text("Puffins nest here.")

    assert await search_titles(retriever, "puffin") == []
    assert await search_titles(create_retriever(), "puffin") == ["puffin.txt"]


async def test_index_of_another_version_is_rebuilt_during_a_run(create_retriever):
    retriever = create_retriever()
    await retriever.sync_index()

    with closing(sqlite3.connect(paths.get_index_path())) as connection:
        connection.executescript("UPDATE passages SET title = 'stale'; PRAGMA user_version = 0")

    assert await search_titles(retriever, "ferry") == ["ferry.txt"]


def test_fusion_combines_both_orders_and_drops_duplicates():
    texts = ["one", "two", "three", "four", "Two."]
    passages = [Passage("", str(index), text) for index, text in enumerate(texts)]

    fused = fuse_rankings(passages, [0.1, 0.9, 0.2, 0.8, 0.3])

    assert [passage.text for passage in fused] == ["two", "one", "four", "three"]
