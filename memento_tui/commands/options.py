"""Commands for settings, spending, help and exit."""

from memento_tui.commands.controller import Controller
from memento_tui.commands.registry import COMMANDS
from memento_tui.settings import save_settings

_DEPTH_OPTIONS = {
    "quick": "Quick: one round, a short answer",
    "normal": "Normal",
    "deep": "Deep: many sources, a report in sections",
}
_MENTION_HELP = '@path               Attach a file or directory, as @"my notes" if it has spaces'


async def set_depth(controller: Controller, argument: str) -> None:
    dialogs = controller.dialogs
    if depth := argument.lower() or await dialogs.prompt_for_choice(
        "How deep?", "", _DEPTH_OPTIONS
    ):
        controller.override_settings(depth=depth)
        controller.output.show_status(f"The depth is {depth}")


async def toggle_plan_review(controller: Controller, _: str) -> None:
    is_enabled = not controller.assistant.settings.review_plan
    controller.override_settings(review_plan=is_enabled)
    controller.output.show_status(
        f"Plans {'now wait' if is_enabled else 'no longer wait'} for your review"
    )


async def select_theme(controller: Controller, _: str) -> None:
    if theme_name := await controller.dialogs.prompt_for_theme():
        save_settings(theme=theme_name)


async def show_spending(controller: Controller, _: str) -> None:
    from memento_tui.views.formatting import format_spending_lines

    lines = format_spending_lines(controller.bank.history.get_spending(30))
    await controller.dialogs.show_page("Spending", [("The last 30 days, by day and model", lines)])


async def show_help(controller: Controller, _: str) -> None:
    prompt_help = [_MENTION_HELP, *(f"{command.usage:20}{command.summary}" for command in COMMANDS)]
    sections = [("Keys", controller.output.format_key_help()), ("In the prompt", prompt_help)]
    await controller.dialogs.show_page("Help", sections)


async def request_exit(controller: Controller, _: str) -> None:
    controller.output.request_exit()
