"""Ranks passages against a query with SQLite FTS5's BM25."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import apsw

from memento_tui.records import Passage
from memento_tui.util.tokenization import IRREGULAR_VERBS, STOP_WORDS, separate_unspaced_scripts

SCHEMA = """
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, title, location, text);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (
    title, text, content='', contentless_delete=1, tokenize='porter unicode61 remove_diacritics 2'
);
"""
_MAX_TERMS = 48
_TERM = re.compile(r"\w+(?:[.'’-]\w+)*")


@dataclass(frozen=True)
class ScoredPassage:
    passage: Passage
    score: float
    """Higher is more relevant. Comparable only within one query."""


def add_passages(db: apsw.Connection, passages: Sequence[Passage], first_id: int) -> None:
    rows = list(enumerate(passages, first_id))
    db.executemany(
        "INSERT INTO passages VALUES (?, ?, ?, ?)",
        [(id, p.title, p.location, p.text) for id, p in rows],
    )
    db.executemany(
        "INSERT INTO terms (rowid, title, text) VALUES (?, ?, ?)",
        [(id, *map(separate_unspaced_scripts, (p.title, p.text))) for id, p in rows],
    )


def search_index(
    db: apsw.Connection, query: str, limit: int, condition: str = "true"
) -> list[ScoredPassage]:
    if not (expression := _build_match_expression(query)):
        return []
    rows = db.execute(
        f"""SELECT -score, title, location, text FROM passages JOIN (
                SELECT rowid AS id, bm25(terms) AS score FROM terms
                WHERE terms MATCH ? AND {condition} ORDER BY score LIMIT ?
            ) USING (id) ORDER BY score""",
        (expression, limit),
    )
    return [ScoredPassage(Passage(*fields), score) for score, *fields in rows]


def search_in_memory(passages: Sequence[Passage], query: str, limit: int) -> list[ScoredPassage]:
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(SCHEMA)
        with db:
            add_passages(db, passages, 0)
        return search_index(db, query, limit)


def _build_match_expression(query: str) -> str:
    """Match any term or bigram of `query`. Each is quoted, so none is parsed as FTS5 syntax."""
    terms = [
        re.sub(r"['’]s$", "", t) for t in _TERM.findall(separate_unspaced_scripts(query).lower())
    ]
    terms = [term for term in terms if term not in STOP_WORDS][:_MAX_TERMS] or terms[:_MAX_TERMS]
    parts = [part for term in terms if not term[0].isdigit() for part in re.split(r"[.-]", term)]
    bigrams = [f"{first} {second}" for first, second in pairwise(terms)]
    verb_forms = [form for verb in IRREGULAR_VERBS if set(verb) & set(terms) for form in verb]
    return " OR ".join(f'"{t}"' for t in dict.fromkeys([*terms, *parts, *bigrams, *verb_forms]))
