"""The arms that an evaluation compares, and its split into training and scored questions."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from memento_tui.agent.ablations import Ablation
from memento_tui.errors import UsageError
from memento_tui.evaluation.dataset import Question
from memento_tui.records import RecallMode
from memento_tui.settings import Settings
from memento_tui.util.tokenization import normalize_words

CONTROL_ARM = "planner"
_LADDER_ARMS = ("executor", "tools", "planner", "learned")
_ARM_CONFIGS: dict[str, tuple[Ablation, RecallMode]] = {
    "executor": (Ablation(use_planner=False, use_tools=False), "off"),
    "tools": (Ablation(use_planner=False), "off"),
    "planner": (Ablation(), "off"),
    "similar": (Ablation(), "similar"),
    "learned": (Ablation(), "learned"),
    "mlp": (Ablation(), "mlp"),
}


@dataclass(frozen=True)
class Arm:
    name: str
    ablation: Ablation
    settings: Settings

    @property
    def uses_memory(self) -> bool:
        return self.settings.recall != "off"


def build_arms(
    settings: Settings, kinds: Sequence[str], k_values: Sequence[int], models: Sequence[str]
) -> list[Arm]:
    """Return an arm per model, kind and K. Any arm with memory adds the control, which is K = 0."""
    requested = {name for kind in kinds for name in (_LADDER_ARMS if kind == "ladder" else [kind])}
    if unknown := requested - _ARM_CONFIGS.keys():
        raise UsageError(
            f"There is no arm {min(unknown)!r}. Use ladder, {', '.join(_ARM_CONFIGS)}."
        )
    if any(_ARM_CONFIGS[kind][1] != "off" for kind in requested):
        requested.add(CONTROL_ARM)
    arms = []
    for model, (kind, (ablation, recall)) in product(
        dict.fromkeys(models or [""]), _ARM_CONFIGS.items()
    ):
        model_settings = replace(settings, planner=model, executor=model) if model else settings
        k_sweep = sorted({*(k_values or [settings.k])} - {0}) if recall != "off" else [0]
        for k in k_sweep if kind in requested else ():
            name = " ".join(filter(None, [model, kind, f"K={k}" if k else ""]))
            arm_settings = replace(model_settings, recall=recall, k=Settings.load(k=k).k)
            arms.append(Arm(name, ablation, arm_settings))
    return arms


@dataclass(frozen=True)
class Experiment:
    """Without held-out questions, each training question is scored before it becomes a case."""

    training_questions: list[Question]
    held_out_questions: list[Question]
    iteration_count: int
    attempt_count: int

    @classmethod
    def from_questions(
        cls,
        questions: list[Question],
        limit: int | None,
        held_out_fraction: float,
        iteration_count: int,
        attempt_count: int,
    ) -> "Experiment":
        # Shuffle, because a file that is sorted by data set would bias the learning curve.
        sample = random.Random(0).sample(questions, len(questions))[:limit]
        split_index = round(held_out_fraction * len(sample))
        if held_out_fraction and not 0 < split_index < len(sample):
            raise UsageError("There are too few questions for a held-out set. Add --held-out 0.")
        held_out_keys = set(map(_get_question_key, sample[:split_index]))
        training = [q for q in sample[split_index:] if _get_question_key(q) not in held_out_keys]
        return cls(training, sample[:split_index], iteration_count, attempt_count)

    @property
    def scored_questions(self) -> list[Question]:
        return self.held_out_questions or self.training_questions

    def find_duplicate_numbers(self) -> set[int]:
        """Duplicate questions must not become cases, or one would leak into the other's run."""
        counts = Counter(map(_get_question_key, self.training_questions))
        return {q.number for q in self.training_questions if counts[_get_question_key(q)] > 1}


def _get_question_key(question: Question) -> str:
    return normalize_words(question.text)
