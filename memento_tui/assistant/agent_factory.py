"""Selects a run's Planner and Executor from its models, profile and ablation."""

from dataclasses import dataclass

from memento_tui.agent import prompts
from memento_tui.agent.ablations import Ablation, PassThroughPlanner, ToollessExecutor
from memento_tui.agent.answer_stream import AnswerStream
from memento_tui.agent.budget import Budget
from memento_tui.agent.executor import SearchEnforcingExecutor, ToolCallingExecutor
from memento_tui.agent.guided.executor import (
    GuidedAnsweringExecutor,
    GuidedExecutor,
    GuidedToollessExecutor,
)
from memento_tui.agent.guided.planner import GuidedPlanner
from memento_tui.agent.model_caller import FallbackCaller, ModelCaller
from memento_tui.agent.planner import JsonPlanner
from memento_tui.agent.protocols import Caller, ChatModel, Executor, PassageSelector, Planner
from memento_tui.agent.state import Limits, RunContext
from memento_tui.agent.structured_tools import AdaptiveToolCaller, StructuredToolCaller
from memento_tui.agent.tool_runner import ToolRunner
from memento_tui.assistant.model_registry import ModelRegistry
from memento_tui.events import Emit
from memento_tui.models.config import RoleName
from memento_tui.records import Depth
from memento_tui.settings import Settings

_ROUNDS_AND_CALLS_BY_DEPTH = {"quick": (1, 6), "normal": (4, 30), "deep": (8, 100)}


def create_limits(settings: Settings, depth: Depth) -> Limits:
    rounds, tool_calls = _ROUNDS_AND_CALLS_BY_DEPTH[depth]
    return Limits(
        rounds=settings.max_rounds or rounds,
        tool_calls=settings.max_tool_calls or tool_calls,
        concurrent_steps=settings.steps_at_once,
        tokens=settings.max_tokens,
        cost=settings.max_cost,
        seconds=settings.max_seconds,
    )


@dataclass(frozen=True, kw_only=True)
class AgentFactory:
    settings: Settings
    models: ModelRegistry
    ablation: Ablation | None
    context: RunContext
    tools: ToolRunner
    budget: Budget
    select_passages: PassageSelector
    emit: Emit

    def create_planner(self, depth: Depth) -> Planner:
        if self.ablation and not self.ablation.use_planner:
            return PassThroughPlanner()
        caller, stream = self._create_caller("planner"), AnswerStream(self.emit)
        if self.models.is_guided("planner"):
            return GuidedPlanner(caller, stream, self.select_passages)
        must_plan = self._needs_schema("planner") and not self.context.earlier_runs
        return JsonPlanner(
            caller=caller,
            stream=stream,
            tool_specs=self.tools.specs,
            instructions=prompts.BARE_ANSWER
            if self.ablation
            else prompts.DEPTH_INSTRUCTIONS[depth],
            first_reply_schema=prompts.PLAN_SCHEMA if must_plan else None,
        )

    def create_executor(self) -> Executor:
        caller, ablation = self._create_caller("executor"), self.ablation or Ablation()
        if self.models.is_guided("executor"):
            guided_type = GuidedExecutor if ablation.use_planner else GuidedAnsweringExecutor
            guided_type = guided_type if ablation.use_tools else GuidedToollessExecutor
            return guided_type(caller, self.tools, self.select_passages)
        if not ablation.use_tools:
            return ToollessExecutor(caller)
        executor_type = (
            SearchEnforcingExecutor if self._needs_schema("executor") else ToolCallingExecutor
        )
        return executor_type(
            caller, self.tools, "" if ablation.use_planner else prompts.BARE_ANSWER
        )

    def _needs_schema(self, role: RoleName) -> bool:
        """Unconstrained, a modest self-hosted model guesses instead of reading the attachments."""
        return self.models.configs[role].is_self_hosted and bool(self.context.attachments)

    def _create_caller(self, role: RoleName) -> Caller:
        caller = self._wrap_model(self.models.models[role])
        if fallback := self.models.fallback_models.get(role):
            return FallbackCaller(caller, self._wrap_model(fallback), fallback.name, self.emit)
        return caller

    def _wrap_model(self, model: ChatModel) -> Caller:
        caller = ModelCaller(model, self.budget, self.emit)
        if self.settings.profile == "structured":
            return StructuredToolCaller(caller)
        return AdaptiveToolCaller(
            caller, model.name, self.models.tool_call_failure_counts, self.emit
        )
