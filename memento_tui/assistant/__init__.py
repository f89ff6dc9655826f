"""Asking and rating: the only package that uses both the agent and its memory."""

from memento_tui.assistant.assistant import Assistant
from memento_tui.assistant.run_handle import RunHandle
from memento_tui.assistant.thread import Thread

__all__ = ["Assistant", "RunHandle", "Thread"]
