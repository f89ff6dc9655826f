"""What the built-in tools need during one run."""

from dataclasses import dataclass
from pathlib import Path

from memento_tui.documents.media_extraction import MediaExtractor
from memento_tui.errors import ToolFailure
from memento_tui.retrieval.retriever import Retriever
from memento_tui.settings import Settings
from memento_tui.tools.permissions import Permissions
from memento_tui.tools.web_cache import WebCache
from memento_tui.worker import Worker


@dataclass(frozen=True, kw_only=True)
class ToolContext:
    settings: Settings
    permissions: Permissions
    retriever: Retriever
    media_extractor: MediaExtractor
    web_cache: WebCache
    parser_worker: Worker
    task: str
    """The query for a long document, if the model passes none."""

    def resolve_file(self, name: str) -> Path:
        """Return the attached file that `name` refers to, and enable the web guard."""
        path = self.permissions.attachments.resolve_file(name)
        self.permissions.mark_local_data_read()
        return path


def require_query(query: str) -> None:
    if not query.strip():
        raise ToolFailure("The query is empty. Give a few words to search for.")
