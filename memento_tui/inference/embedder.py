"""Sentence embeddings. Each model is loaded on first use, once for each process."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memento_tui.errors import ModelError, describe_cause
from memento_tui.events import Emit
from memento_tui.inference.download import get_model_directory

Vectors = NDArray[np.float32]

# The encoder reads a few hundred tokens at most, so longer input is truncated before tokenizing.
_MAX_CHARACTERS = 4_000
# A model's mean cosine for unrelated questions, minus that of all-MiniLM-L6-v2.
_BASELINE_SIMILARITIES = {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 0.12}


class Embedder:
    def __init__(self, model: Any, baseline_similarity: float) -> None:
        self.baseline_similarity = baseline_similarity
        self._model = model
        self.dimension: int = model.get_embedding_dimension()
        # Cached, because a question is embedded when it is asked and again when it is rated.
        self.embed_text = functools.lru_cache(maxsize=128)(self._embed_text)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector for each text, as rows."""
        # Lower-cased, so that a question retyped in another letter case has the same vector.
        inputs = [text[:_MAX_CHARACTERS].lower() for text in texts]
        vectors = self._model.encode(inputs, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def _embed_text(self, text: str) -> Vectors:
        vector: Vectors = self.embed_texts([text])[0]
        return vector


_embedders: dict[str, Embedder] = {}


def load_embedder(name: str, report: Emit) -> Embedder:
    if name not in _embedders:
        directory = get_model_directory(name, report)
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            model = SentenceTransformer(directory, device="cpu")
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Cannot load {name} as an embedder ({describe_cause(error)}). Check the setting."
            ) from error
        _embedders[name] = Embedder(model, _BASELINE_SIMILARITIES.get(name, 0))
    return _embedders[name]
