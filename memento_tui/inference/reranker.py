"""The cross-encoder that scores passages against a query. Runs in the inference worker."""

import functools
from typing import Any

from memento_tui.events import Emit
from memento_tui.inference.download import get_model_directory
from memento_tui.inference.precision import select_dtype

MODEL_ID = "cross-encoder/ms-marco-MiniLM-L6-v2"


def score_relevance(report: Emit, query: str, texts: list[str]) -> list[float]:
    """With no `texts`, this only loads the model."""
    model = _load_model(get_model_directory(MODEL_ID, report))
    pairs = [(query, text) for text in texts]
    return (
        [*map(float, model.predict(pairs, batch_size=4, show_progress_bar=False))] if pairs else []
    )


@functools.cache
def _load_model(directory: str) -> Any:
    from sentence_transformers import CrossEncoder

    options = {"dtype": select_dtype()}
    return CrossEncoder(directory, device="cpu", max_length=320, model_kwargs=options)
