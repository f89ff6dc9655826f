"""The command table, which defines slash commands, key bindings, the palette and help."""

import re
from dataclasses import dataclass

from memento_tui.errors import UsageError

_COMMAND_PATTERN = re.compile(r"/([a-z-]+)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    handler: str
    """`module:function` in this package. It is called with the controller and the argument."""
    argument_hint: str = ""
    key: str = ""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument_hint}".strip()


COMMANDS = (
    Command("up", "Rate the answer up", "rating:rate_up", "[why]", "ctrl+y"),
    Command("down", "Rate the answer down", "rating:rate_down", "[why]", "ctrl+n"),
    Command("unrate", "Remove the rating", "rating:clear_rating"),
    Command("reason", "Give a reason for the rating", "rating:edit_reason", key="ctrl+r"),
    Command("lesson", "Edit the lesson of a rated run", "rating:edit_lesson", key="ctrl+t"),
    Command("source", "Show a source's quote in context", "runs:show_source", "[n]"),
    Command("copy", "Copy the answer", "runs:copy_answer", key="f4"),
    Command("save", "Save the run as .md, .html or .bib", "runs:save_run", "[file]", "ctrl+s"),
    Command("save-thread", "Save the whole thread to a file", "runs:save_thread", "[file]"),
    Command("new", "Start a new thread", "runs:start_thread"),
    Command(
        "history", "Browse and search earlier runs", "runs:browse_history", "[words]", "ctrl+o"
    ),
    Command("open", "Reopen a run and its thread", "runs:open_run", "[id]"),
    Command("resume", "Resume an interrupted run", "runs:resume_run", "[id]"),
    Command("again", "Ask again, and see what changed", "runs:ask_again", "[id]"),
    Command("delete", "Erase a run and its case", "runs:delete_run", "[id]"),
    Command("bank", "Browse and search the cases", "cases:browse_bank", "[words]", "f3"),
    Command("edit", "Edit a case's question, plan and rating", "cases:edit_case", "[id]"),
    Command("pin", "Pin or unpin a case", "cases:toggle_pin", "[id]"),
    Command("export", "Export the cases", "cases:export_to_file", "[file]"),
    Command("import", "Import cases", "cases:import_from_file", "[file]"),
    Command("learning", "Show learning statistics", "cases:show_learning_report", key="ctrl+l"),
    Command("depth", "Choose quick, normal or deep", "options:set_depth", "[depth]"),
    Command("review", "Turn the review of plans on or off", "options:toggle_plan_review"),
    Command("model", "Choose the model for both roles", "setup:select_model", "[name]"),
    Command("planner", "Choose the planner", "setup:select_planner", "[name]"),
    Command("executor", "Choose the executor", "setup:select_executor", "[name]"),
    Command("theme", "Choose a theme", "options:select_theme"),
    Command("spending", "See what the models have cost", "options:show_spending"),
    Command("doctor", "Check the set-up", "setup:show_diagnostics"),
    Command("help", "Show the keys and commands", "options:show_help", key="f1"),
    Command("quit", "Leave Memento", "options:request_exit", key="ctrl+q"),
)
COMMANDS_BY_NAME = {command.name: command for command in COMMANDS}


def parse_command(text: str) -> tuple[Command, str] | None:
    """Return the command and its argument, or None if `text` is a question."""
    if not (match := _COMMAND_PATTERN.fullmatch(text.strip())):
        return None
    if match[1].lower() not in COMMANDS_BY_NAME:
        raise UsageError(f"There is no command /{match[1]}. Type /help to see them all.")
    return COMMANDS_BY_NAME[match[1].lower()], match[2] or ""
