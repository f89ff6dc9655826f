"""Searches and reads the attached files for one run."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memento_tui import paths
from memento_tui.documents.attachments import Attachments
from memento_tui.documents.media_extraction import MediaExtractor
from memento_tui.errors import CorruptIndex, ToolFailure, WorkerDied
from memento_tui.events import Emit
from memento_tui.records import ToolResult
from memento_tui.retrieval import indexer
from memento_tui.retrieval.bm25 import ScoredPassage
from memento_tui.worker import Worker

# A directory can hold thousands of photos. With more than this, each is read only on request.
MAX_EAGER_MEDIA_FILES = 5

Result = TypeVar("Result")


class Retriever:
    """Lists and indexes the attachments once, on first use. Parsing runs in `parser_worker`."""

    def __init__(
        self,
        attachments: Attachments,
        media_extractor: MediaExtractor,
        parser_worker: Worker,
        emit: Emit,
    ) -> None:
        self._attachments = attachments
        self._media_extractor = media_extractor
        self._parser_worker = parser_worker
        self._emit = emit
        self._sync_lock = asyncio.Lock()
        self._scope: indexer.Scope | None = None
        self._media_errors: list[str] = []

    async def sync_index(self) -> tuple[str, str]:
        """Return a notice on the unreadable files, and one on the excluded files."""
        scope = await self._get_scope()
        warnings = await self._run_index_job(indexer.get_warnings, scope.files)
        return _join_messages(warnings, self._media_errors), scope.skip_notice

    async def search_passages(self, query: str, limit: int) -> tuple[list[ScoredPassage], str]:
        """Return the best matches, best first, and a notice on the files that were not searched."""
        scope = await self._get_scope()
        matches, warnings = await self._run_index_job(
            indexer.search_files, scope.files, query, limit
        )
        return matches, _join_messages(warnings, self._media_errors)

    async def read_excerpt(self, path: Path, query: str, part: int) -> ToolResult:
        async with self._sync_lock:
            scope, media_errors = await self._sync_attachments(Attachments((path,)))
        try:
            result = await self._run_index_job(indexer.read_file, scope.files, query, part)
        except ToolFailure as failure:
            raise ToolFailure(_join_messages(str(failure), media_errors)) from None
        return ToolResult(_join_messages(result.text, media_errors), result.passages)

    async def _get_scope(self) -> indexer.Scope:
        async with self._sync_lock:
            if self._scope is None:
                self._scope, self._media_errors = await self._sync_attachments(self._attachments)
            return self._scope

    async def _sync_attachments(self, attachments: Attachments) -> tuple[indexer.Scope, list[str]]:
        """Also extract the text of pending media. Return the scope and the extraction errors."""
        scope, errors = await self._run_index_job(indexer.sync_attachments, attachments), []
        for path, pending in scope.pending_media.items():
            if path in attachments.roots or len(scope.pending_media) <= MAX_EAGER_MEDIA_FILES:
                document = await self._media_extractor.extract_text(path, path.name, pending)
                errors.append(document.warnings)
                await self._run_index_job(indexer.add_extracted_text, path, pending, document)
        return scope, errors

    async def _run_index_job(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """Rebuild a corrupt index once. Mark a file that crashes its parser, and continue."""
        index_path, is_rebuilt = paths.get_index_path(), False
        parsed_paths: list[Path] = []

        def handle_report(report: Any) -> None:
            if isinstance(report, Path):
                parsed_paths.append(report)
            else:
                self._emit(report)

        while True:
            try:
                return await self._parser_worker.run_reporting_job(
                    handle_report, job, index_path, *arguments
                )
            except CorruptIndex:
                if is_rebuilt:
                    raise
                is_rebuilt = True
            except WorkerDied:
                if not parsed_paths:
                    raise
                await self._parser_worker.run_job(
                    indexer.mark_crashed, index_path, parsed_paths[-1]
                )
                parsed_paths.clear()


def _join_messages(text: str, errors: list[str]) -> str:
    return " ".join([text, *list(dict.fromkeys(filter(None, errors)))[:3]]).strip()
