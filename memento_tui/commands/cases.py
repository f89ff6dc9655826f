"""Commands that act on the case bank."""

import asyncio

from memento_tui.commands.controller import Controller
from memento_tui.commands.display import TextField
from memento_tui.commands.file_dialogs import resolve_input_path, resolve_output_path
from memento_tui.commands.rating import refresh_rating
from memento_tui.errors import UsageError
from memento_tui.memory.bank import CaseBank
from memento_tui.memory.stats import read_stats
from memento_tui.memory.transfer.exporter import export_cases
from memento_tui.memory.transfer.importer import import_cases
from memento_tui.records import Case
from memento_tui.util.text import pluralize, to_single_line
from memento_tui.views import charts, formatting

_OWNER_OPTIONS = {
    "theirs": "Someone else's: my ratings stand",
    "mine": "Mine: the later rating wins",
}


async def browse_bank(controller: Controller, query: str) -> None:
    await controller.dialogs.show_browser(
        "bank", query, controller.bank, controller.set_selected_id
    )


async def edit_case(controller: Controller, case_id: str) -> None:
    case = _get_target_case(controller, case_id)
    text = "\n".join(map(to_single_line, [case.task, "up" if case.reward else "down", *case.plan]))
    hint = "The question, then up or down, then one step on each line."
    while edited_text := await controller.dialogs.prompt_for_text(
        TextField("Edit the case", hint, text, "multiline")
    ):
        task, rating, *plan = [*filter(str.strip, edited_text.splitlines()), ""]
        if (rating := rating.strip().lower()) in ("up", "down"):
            await asyncio.to_thread(
                controller.assistant.bank.edit_case, case.id, task, plan, rating == "up"
            )
            refresh_rating(controller, case.id)
            return
        text, hint = edited_text, "The second line must be up or down."


async def toggle_pin(controller: Controller, case_id: str) -> None:
    case = _get_target_case(controller, case_id)
    await asyncio.to_thread(controller.assistant.bank.set_pinned, case.id, not case.pinned)
    controller.output.show_status("Unpinned" if case.pinned else "Pinned")


async def export_to_file(controller: Controller, file_name: str) -> None:
    field = TextField("Export to", "To share it, use `memento bank export --share`.", "cases.jsonl")
    if path := await resolve_output_path(controller.dialogs, file_name, field):
        case_count = await asyncio.to_thread(export_cases, controller.assistant.bank, path, True)
        await controller.output.show_message(
            f"Exported {pluralize(case_count, 'case')} to {path.absolute()}."
        )


async def import_from_file(controller: Controller, file_name: str) -> None:
    dialogs, field = controller.dialogs, TextField("Import from", "JSON Lines, JSON or CSV.")
    if not (path := await resolve_input_path(dialogs, file_name, field)):
        return
    owner = await dialogs.prompt_for_choice("Whose cases are these?", str(path), _OWNER_OPTIONS)
    if not owner:
        return

    def run_import() -> str:
        # A dedicated connection keeps this long transaction from holding the assistant's lock.
        with CaseBank.open(controller.assistant.bank.path) as bank:
            return formatting.format_import_result(import_cases(bank, path, mine=owner == "mine"))

    await controller.output.show_message(await asyncio.to_thread(run_import))
    controller.output.run_in_background(controller.warm_up())


async def show_learning_report(controller: Controller, _: str) -> None:
    stats = await asyncio.to_thread(read_stats, controller.assistant.bank)
    title = f"Learning · {pluralize(stats.cases, 'case')}"
    await controller.dialogs.show_page(title, charts.build_learning_report(stats))


def _get_target_case(controller: Controller, case_id: str) -> Case:
    if not (case := controller.bank.cases.get_case(controller.get_target_id(case_id))):
        raise UsageError("That is not a case. Rate the run first, or see /bank.")
    return case
