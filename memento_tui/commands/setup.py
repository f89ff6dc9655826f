"""Model selection: discover models, prompt for one, test it, and save it."""

import asyncio
import os
from dataclasses import replace

from memento_tui import paths
from memento_tui.assistant.discovery import DiscoveredModel, discover_models
from memento_tui.assistant.doctor import check_model, run_diagnostics
from memento_tui.commands.controller import Controller
from memento_tui.commands.display import TextField
from memento_tui.credentials import register_secret, store_key
from memento_tui.errors import MementoError, MissingKey
from memento_tui.models.config import ModelConfig, RoleName, get_model_config
from memento_tui.settings import save_settings

_ALL_ROLES: tuple[RoleName, ...] = ("planner", "executor")
_MODEL_VARIABLES = ("MEMENTO_MODEL", "MEMENTO_PLANNER", "MEMENTO_EXECUTOR")


async def run_startup(controller: Controller) -> None:
    """On the first launch, prompt for a model. Then load the selected models in the background."""
    is_first_launch = not (
        any(map(os.environ.get, _MODEL_VARIABLES))
        or any(map(controller.flags.get, ("model", *_ALL_ROLES)))
        or paths.get_settings_path().exists()
        or len(controller.bank.history)
    )
    if is_first_launch:
        await controller.report_errors(_configure_roles(controller, _ALL_ROLES, "", True))
    if controller.assistant.model_advice:
        await controller.output.show_message(controller.assistant.model_advice, "advice")
    controller.output.run_in_background(controller.warm_up())


async def select_model(controller: Controller, model_spec: str) -> None:
    await _configure_roles(controller, _ALL_ROLES, model_spec)


async def select_planner(controller: Controller, model_spec: str) -> None:
    await _configure_roles(controller, ("planner",), model_spec)


async def select_executor(controller: Controller, model_spec: str) -> None:
    await _configure_roles(controller, ("executor",), model_spec)


async def show_diagnostics(controller: Controller, _: str) -> None:
    controller.show_status_if_idle("Checking…", "busy")
    checks = await run_diagnostics(controller.assistant, controller.report_progress)
    controller.show_status_if_idle("Checked")
    await controller.dialogs.show_page("Doctor", [("The set-up", [str(check) for check in checks])])


async def _configure_roles(
    controller: Controller,
    roles: tuple[RoleName, ...],
    model_spec: str,
    is_first_launch: bool = False,
) -> None:
    """`model_spec` is "provider/model [URL]". If it is empty, the user is prompted."""
    assistant = controller.assistant
    candidates = await discover_models(assistant.settings)
    if is_first_launch and (controller.has_active_run or controller.output.has_user_input()):
        return
    selection = await _resolve_model(controller, candidates, roles, model_spec, is_first_launch)
    if not selection:
        return
    changes: dict[str, object] = {"api_base": ""}
    for role in _ALL_ROLES:
        # An unchanged role keeps its endpoint. A key name is kept only for the same endpoint.
        old = get_model_config(assistant.settings, role)
        new = ModelConfig(selection.model, selection.api_base) if role in roles else old
        is_same_endpoint = (new.api_base, new.provider) == (old.api_base, old.provider)
        key_name = old.explicit_key_name if is_same_endpoint else ""
        changes |= {role: new.name, f"{role}_api_base": new.api_base, f"{role}_key_name": key_name}
    config = get_model_config(replace(assistant.settings, **changes), roles[0])  # type: ignore[arg-type]
    if await _verify_model(controller, config):
        controller.override_settings(**changes, model=None)
        save_settings(**{setting: value or None for setting, value in changes.items()}, model=None)
        overriding_variable = next(filter(os.environ.get, _MODEL_VARIABLES), "")
        note = overriding_variable and f" Unset {overriding_variable}, or it will win next time."
        await controller.output.show_message(
            f"{selection.model} works, and is saved as {' and '.join(roles)}.{note}"
        )


async def _resolve_model(
    controller: Controller,
    candidates: list[DiscoveredModel],
    roles: tuple[RoleName, ...],
    model_spec: str,
    is_first_launch: bool,
) -> DiscoveredModel | None:
    dialogs = controller.dialogs
    if not model_spec:
        options = {
            str(index): f"{candidate.model} ({candidate.description})"
            for index, candidate in enumerate(candidates)
        }
        options["other"] = "Another: a hosted model with your key, or your own server"
        title = (
            "Welcome. Which model should do the research?"
            if is_first_launch
            else f"The {' and '.join(roles)}"
        )
        detail = "It is tested, then saved. /model changes it."
        choice = await dialogs.prompt_for_choice(
            title, detail, options, dismiss_on_typing=is_first_launch
        )
        if choice != "other":
            return candidates[int(choice)] if choice else None
        hint = "As provider/model, such as anthropic/claude-sonnet-4-5. Add its URL if you host it."
        model_spec = await dialogs.prompt_for_text(TextField("Model", hint)) or ""
    if not model_spec.strip():
        return None
    model, *urls = model_spec.split()
    if urls:
        return DiscoveredModel(model, "", urls[0])
    current = get_model_config(controller.assistant.settings, roles[0])
    is_same_server = current.is_self_hosted and current.provider == ModelConfig(model).provider
    fallback = DiscoveredModel(model, "", current.api_base if is_same_server else "")
    return next((candidate for candidate in candidates if candidate.model == model), fallback)


async def _verify_model(controller: Controller, config: ModelConfig) -> bool:
    """Raise if a test call fails. Return False if the user declines to enter a missing key."""
    controller.show_status_if_idle(f"Testing {config.name}…", "busy")
    try:
        await check_model(controller.assistant, config, controller.report_progress)
    except MissingKey:
        if not config.key_name or config.is_self_hosted:
            raise
        field = TextField(config.key_name, "It goes to the system keyring.", kind="secret")
        if not (api_key := await controller.dialogs.prompt_for_text(field)):
            return False
        await _verify_and_store_key(controller, config, api_key)
    finally:
        controller.show_status_if_idle("Ready", "idle")
    return True


async def _verify_and_store_key(controller: Controller, config: ModelConfig, api_key: str) -> None:
    register_secret(config.key_name, api_key)
    await check_model(controller.assistant, config, controller.report_progress)
    try:
        await asyncio.to_thread(store_key, config.key_name, api_key)
    except MementoError as error:
        await controller.output.show_message(str(error), "warning")
