"""The subcommands of `memento bank`."""

from pathlib import Path
from typing import Any

from memento_tui.cli.arguments import add_command, add_json_flag


def add_bank_commands(commands: Any) -> None:
    stats = add_command(commands, "stats", "bank:show_stats", "show counts and learning statistics")
    search = add_command(commands, "search", "bank:search_cases", "find cases similar to a text")
    search.add_argument("text", metavar="TEXT")
    search.add_argument("--limit", metavar="N", type=int, default=10, help="default: 10")
    _add_transfer_commands(commands)
    _add_maintenance_commands(commands)
    for command in (stats, search):
        add_json_flag(command)


def _add_transfer_commands(commands: Any) -> None:
    export = add_command(commands, "export", "transfer:export_cases", "write cases as JSON Lines")
    export.add_argument("--since", metavar="DATE", default="", help="rated on or after YYYY-MM-DD")
    export.add_argument("--until", metavar="DATE", default="", help="rated on or before YYYY-MM-DD")
    export.add_argument("--rating", choices=["up", "down"], type=str.lower)
    export.add_argument("--search", metavar="TEXT", default="", help="containing all these words")
    export.add_argument("--share", action="store_true", help="redact private data, and preview")
    private_help = "with --share, include cases that came from private files"
    export.add_argument("--include-private", action="store_true", help=private_help)
    export.add_argument("--dry-run", action="store_true", help="preview without writing")
    export.add_argument("--format", choices=["memento", "reference"], default="memento")

    merge = add_command(commands, "import", "transfer:import_cases", "merge a file of cases")
    merge.add_argument("--dry-run", action="store_true", help="count cases without importing")
    merge.add_argument("--mine", action="store_true", help="the later rating or deletion wins")
    merge.add_argument("--skip-bad", action="store_true", help="skip invalid rows")
    add_command(commands, "imports", "transfer:list_imports", "list past imports")
    undo = add_command(commands, "undo", "transfer:undo_import", "undo an import")
    undo.add_argument("import_id", metavar="IMPORT", type=int)

    backup = add_command(commands, "backup", "transfer:create_backup", "back up cases and history")
    backup.add_argument(
        "path", metavar="FILE", type=Path, nargs="?", help="default: next to the bank file"
    )
    restore = add_command(
        commands, "restore", "transfer:restore_backup", "replace the bank with a backup"
    )
    for command in (export, merge, restore):
        command.add_argument("path", metavar="FILE", type=Path)
    for command in (export, backup):
        command.add_argument("--force", action="store_true", help="overwrite FILE if it exists")


def _add_maintenance_commands(commands: Any) -> None:
    lesson = add_command(commands, "lesson", "bank:set_lesson", "replace the lesson of a case")
    lesson.add_argument("case", metavar="ID")
    lesson.add_argument("text", metavar="TEXT")
    pin = add_command(commands, "pin", "bank:pin_case", "recall a case whenever it is relevant")
    pin.add_argument("case", metavar="ID")
    pin.add_argument("--off", action="store_true", help="unpin the case")
    delete = add_command(
        commands, "delete", "bank:delete_records", "permanently delete cases or runs"
    )
    delete.add_argument("ids", metavar="ID", nargs="+")
    tidy = add_command(
        commands, "tidy", "bank:prune_cases", "find near-duplicate and harmful cases"
    )
    tidy.add_argument("--remove", action="store_true", help="remove them from the bank")
    embedder = add_command(
        commands, "embedder", "bank:change_embedder", "change the embedding model"
    )
    embedder.add_argument("name", metavar="NAME", help="a sentence-transformers model id")
    add_command(commands, "list", "bank:list_banks", "list the named banks")
