"""Change detection, parsing and queries on the index. These jobs run in the parser worker."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from memento_tui.documents import readers
from memento_tui.documents.attachments import Attachments, read_file_bytes
from memento_tui.documents.document import Document, PendingMedia, summarize_warnings
from memento_tui.documents.exclusions import SkipCounts
from memento_tui.errors import ToolFailure
from memento_tui.events import Progress
from memento_tui.records import ToolResult
from memento_tui.retrieval.bm25 import ScoredPassage
from memento_tui.retrieval.excerpts import select_excerpt
from memento_tui.retrieval.index import Index, get_file_signature, open_index
from memento_tui.util.text import strip_control_characters
from memento_tui.worker import Report

MAX_MATCHES = 24
_BATCH_SECONDS = 0.3


@dataclass(frozen=True)
class Scope:
    files: list[bytes]
    """The encoded paths that a query may match, whatever else the index holds."""
    pending_media: dict[Path, PendingMedia]
    skip_notice: str


def sync_attachments(report: Report, index_path: Path, attachments: Attachments) -> Scope:
    skip_counts = SkipCounts()
    files = [os.fsencode(path) for path in attachments.list_files(skip_counts)]
    with open_index(index_path) as index:
        _sync_files(index, files, report)
        index.erase_missing_files()
        return Scope(files, index.get_pending_media(), skip_counts.format_notice())


def get_warnings(report: Report, index_path: Path, files: list[bytes]) -> str:
    with _open_scope(index_path, files, report) as index:
        return summarize_warnings(index.get_warnings())


def search_files(
    report: Report, index_path: Path, files: list[bytes], query: str, limit: int
) -> tuple[list[ScoredPassage], str]:
    with _open_scope(index_path, files, report) as index:
        matches = index.search_passages(query, min(max(limit, 1), MAX_MATCHES))
        return matches, summarize_warnings(index.get_warnings())


def read_file(
    report: Report, index_path: Path, files: list[bytes], query: str, part: int
) -> ToolResult:
    with _open_scope(index_path, files, report) as index:
        warnings = " ".join(index.get_warnings())
        return select_excerpt(index.get_passages(), query, part, warnings, index.search_passages)


def add_extracted_text(
    report: Report, index_path: Path, path: Path, pending: PendingMedia, document: Document
) -> None:
    with open_index(index_path) as index:
        index.append_document(path, pending, document)


def mark_crashed(index_path: Path, path: Path) -> None:
    warning = strip_control_characters(f"{path.name} is damaged or too large: reading it crashed.")
    with open_index(index_path) as index:
        index.store_documents([(path, get_file_signature(path), Document("", [], warning))])


@contextmanager
def _open_scope(index_path: Path, files: list[bytes], report: Report) -> Iterator[Index]:
    """Files are checked for changes only if the index has lost one since it was synchronized."""
    with open_index(index_path) as index:
        if index.set_scope(files) < len(files):
            _sync_files(index, files, report)
        yield index


def _sync_files(index: Index, files: list[bytes], report: Report) -> None:
    """Report progress, and each path before it is parsed, in case the parser crashes."""
    index.set_scope(files)
    signatures = index.get_signatures()
    stale_paths = [
        Path(os.fsdecode(f)) for f in files if signatures.get(f) != get_file_signature(f)
    ]
    batch, batch_start_time = [], time.monotonic()
    for done_count, path in enumerate(stale_paths, 1):
        report(path)
        batch.append((path, get_file_signature(path), _parse_file(path)))
        if done_count == len(stale_paths) or time.monotonic() - batch_start_time > _BATCH_SECONDS:
            index.store_documents(batch)
            report(Progress("Indexing attached files", done_count, len(stale_paths)))
            batch, batch_start_time = [], time.monotonic()


def _parse_file(path: Path) -> Document:
    name = strip_control_characters(path.name)
    try:
        # A recording is streamed later, so the size limit does not apply to it.
        if readers.get_reader_name(name) == "recording":
            return Document(name, [], pending=PendingMedia("recording"))
        document = readers.read_document(read_file_bytes(path), name)
    except ToolFailure as failure:
        return Document(name, [], strip_control_characters(str(failure)))
    return replace(document, warnings=document.warnings and f"{name}: {document.warnings}")
