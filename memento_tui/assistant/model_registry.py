"""The chat models that one set of settings selects."""

import asyncio
import base64
from collections import Counter

from memento_tui.agent import prompts
from memento_tui.agent.protocols import Caller
from memento_tui.errors import ToolFailure
from memento_tui.events import Emit
from memento_tui.inference.client import InferenceClient
from memento_tui.models.builtin_chat import BuiltinChat
from memento_tui.models.chat import LiteLLMChat
from memento_tui.models.config import (
    ModelConfig,
    RoleName,
    derive_model_config,
    get_fallback_config,
    get_model_config,
)
from memento_tui.models.replies import UsageListener
from memento_tui.records import Prompt
from memento_tui.settings import Settings

ROLES: tuple[RoleName, ...] = ("planner", "executor")


class ModelRegistry:
    def __init__(
        self, settings: Settings, inference: InferenceClient, on_usage: UsageListener
    ) -> None:
        self._settings = settings
        self._inference = inference
        self._on_usage = on_usage
        self.configs = {role: get_model_config(settings, role) for role in ROLES}
        self.fallback_configs = {
            role: config for role in ROLES if (config := get_fallback_config(settings, role))
        }
        self.models = {role: self.create_model(config) for role, config in self.configs.items()}
        self.fallback_models = {
            role: self.create_model(c) for role, c in self.fallback_configs.items()
        }
        vision_name = settings.vision or settings.executor
        self.vision_model = self.create_model(
            derive_model_config(vision_name, self.configs["executor"])
        )
        self.tool_call_failure_counts: Counter[str] = Counter()

    @property
    def uses_builtin_model(self) -> bool:
        return any(config.is_builtin for config in self.configs.values())

    @property
    def case_recipients(self) -> list[ModelConfig]:
        """Every model that a recalled case can be sent to."""
        return [*filter(None, (self.configs["planner"], self.fallback_configs.get("planner")))]

    def is_guided(self, role: RoleName) -> bool:
        return self.configs[role].is_builtin or self._settings.profile == "guided"

    def create_model(self, config: ModelConfig) -> BuiltinChat | LiteLLMChat:
        if config.is_builtin:
            return BuiltinChat(config, self._inference, self._on_usage)
        return LiteLLMChat(config, self._settings.timeout, self._on_usage)

    async def are_all_local(self) -> bool:
        return all([(await config.check_forwarding()).is_local for config in self.configs.values()])

    async def load_models(self, emit: Emit) -> None:
        async with asyncio.TaskGroup() as group:
            for model in self.models.values():
                group.create_task(model.load_model(emit))

    async def describe_image(self, vision_caller: Caller, jpeg: bytes) -> str:
        """`vision_caller` must call `vision_model`."""
        if not self._settings.vision and not await self.vision_model.supports_vision():
            raise ToolFailure(
                "No configured model supports images. Name one in the vision setting."
            )
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        return (await vision_caller.call_model(Prompt(prompts.build_vision_messages(url)))).text
