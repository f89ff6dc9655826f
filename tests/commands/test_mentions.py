import pytest

from memento_tui.commands.mentions import split_attachments


@pytest.mark.parametrize(
    ("text", "expected_question", "expected_paths"),
    [
        ('@"my notes" How tall?', "How tall?", ["my notes"]),
        (r"How tall? @my\ notes/ferry.txt", "How tall?", ["my notes/ferry.txt"]),
        ("Is @missing.pdf, in short, true?", "Is missing.pdf, in short, true?", ["missing.pdf"]),
        ("What does @functools.cache do?", "What does @functools.cache do?", []),
        ("Who reads a@example.org?", "Who reads a@example.org?", []),
    ],
)
def test_only_mentions_of_paths_become_attachments(
    notes, monkeypatch, text, expected_question, expected_paths
):
    monkeypatch.chdir(notes.parent)

    assert split_attachments(text) == (expected_question, expected_paths)
