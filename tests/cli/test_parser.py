from importlib import import_module

from memento_tui.cli.parser import build_parser


def iterate_handlers(parser):
    yield from filter(None, [parser.get_default("handler")])
    for action in parser._actions:
        for subparser in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from iterate_handlers(subparser)


def test_every_handler_string_resolves_to_a_function():
    for handler in iterate_handlers(build_parser()):
        module_name, function_name = handler.split(":")

        assert callable(getattr(import_module(f"memento_tui.cli.{module_name}"), function_name))
