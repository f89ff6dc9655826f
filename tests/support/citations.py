"""Runs citation verification without an Assistant."""

import asyncio

from memento_tui.citations.claims import verify_answer
from memento_tui.citations.lexical.verifier import LexicalVerifier


def check_answer(question, answer, evidence):
    return asyncio.run(verify_answer(LexicalVerifier(), question, answer, evidence))
