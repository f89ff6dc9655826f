from pathlib import Path

from memento_tui.records import ToolResult
from memento_tui.tools.builtin.search_files import search_files
from memento_tui.tools.context import ToolContext


async def read_file(context: ToolContext, path: str, query: str = "", part: int = 0) -> ToolResult:
    """Read an attached document, table, picture or recording. A long one gives the passages
    that match `query`."""
    query = query or context.task
    if Path(path) in context.permissions.attachments.roots and Path(path).is_dir():
        return await search_files(context, query)
    result = await context.retriever.read_excerpt(context.resolve_file(path), query, part)
    return context.permissions.register_result_urls(result)
