"""The asynchronous interface to the on-device models, which share one worker process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memento_tui.events import Emit
from memento_tui.inference import reranker, transcriber
from memento_tui.inference.backends import transformers_backend
from memento_tui.records import Message, Usage
from memento_tui.worker import Worker

Result = TypeVar("Result")


class InferenceClient:
    """Generation and reranking take priority over transcription and embedding."""

    def __init__(self) -> None:
        self._worker = Worker()

    async def load_language_model(self, model_id: str, emit: Emit) -> None:
        await self._worker.run_reporting_job(emit, transformers_backend.load_model, model_id)

    async def generate_text(
        self,
        model_id: str,
        messages: list[Message],
        max_tokens: int,
        on_text: Callable[[str], None],
    ) -> Usage:
        """Stream a greedy reply to `on_text`. It is truncated if it has `max_tokens` tokens."""
        arguments = (model_id, messages, max_tokens)
        return await self._worker.run_reporting_job(
            on_text, transformers_backend.generate_text, *arguments
        )

    async def score_relevance(self, query: str, texts: list[str], emit: Emit) -> list[float]:
        return await self._worker.run_reporting_job(emit, reranker.score_relevance, query, texts)

    async def transcribe_audio(
        self, source: Path | bytes, name: str, model_id: str, emit: Emit
    ) -> list[transcriber.Cue]:
        arguments = (source, name, model_id)
        return await self._worker.run_reporting_job(
            emit, transcriber.transcribe_audio, *arguments, is_bulk=True
        )

    async def run_embedding_job(
        self, emit: Emit, job: Callable[..., Result], *arguments: Any
    ) -> Result:
        """Run `job(report, *arguments)` beside the embedder. It must report between batches."""
        return await self._worker.run_reporting_job(emit, job, *arguments, is_bulk=True)

    def close(self) -> None:
        self._worker.close()
