"""Commands that act on runs and threads."""

import asyncio
from collections.abc import Sequence

from memento_tui.commands.controller import Controller
from memento_tui.commands.display import TextField
from memento_tui.commands.file_dialogs import resolve_output_path
from memento_tui.errors import UsageError
from memento_tui.records import Run
from memento_tui.util.text import to_single_line
from memento_tui.util.tokenization import extract_content_words
from memento_tui.views import formatting, reports
from memento_tui.views.answer_diff import AnswerDiff
from memento_tui.worker import run_in_thread


async def show_source(controller: Controller, argument: str) -> None:
    sources = {str(source.n): source for source in controller.get_target_run().sources}
    if not sources:
        raise UsageError(formatting.NO_SOURCES_WARNING)
    dialogs = controller.dialogs
    options = {number: f"[{number}] {source.title}" for number, source in sources.items()}
    if number := argument.strip("[]") or await dialogs.prompt_for_choice("Sources", "", options):
        if number not in sources:
            raise UsageError(f"There is no source {number}. This answer has {', '.join(sources)}.")
        await dialogs.show_source(sources[number])


async def copy_answer(controller: Controller, _: str) -> None:
    import pyperclip

    run, output = controller.get_target_run(), controller.output
    references = [f"[{source.n}] {source.title}, {source.location}" for source in run.sources]
    text = "\n".join([run.answer, "", *(references or [formatting.NO_SOURCES_WARNING])])
    try:
        await run_in_thread(pyperclip.copy, text)
        output.show_status("Copied")
    except (pyperclip.PyperclipException, OSError):
        output.copy_via_terminal(text)
        output.show_status("Sent to the terminal's clipboard. If that is off, use /save")


async def save_run(controller: Controller, file_name: str) -> None:
    await _save_report(controller, [controller.get_target_run()], file_name)


async def save_thread(controller: Controller, file_name: str) -> None:
    runs = controller.bank.history.get_thread_runs(controller.get_target_run().thread)
    await _save_report(controller, runs, file_name)


async def start_thread(controller: Controller, _: str) -> None:
    controller.require_idle()
    controller.thread, controller.current_run = controller.assistant.new_thread(), None
    await controller.show_thread([], None)


async def browse_history(controller: Controller, query: str) -> None:
    await controller.dialogs.show_browser(
        "history", query, controller.bank, controller.set_selected_id
    )


async def open_run(controller: Controller, run_id: str) -> None:
    controller.require_idle()
    run = controller.get_target_run(run_id or controller.selected_id or "last")
    controller.thread = await asyncio.to_thread(controller.assistant.reopen_thread, run.id)
    controller.current_run = run
    await controller.show_thread(controller.thread.runs, run)


async def resume_run(controller: Controller, run_id: str) -> None:
    controller.require_idle()
    assistant, has_target = controller.assistant, controller.selected_id or controller.current_run
    run = controller.get_target_run(run_id or ("" if has_target else "last"))
    await asyncio.to_thread(assistant.check_resumable, run)
    if run.thread != controller.thread.id:
        controller.thread = await asyncio.to_thread(assistant.reopen_thread, run.id)
    other_runs = [other for other in controller.thread.runs if other.id != run.id]
    await controller.show_thread(other_runs, None)
    await controller.execute_run(lambda: assistant.resume(run.id, thread=controller.thread))


async def ask_again(controller: Controller, run_id: str) -> None:
    """Use a new thread, so that the planner cannot copy the previous answer."""
    target_run = controller.get_target_run(run_id)
    await start_thread(controller, "")
    previous_run, handle = controller.assistant.ask_again(target_run.id, thread=controller.thread)
    if (run := await controller.execute_run(lambda: handle)) and run.answer:
        await controller.output.show_message(str(AnswerDiff.from_runs(previous_run, run)), "diff")


async def delete_run(controller: Controller, run_id: str) -> None:
    """The id can also be that of a case without a run, such as an imported one."""
    controller.require_idle()
    reader, target_id = controller.bank, controller.get_target_id(run_id)
    case = reader.cases.get_case(target_id)
    detail = to_single_line(case.task if case else reader.history.get_run(target_id).question, 300)
    options = {"no": "Keep it", "yes": "Erase the run and its case"}
    if (
        await controller.dialogs.prompt_for_choice("Delete this for good?", detail, options)
        != "yes"
    ):
        return
    backups = await asyncio.to_thread(controller.assistant.bank.delete_permanently, [target_id])
    thread = controller.thread
    if any(target_id in (run.id, *(hit.case.id for hit in run.cases)) for run in thread.runs):
        thread.runs = reader.history.get_thread_runs(thread.id)
        controller.current_run = thread.runs[-1] if thread.runs else None
        await controller.show_thread(thread.runs, controller.current_run, keep_browser_open=True)
    await controller.output.show_message(formatting.format_deletion_result(backups))


async def _save_report(controller: Controller, runs: Sequence[Run], file_name: str) -> None:
    default_stem = "-".join(extract_content_words(runs[0].question)[:5]) or "answer"
    field = TextField("Save as", "Use the extension .md, .html or .bib.", f"{default_stem}.md")
    if path := await resolve_output_path(controller.dialogs, file_name, field):
        await asyncio.to_thread(reports.save_report, runs, path, True)
        await controller.output.show_message(f"Saved to {path.absolute()}.")
