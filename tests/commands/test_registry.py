import inspect
from importlib import import_module

from memento_tui.commands.registry import COMMANDS


def test_every_handler_string_names_a_coroutine_function():
    for command in COMMANDS:
        module_name, function_name = command.handler.split(":")
        module = import_module(f"memento_tui.commands.{module_name}")

        assert inspect.iscoroutinefunction(getattr(module, function_name)), command.name
