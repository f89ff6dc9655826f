"""The `memento` command. Each subcommand imports only what it needs."""

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from memento_tui.cli.parser import DEFAULT_HANDLER, build_parser
from memento_tui.errors import UsageError, format_error


def main(argv: Sequence[str] | None = None) -> int:
    # Without arguments, skip building the parser, which would delay the app's first paint.
    has_arguments = bool(sys.argv[1:] if argv is None else argv)
    args = build_parser().parse_args(argv) if has_arguments else Namespace(handler=DEFAULT_HANDLER)
    module_name, function_name = args.handler.split(":")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding might not cover all of Unicode.
        sys.stdout.reconfigure(errors="replace")
    try:
        exit_code: int = getattr(import_module(f"{__name__}.{module_name}"), function_name)(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The consumer, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        from memento_tui.util.text import to_single_line

        print(f"memento: {to_single_line(format_error(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    finally:
        gc.freeze()  # Excludes the imported modules from the garbage collection at exit.
    return exit_code
