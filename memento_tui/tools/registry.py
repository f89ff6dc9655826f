"""The built-in tools, in the order in which a model is told of them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from memento_tui.records import ToolResult
from memento_tui.tools.builtin.fetch_page import fetch_page
from memento_tui.tools.builtin.read_file import read_file
from memento_tui.tools.builtin.run_python import run_python
from memento_tui.tools.builtin.scholar_search import scholar_search
from memento_tui.tools.builtin.search_files import search_files
from memento_tui.tools.builtin.web_search import web_search
from memento_tui.tools.permissions import Permissions


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Awaitable[ToolResult]]
    """Takes a ToolContext, then the model's arguments. Its name is the tool's name."""
    requires_network: bool = False
    requires_files: bool = False


TOOLS = (
    Tool(search_files, requires_files=True),
    Tool(read_file, requires_files=True),
    Tool(web_search, requires_network=True),
    Tool(scholar_search, requires_network=True),
    Tool(fetch_page, requires_network=True),
    Tool(run_python),
)


def list_available_tools(permissions: Permissions) -> list[Tool]:
    return [
        tool
        for tool in TOOLS
        if (permissions.web or not tool.requires_network)
        and (permissions.attachments.roots or not tool.requires_files)
    ]
