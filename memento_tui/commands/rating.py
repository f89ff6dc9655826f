"""Rating commands. A rating is saved at once; Q and the lesson are updated in the background."""

import asyncio

from memento_tui.commands.controller import Controller
from memento_tui.commands.display import TextField
from memento_tui.errors import UsageError
from memento_tui.records import REASONS, Case, Rating
from memento_tui.views import formatting


async def rate_up(controller: Controller, reason: str) -> None:
    await rate_run(controller, "up", reason)


async def rate_down(controller: Controller, reason: str) -> None:
    await rate_run(controller, "down", reason)


async def clear_rating(controller: Controller, _: str) -> None:
    await rate_run(controller, None, "")


async def rate_run(
    controller: Controller, rating: Rating | None, reason: str, toggle: bool = False
) -> None:
    """With `toggle`, clear the rating if the target run already has this one."""
    run = controller.get_target_run()
    async with controller.rating_lock:
        stored_case = controller.bank.cases.get_case(run.id)
        if toggle and stored_case and stored_case.reward == (rating == "up"):
            rating = None
        case = await controller.assistant.record_rating(run.id, rating, reason)
    controller.output.show_rating(run.id, formatting.format_rating_result(run, rating, case), case)
    if case:
        controller.output.run_in_background(_learn_from_case(controller, case))


async def edit_reason(controller: Controller, _: str) -> None:
    case = controller.bank.cases.get_case(controller.get_target_run().id)
    reasons_by_number = {str(number): reason for number, reason in enumerate(REASONS, 1)}
    hint = "   ".join(f"{number} {reason}" for number, reason in reasons_by_number.items())
    field = TextField("Why? A number, or your own words.", hint, case.reason if case else "")
    if (text := await controller.dialogs.prompt_for_text(field)) is not None:
        reason = reasons_by_number.get(text, text)
        await rate_run(controller, "up" if case and case.reward else "down", reason)


async def edit_lesson(controller: Controller, _: str) -> None:
    if not (case := controller.bank.cases.get_case(controller.get_target_id())):
        raise UsageError("Only a rated run has a lesson. Rate this one first.")
    field = TextField("Lesson", "Later planners read this line with the case.", case.lesson)
    if (lesson := await controller.dialogs.prompt_for_text(field)) is not None:
        await asyncio.to_thread(controller.assistant.bank.set_lesson, case.id, lesson)
        refresh_rating(controller, case.id)


def refresh_rating(controller: Controller, case_id: str) -> None:
    """Reload the case, and show its rating, reason and lesson."""
    if case := controller.bank.cases.get_case(case_id):
        controller.output.show_rating(case_id, formatting.format_rating(case), case)


async def _learn_from_case(controller: Controller, case: Case) -> None:
    controller.show_status_if_idle("Fine-tuning Q…", "busy")
    is_trained = await controller.assistant.try_update_q(controller.report_progress)
    summary = "Case saved, Q fine-tuned" if is_trained else "Case saved"
    controller.show_status_if_idle(f"{summary} · {len(controller.bank):,} in the bank")
    if await controller.assistant.write_lesson(case):
        refresh_rating(controller, case.id)
