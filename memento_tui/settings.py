"""Settings from flags, the environment and the TOML file, in that order of precedence."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, get_args

from memento_tui import paths
from memento_tui.choices import CHOICES, Depth, Profile, RecallMode, SearchProvider
from memento_tui.errors import SettingsError
from memento_tui.util.private_files import write_private_text

DEFAULT_MODEL = "builtin/HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ENVIRONMENT_SETTINGS = ("model", "planner", "executor", "api_base", "searxng_url", "bank")
_RANGES = {
    "k": (0, 32),
    "max_cost": (0.001, 10_000),
    "max_rounds": (1, 50),
    "max_seconds": (1, 86_400),
    "max_tokens": (1_000, 100_000_000),
    "max_tool_calls": (1, 500),
    "notify_after": (0, 86_400),
    "planner_window": (1_024, 10_000_000),
    "executor_window": (1_024, 10_000_000),
    "recall_temperature": (0, 10),
    "steps_at_once": (1, 8),
    "timeout": (1, 3_600),
}


@dataclass(frozen=True)
class Settings:
    planner: str = DEFAULT_MODEL
    executor: str = DEFAULT_MODEL
    api_base: str = ""
    planner_api_base: str = ""
    executor_api_base: str = ""
    planner_key_name: str = ""
    executor_key_name: str = ""
    planner_params: Mapping[str, Any] = field(default_factory=dict)
    executor_params: Mapping[str, Any] = field(default_factory=dict)
    planner_window: int | None = None
    executor_window: int | None = None
    planner_fallback: str = ""
    executor_fallback: str = ""
    fallback_api_base: str = ""
    vision: str = ""
    transcriber: str = "openai/whisper-base"
    profile: Profile = "auto"
    timeout: int = 120
    local_servers: tuple[str, ...] = (
        "http://localhost:11434",
        "http://localhost:1234/v1",
        "http://localhost:8080/v1",
        "http://localhost:8000/v1",
    )

    depth: Depth = "normal"
    max_rounds: int | None = None
    max_tool_calls: int | None = None
    max_cost: float = 2.0
    max_tokens: int = 1_000_000
    max_seconds: int = 1_800
    steps_at_once: int = 4
    review_plan: bool = False

    bank: str = "default"
    recall: RecallMode = "learned"
    k: int = 4
    recall_temperature: float = 0.0
    embedder: str = DEFAULT_EMBEDDER
    share_local_cases: bool = False

    files: tuple[str, ...] = ()
    web: bool = True
    web_after_files: bool = False
    private_hosts: tuple[str, ...] = ()
    searxng_url: str = ""
    search_providers: tuple[SearchProvider, ...] = ()
    contact: str = ""
    allowed_tools: tuple[str, ...] = ()
    denied_tools: tuple[str, ...] = ()

    theme: str = "memento-dark"
    keys: Mapping[str, str] = field(default_factory=dict)
    notify_after: int = 20

    @classmethod
    def load(cls, **overrides: object) -> Settings:
        """Read the user's settings. Keyword arguments take precedence, unless they are None."""
        values = _validate_settings(_read_file(), f"in {paths.get_settings_path()}")
        for name in _ENVIRONMENT_SETTINGS:
            variable = f"MEMENTO_{name.upper()}"
            if value := os.environ.get(variable, "").strip():
                values |= _validate_settings({name: value}, f"from {variable}")
        if (server_urls := os.environ.get("MEMENTO_LOCAL_SERVERS")) is not None:
            values["local_servers"] = tuple(server_urls.split())
        overrides = {name: value for name, value in overrides.items() if value is not None}
        return cls(**values | _validate_settings(overrides, "as given"))


_DEFAULTS: dict[str, object] = {"model": DEFAULT_MODEL} | {
    setting.name: {} if setting.default is MISSING else setting.default
    for setting in fields(Settings)
}


def save_settings(**changes: object) -> None:
    """Write `changes` to the settings file, keeping its comments. None removes a setting."""
    import tomlkit

    _validate_settings(
        {name: value for name, value in changes.items() if value is not None}, "as given"
    )
    path = paths.get_settings_path()
    _read_file()  # Raises for an invalid file, which must not be overwritten.
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.is_file() else "")
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = list(value) if isinstance(value, tuple) else value
    write_private_text(path, tomlkit.dumps(document))


def _read_file() -> dict[str, Any]:
    if not (path := paths.get_settings_path()).is_file():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path}: {error}. Fix or remove the file.") from error


def _validate_settings(settings: Mapping[str, object], origin: str) -> dict[str, Any]:
    """Return Settings fields, with `model` expanded to both roles and lists as tuples."""
    for name, value in settings.items():
        if name not in _DEFAULTS:
            from difflib import get_close_matches

            suggestions = get_close_matches(name.lower(), _DEFAULTS, n=1)
            hint = f"Did you mean {suggestions[0]!r}?" if suggestions else "Remove it."
            raise SettingsError(f"Unknown setting {name!r} {origin}. {hint}")
        is_valid, requirement = _check_value(name, value)
        if not is_valid:
            raise SettingsError(f"The setting {name!r} {origin} must be {requirement}.")
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
    if model := values.pop("model", None):
        return {"planner": model, "executor": model} | values
    return values


def _check_value(name: str, value: Any) -> tuple[bool, str]:
    """Return whether `value` is valid for the setting, and a description of what is valid."""
    default = _DEFAULTS[name]
    if name in CHOICES:
        return value in CHOICES[name], "one of " + ", ".join(CHOICES[name])
    if name in _RANGES:
        minimum, maximum = _RANGES[name]
        types = (int, float) if isinstance(default, float) else (int,)
        requirement = (
            f"a {'' if float in types else 'whole '}number from {minimum:,} to {maximum:,}"
        )
        return type(value) in types and minimum <= value <= maximum, requirement
    if isinstance(default, bool):
        return isinstance(value, bool), "true or false"
    if name == "keys":
        is_valid = isinstance(value, dict) and all(isinstance(key, str) for key in value.values())
        return is_valid, 'a table of commands and their keys, such as { up = "f9" }'
    if isinstance(default, dict):
        is_valid = isinstance(value, dict) and not {"api_key", "api_base", "model"} & value.keys()
        return is_valid, 'a table, such as { name = "value" }, without api_key, api_base or model'
    if isinstance(default, tuple):
        is_valid = isinstance(value, list | tuple) and all(isinstance(v, str) and v for v in value)
        if name == "search_providers":
            providers = get_args(SearchProvider)
            return is_valid and {*value} <= {
                *providers
            }, f"a list of some of {', '.join(providers)}"
        return is_valid, 'a list of strings, such as ["one", "two"]'
    pattern, requirement = _get_string_pattern(name)
    is_valid = isinstance(value, str) and bool(
        re.fullmatch(pattern, value) if value else not default
    )
    return is_valid, requirement


def _get_string_pattern(name: str) -> tuple[str, str]:
    if name.endswith(("api_base", "_url")):
        return r"https?://\S+", "a URL that starts with http:// or https://"
    if name.endswith("_key_name"):
        return r"[A-Z_][A-Z0-9_]*", "the name of a variable, such as MY_API_KEY, not the key itself"
    if name == "bank":
        return r"\w[\w-]{0,39}", "a short name of letters, digits and hyphens"
    return r"\S.*", "a name in quotes"
