"""The model for each role: its name, endpoint and key, and whether it is local."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from memento_tui.models import ollama
from memento_tui.records import is_builtin
from memento_tui.settings import Settings
from memento_tui.util.local_network import is_private_url
from memento_tui.worker import run_in_thread

RoleName = Literal["planner", "executor"]

_OLLAMA_PROVIDERS = ("ollama", "ollama_chat")
_SELF_HOSTED_PROVIDERS = (
    "openai",
    "openai_like",
    "hosted_vllm",
    "lm_studio",
    "llamafile",
    *_OLLAMA_PROVIDERS,
)


@dataclass(frozen=True)
class ModelConfig:
    name: str
    api_base: str = ""
    explicit_key_name: str = ""
    context_window: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    is_forwarded: bool = False
    """Its server reports that it forwards prompts to a remote host. See `check_forwarding`."""

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_builtin(self) -> bool:
        return is_builtin(self.name)

    @property
    def is_ollama(self) -> bool:
        return self.provider in _OLLAMA_PROVIDERS

    @property
    def model_id(self) -> str:
        return self.name.partition("/")[2]

    @property
    def key_name(self) -> str:
        return self.explicit_key_name or (
            f"{self.provider.upper()}_API_KEY" if self.model_id else ""
        )

    @property
    def host(self) -> str:
        """The endpoint's host and port, without credentials."""
        return urlsplit(self.api_base).netloc.rpartition("@")[2]

    @property
    def endpoint(self) -> str:
        default = os.environ.get("OLLAMA_API_BASE", ollama.DEFAULT_URL) if self.is_ollama else ""
        return self.api_base or default

    @property
    def is_self_hosted(self) -> bool:
        """Whether it is built in, or its server is on the user's machine or network."""
        return self.is_builtin or (
            self.provider in _SELF_HOSTED_PROVIDERS and is_private_url(self.endpoint)
        )

    @property
    def is_local(self) -> bool:
        """Whether prompts stay on the user's machine or network."""
        return self.is_self_hosted and not (self.is_forwarded or ollama.has_cloud_tag(self.name))

    async def check_forwarding(self) -> "ModelConfig":
        """Return a copy with `is_forwarded` set from the server's model list."""
        if self.is_builtin or not self.is_local:
            return self
        is_forwarded = await run_in_thread(ollama.is_forwarded, self.endpoint, self.model_id)
        return replace(self, is_forwarded=is_forwarded)


def get_model_config(settings: Settings, role: RoleName) -> ModelConfig:
    config = ModelConfig(
        getattr(settings, role), context_window=getattr(settings, f"{role}_window")
    )
    if config.is_builtin:
        return config
    providers = {ModelConfig(name).provider for name in (settings.planner, settings.executor)}
    # If only one role is self-hosted, `api_base` is that role's, so a hosted key never goes there.
    is_for_other_role = config.provider not in _SELF_HOSTED_PROVIDERS and providers.intersection(
        _SELF_HOSTED_PROVIDERS
    )
    return replace(
        config,
        api_base=getattr(settings, f"{role}_api_base")
        or ("" if is_for_other_role else settings.api_base),
        explicit_key_name=getattr(settings, f"{role}_key_name"),
        params=getattr(settings, f"{role}_params"),
    )


def get_fallback_config(settings: Settings, role: RoleName) -> ModelConfig | None:
    name = getattr(settings, f"{role}_fallback")
    return ModelConfig(name, settings.fallback_api_base) if name else None


def derive_model_config(name: str, other: ModelConfig) -> ModelConfig:
    """If `name` has the same provider as `other`, it uses the same endpoint and key."""
    is_same_provider = ModelConfig(name).provider == other.provider
    return (
        ModelConfig(name, other.api_base, other.explicit_key_name)
        if is_same_provider
        else ModelConfig(name)
    )
