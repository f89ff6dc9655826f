"""The Gaussian process's kernels over tasks and over plans."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from memento_tui.memory.learning.features import extract_lexical_features
from memento_tui.memory.learning.training_batch import CaseBatch

# The variance components of a plan's success probability.
CONSTANT_VARIANCE, TOPIC_VARIANCE, LEXICAL_VARIANCE = 0.02, 0.06, 0.06
PRIOR_VARIANCE = CONSTANT_VARIANCE + TOPIC_VARIANCE + LEXICAL_VARIANCE

_CENTERING_FACTOR = 0.7
_MIN_FEATURE_COUNT = 3
_MAX_FEATURES = 400
# The scales in exp(gamma * (cosine - 1)), an RBF kernel on unit vectors.
_PROFILE_GAMMA = 4
_EMBEDDING_GAMMA = 8
_SMOOTHING_WEIGHT = 2.0


class TaskKernel:
    """The sum of a constant, a cosine of embeddings and a cosine of weighted lexical features."""

    def __init__(self, window: CaseBatch) -> None:
        self._center = _CENTERING_FACTOR * window.tasks.mean(0)
        self._topics = normalize(window.tasks - self._center)
        self._topic_gram = CONSTANT_VARIANCE + TOPIC_VARIANCE * self._topics @ self._topics.T
        texts = [case.task for case in window.cases]
        counts = Counter(feature for text in texts for feature in extract_lexical_features(text))
        ranked = sorted((-n, feature) for feature, n in counts.items() if n >= _MIN_FEATURE_COUNT)
        self._columns = {feature: n for n, (_, feature) in enumerate(ranked[:_MAX_FEATURES])}
        self._weights = torch.ones(len(self._columns))
        self._features = self._encode_features(texts)

    def compute_gram_matrix(self) -> Tensor:
        return self._topic_gram + LEXICAL_VARIANCE * self._features @ self._features.T

    def compare_to_window(self, text: str, task: Tensor) -> Tensor:
        topic_cosines = self._topics @ normalize(task - self._center, dim=0)
        lexical_term = LEXICAL_VARIANCE * self._features @ self._encode_features([text])[0]
        return CONSTANT_VARIANCE + TOPIC_VARIANCE * topic_cosines + lexical_term

    def update_feature_weights(self, gram_gradient: Tensor, learning_rate: float) -> None:
        """Take one ascent step, given an objective's gradient with respect to the Gram matrix."""
        gradient = LEXICAL_VARIANCE * gram_gradient @ self._features
        # Projected onto the tangent space, because the rows are unit vectors.
        gradient -= self._features * (gradient * self._features).sum(1, keepdim=True)
        factors = (learning_rate * (gradient * self._features).sum(0)).clamp(-1, 1).exp()
        self._weights *= factors
        self._features = normalize(self._features * factors)

    def _encode_features(self, texts: Sequence[str]) -> Tensor:
        column_count = len(self._columns)
        indices = [
            row * column_count + self._columns[feature]
            for row, text in enumerate(texts)
            for feature in extract_lexical_features(text)
            if feature in self._columns
        ]
        indicators = torch.zeros(len(texts) * column_count)
        indicators[torch.tensor(indices, dtype=torch.long)] = 1
        return normalize(indicators.view(len(texts), column_count) * self._weights)


class PlanKernel:
    """An RBF kernel on profiles. A plan's profile is its cosines with the plans in the window."""

    def __init__(self, window: CaseBatch) -> None:
        self._center = window.plans.sum(0) / (len(window.cases) + 2)
        self._embeddings = normalize(window.plans - self._center)
        adjacency = _build_recall_graph(window)
        self._neighbour_sums, self._degrees = adjacency @ self._embeddings, adjacency.sum(1)
        self._smoothed = self._smooth_embeddings(self._embeddings)
        self._profiles = normalize(self._smoothed @ self._smoothed.T)
        self.gram_matrix = self._compare_profiles(self._profiles)

    def compare_to_window(self, plans: Tensor) -> Tensor:
        smoothed = self._smooth_embeddings(normalize(plans - self._center))
        return self._compare_profiles(normalize(smoothed @ self._smoothed.T))

    def _smooth_embeddings(self, embeddings: Tensor) -> Tensor:
        """Add the mean of the recall graph's neighbours: planners paraphrase recalled successes."""
        affinity = (_EMBEDDING_GAMMA * (embeddings @ self._embeddings.T - 1)).exp()
        neighbour_means = affinity @ self._neighbour_sums / (affinity @ self._degrees + 1)[:, None]
        return normalize(embeddings + _SMOOTHING_WEIGHT * neighbour_means)

    def _compare_profiles(self, profiles: Tensor) -> Tensor:
        return (_PROFILE_GAMMA * (profiles @ self._profiles.T - 1)).exp()


def _build_recall_graph(window: CaseBatch) -> Tensor:
    """Return a symmetric adjacency matrix that links each case to the successes it recalled."""
    success_rows = {case.id: row for row, case in enumerate(window.cases) if case.reward}
    edges = [
        (row, success_rows[shown_id])
        for row, case in enumerate(window.cases)
        for shown_id in case.shown
        if shown_id in success_rows
    ]
    adjacency = torch.zeros(len(window.cases), len(window.cases))
    if edges:
        adjacency[tuple(torch.tensor(edges).T)] = 0.25
    return adjacency + adjacency.T
