from memento_tui.documents.web_page import read_page
from memento_tui.errors import ToolFailure, ToolOutage
from memento_tui.records import Passage, ToolResult
from memento_tui.retrieval.excerpts import select_excerpt
from memento_tui.tools.context import ToolContext


async def fetch_page(context: ToolContext, url: str, query: str = "", part: int = 0) -> ToolResult:
    """Read a web page or online document. A long one gives the passages that match `query`."""
    permissions = context.permissions
    url = await permissions.authorize_fetch(url)
    # The key includes the allowed hosts, so that a private page never reaches another thread.
    passages, warnings = await context.web_cache.get_or_compute(
        (url.partition("#")[0], permissions.private_hosts), lambda: _download_page(context, url)
    )
    arguments = (passages, query or context.task, part, warnings)
    return permissions.register_result_urls(
        await context.parser_worker.run_job(select_excerpt, *arguments)
    )


async def _download_page(context: ToolContext, url: str) -> tuple[list[Passage], str]:
    from memento_tui.tools.http import fetch_url

    response = await fetch_url(url, context.permissions.is_private_host_allowed)
    if response.status >= 400:
        is_outage = response.status >= 500 or response.status == 429
        raise (ToolOutage if is_outage else ToolFailure)(
            f"{url} answered with HTTP {response.status}."
        )
    body, url = response.body, response.url
    document = await context.parser_worker.run_job(read_page, body, response.media_type, url)
    passages, warnings = document.split_passages(url), [document.warnings]
    if document.pending:
        extracted = await context.media_extractor.extract_text(body, url, document.pending)
        passages += extracted.split_passages(url)
        warnings += [
            extracted.pending.format_warning(url) if extracted.pending else "",
            extracted.warnings,
        ]
    return passages, " ".join(filter(None, warnings))
