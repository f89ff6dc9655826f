"""Reads the events of a run."""

from memento_tui import events


def get_streamed_text(all_events):
    text = ""
    for event in all_events:
        if isinstance(event, events.AnswerGrew):
            text += event.text
        elif isinstance(event, events.AnswerWithdrawn):
            text = ""
    return text
