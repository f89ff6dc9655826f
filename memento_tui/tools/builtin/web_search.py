from memento_tui.records import ToolResult
from memento_tui.tools.context import ToolContext, require_query


async def web_search(context: ToolContext, query: str) -> ToolResult:
    """Search the web. Returns titles, URLs and snippets."""
    from memento_tui.tools.search.web import search_web

    require_query(query)
    await context.permissions.authorize_search(query)
    result = await context.web_cache.get_or_compute(
        ("web", query), lambda: search_web(query, context.settings)
    )
    return context.permissions.register_result_urls(result, query)
