"""Resolves the file that a command reads or writes."""

from pathlib import Path

from memento_tui.commands.display import Dialogs, TextField


async def resolve_input_path(dialogs: Dialogs, argument: str, field: TextField) -> Path | None:
    """Parse `argument` as a path, or prompt with `field` if it is empty."""
    file_name = argument or await dialogs.prompt_for_text(field)
    return Path(file_name.strip("\"'@").replace("\\ ", " ")).expanduser() if file_name else None


async def resolve_output_path(dialogs: Dialogs, argument: str, field: TextField) -> Path | None:
    """Like `resolve_input_path`, but return None if the user declines to overwrite the file."""
    path = await resolve_input_path(dialogs, argument, field)
    if path and path.exists():
        options = {"no": "Keep it", "yes": "Replace it"}
        if await dialogs.prompt_for_choice("That file exists", str(path), options) != "yes":
            return None
    return path
