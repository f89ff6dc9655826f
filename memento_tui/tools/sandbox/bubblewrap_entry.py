"""Entry point inside bubblewrap: reads code from stdin, prints [output, error, notes] as JSON."""

import ast
import contextlib
import io
import json
import resource
import sys
import traceback
from pathlib import Path
from typing import Any

from memento_tui.tools.sandbox import limits


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_MEMORY_BYTES, limits.MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    code, stdout, error_message = sys.stdin.read(), io.StringIO(), ""
    notes: dict[str, None] = {}

    def read_table(path: str, *arguments: Any, **options: Any) -> list[dict[str, Any]]:
        from memento_tui.documents.tables import read_table

        table = read_table(Path(path), *arguments, **options)
        notes.update(dict.fromkeys(table.notes))
        return table.rows

    try:
        with contextlib.redirect_stdout(stdout):
            _execute_code(code, {"__name__": "__main__", "read_table": read_table})
    except (Exception, SystemExit) as error:
        error_message = "".join(traceback.format_exception_only(error))[
            -limits.MAX_OUTPUT_LENGTH // 2 :
        ]
    output = stdout.getvalue()[: limits.MAX_OUTPUT_LENGTH + 1]
    print(f"\n{json.dumps([output, error_message, ' '.join(notes)])}")


def _execute_code(code: str, namespace: dict[str, Any]) -> None:
    """Execute `code`, and print the value of a final expression as a REPL does."""
    if "read_excel" in code:
        import pandas

        for extension in ("xlsx", "xlsm", "xls", "xlsb", "ods"):
            pandas.set_option(f"io.excel.{extension}.reader", "calamine")
    *statements, last_statement = ast.parse(code).body
    if not isinstance(last_statement, ast.Expr):
        statements.append(last_statement)
    exec(compile(ast.Module(statements, []), "<code>", "exec"), namespace)
    if isinstance(last_statement, ast.Expr):
        value = eval(compile(ast.Expression(last_statement.value), "<code>", "eval"), namespace)
        print("" if value is None else value)


if __name__ == "__main__":
    main()
