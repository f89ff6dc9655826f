"""Extracts text with models: images and scans with a vision model, recordings with Whisper."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from memento_tui.documents.document import Block, Document, PendingMedia
from memento_tui.documents.readers.captions import group_cues
from memento_tui.documents.readers.recording import extract_captions
from memento_tui.errors import MementoError
from memento_tui.events import Emit, Progress
from memento_tui.inference.client import InferenceClient
from memento_tui.worker import Worker

MAX_PAGES_PER_CALL = 8

ImageDescriber = Callable[[bytes], Awaitable[str]]
"""Returns the text and a description of a JPEG. Raises MementoError without a vision model."""


@dataclass(frozen=True, kw_only=True)
class MediaExtractor:
    describe_image: ImageDescriber
    transcriber_id: str
    inference: InferenceClient
    parser_worker: Worker
    emit: Emit

    async def extract_text(
        self, source: Path | bytes, name: str, pending: PendingMedia
    ) -> Document:
        """The result's `pending` is what remains, and its `warnings` explain a failure."""
        try:
            if pending.kind == "recording":
                return await self._read_recording(source, name)
            return await self._describe_pages(source, name, pending)
        except MementoError as error:
            return Document(name, [], str(error), pending)

    async def _read_recording(self, source: Path | bytes, name: str) -> Document:
        if cues := await self.parser_worker.run_job(extract_captions, source, name):
            return Document(f"{name} (captions)", group_cues(cues))
        cues = await self.inference.transcribe_audio(source, name, self.transcriber_id, self.emit)
        return Document(f"{name} (automatic transcript)", group_cues(cues))

    async def _describe_pages(
        self, source: Path | bytes, name: str, pending: PendingMedia
    ) -> Document:
        async def describe_page(page: int) -> Block:
            jpeg = await self.parser_worker.run_job(_render_page, source, name, pending, page)
            suffix = f", page {page}" if pending.kind == "scan" or pending.pages != (1,) else ""
            return Block(
                await self.describe_image(jpeg), location_suffix=suffix, starts_passage=True
            )

        self.emit(Progress(f"Looking at {name}"))
        first_page, *other_pages = pending.pages[:MAX_PAGES_PER_CALL]
        # The first page is sent alone, so that a model without vision fails only once.
        blocks = [
            await describe_page(first_page),
            *await asyncio.gather(*map(describe_page, other_pages)),
        ]
        remaining_pages = pending.pages[MAX_PAGES_PER_CALL:]
        remainder = replace(pending, pages=remaining_pages) if remaining_pages else None
        return Document(f"{name} (read by a vision model)", blocks, pending=remainder)


def _render_page(source: Path | bytes, name: str, pending: PendingMedia, page: int) -> bytes:
    """Imports Pillow in the worker only."""
    from memento_tui.documents.readers.picture import render_jpeg

    return render_jpeg(source, name, pending, page)
