"""Memento: a research agent that learns from your ratings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memento_tui.assistant import Assistant
    from memento_tui.errors import MementoError
    from memento_tui.memory.bank import CaseBank
    from memento_tui.records import Case, Hit, Run
    from memento_tui.settings import Settings

__all__ = ["Assistant", "Case", "CaseBank", "Hit", "MementoError", "Run", "Settings"]

_MODULES_BY_NAME = {
    "Assistant": "assistant",
    "Case": "records",
    "CaseBank": "memory.bank",
    "Hit": "records",
    "MementoError": "errors",
    "Run": "records",
    "Settings": "settings",
}


def __getattr__(name: str) -> object:
    # Every command imports this package, so its exports are imported lazily.
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES_BY_NAME[name]}"), name)
