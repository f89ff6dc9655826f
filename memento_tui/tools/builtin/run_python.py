from memento_tui.records import ToolResult
from memento_tui.tools.context import ToolContext


async def run_python(context: ToolContext, code: str) -> ToolResult:
    """Run Python and return what it prints. It has math, statistics, decimal, datetime, re,
    json, csv, collections and itertools, can open() attached files, and has no network.
    read_table(path, sheet=None) gives a whole CSV or spreadsheet as a list of dicts."""
    from memento_tui.tools.sandbox import run_code

    return await run_code(code, context.resolve_file, context.parser_worker)
