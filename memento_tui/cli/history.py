"""`memento history`, `show` and `spending`."""

from argparse import Namespace

from memento_tui.cli.options import open_bank
from memento_tui.frontends import plain
from memento_tui.records.serialization import serialize_record
from memento_tui.views import formatting


def search_runs(args: Namespace) -> int:
    with open_bank(args) as bank:
        entries = bank.history.search_runs(" ".join(args.words), args.limit)
    if args.json:
        plain.print_json(serialize_record(entries))
    elif entries:
        print(*map(formatting.format_history_entry, entries), sep="\n")
    else:
        plain.print_status("No run was found.")
    return 0


def show_run(args: Namespace) -> int:
    with open_bank(args) as bank:
        run = bank.history.get_run(args.run_id)
        runs = bank.history.get_thread_runs(run.thread) if args.thread else [run]
    if args.save:
        from memento_tui.views.reports import save_report

        save_report(runs, args.save, args.force)
        plain.print_status(f"Saved to {args.save}.")
    elif args.json:
        plain.print_json(
            [*map(plain.serialize_run, runs)] if args.thread else plain.serialize_run(run)
        )
    else:
        print(*map(plain.format_run, runs), sep="\n\n")
    return 0


def show_spending(args: Namespace) -> int:
    with open_bank(args) as bank:
        rows = bank.history.get_spending(args.days)
    if args.json:
        plain.print_json(serialize_record(rows))
    else:
        print(*formatting.format_spending_lines(rows), sep="\n")
    return 0
