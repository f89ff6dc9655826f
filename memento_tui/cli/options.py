"""Converts parsed arguments to settings, attachment paths and an open bank."""

from argparse import Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from memento_tui import paths
from memento_tui.settings import Settings

if TYPE_CHECKING:
    from memento_tui.memory.bank import CaseBank


def get_setting_overrides(args: Namespace) -> dict[str, Any]:
    names = ["model", *(setting.name for setting in fields(Settings))]
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def load_settings(args: Namespace) -> Settings:
    return Settings.load(**get_setting_overrides(args))


def get_file_arguments(args: Namespace) -> list[str]:
    return [*getattr(args, "app_file", []), *getattr(args, "file", [])]


def open_bank(args: Namespace) -> "CaseBank":
    from memento_tui.memory.bank import CaseBank

    settings = load_settings(args)
    return CaseBank.open(paths.get_bank_path(settings.bank), embedder=settings.embedder)
