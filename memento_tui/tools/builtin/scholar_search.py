from memento_tui.records import ToolResult
from memento_tui.tools.context import ToolContext, require_query


async def scholar_search(context: ToolContext, query: str, source: str = "") -> ToolResult:
    """Search scholarly papers by keywords. Returns authors, year, DOI, abstract and any
    retraction. `source` can limit it to arxiv, openalex, crossref or pubmed."""
    from memento_tui.tools.search.scholar import search_papers

    require_query(query)
    await context.permissions.authorize_search(query)
    result = await context.web_cache.get_or_compute(
        ("scholar", query, source), lambda: search_papers(query, source, context.settings)
    )
    return context.permissions.register_result_urls(result)
