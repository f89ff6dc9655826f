from memento_tui.records import ToolResult
from memento_tui.retrieval.excerpts import DEFAULT_MATCH_COUNT
from memento_tui.tools.context import ToolContext, require_query


async def search_files(
    context: ToolContext, query: str, limit: int = DEFAULT_MATCH_COUNT
) -> ToolResult:
    """Search the user's attached files by keywords. Returns the best passages."""
    require_query(query)
    context.permissions.mark_local_data_read()
    matches, warnings = await context.retriever.search_passages(query, limit)
    status = "" if matches else "No passage in the attached files matches. Try other words."
    result = ToolResult(f"{status} {warnings}".strip(), tuple(match.passage for match in matches))
    return context.permissions.register_result_urls(result)
