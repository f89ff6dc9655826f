"""Chooses the tool calls of a step for a model that is too small to choose them."""

import re
from collections.abc import Awaitable, Callable, Sequence

from memento_tui.records import Passage
from memento_tui.util.text import extract_urls

ToolFunction = Callable[..., Awaitable[list[Passage]]]
"""Given a tool's name and its keyword arguments, returns the result's passages."""

_CANDIDATE_COUNT = 24
_MAX_PAGE_COUNT = 2
_ARITHMETIC = re.compile(
    r"(?:what is|what's|calculate|compute|how much is)?\s*"
    r"([\d\s.()]+(?:[-+*/^×÷%][\d\s.()]*)+\d[\s)]*)[=?.\s]*",
    re.IGNORECASE,
)
_PYTHON_OPERATORS = str.maketrans({"^": "**", "×": "*", "÷": "/"})


async def gather_passages(
    call_tool: ToolFunction, task: str, query: str, attachments: Sequence[str]
) -> list[Passage]:
    """Evaluate an arithmetic task, or read its URLs and the attachments, or else search the web."""
    if len(task) < 200 and (match := _ARITHMETIC.fullmatch(task)):
        expression = match[1].strip().translate(_PYTHON_OPERATORS)
        return await call_tool("run_python", code=f"print({f'{expression} ='!r}, {expression})")
    passages: list[Passage] = []
    for url in (urls := extract_urls(task)[:_MAX_PAGE_COUNT]):
        passages += await call_tool("fetch_page", url=url)
    if attachments:
        passages += await call_tool("search_files", query=query, limit=_CANDIDATE_COUNT)
        return passages or await call_tool("read_file", path=attachments[-1])
    if not urls:
        passages += await call_tool("web_search", query=query)
        for result in passages[:_MAX_PAGE_COUNT]:
            passages += await call_tool("fetch_page", url=result.location)
    return passages
