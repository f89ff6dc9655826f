"""The `memento bank` commands that inspect and maintain cases."""

from argparse import Namespace
from contextlib import closing

from memento_tui import paths
from memento_tui.cli.options import load_settings, open_bank
from memento_tui.frontends import plain
from memento_tui.memory.stats import read_stats
from memento_tui.records.serialization import serialize_record
from memento_tui.settings import save_settings
from memento_tui.util.text import pluralize, to_single_line
from memento_tui.views import charts, formatting


def show_stats(args: Namespace) -> int:
    with open_bank(args) as bank:
        stats = read_stats(bank)
    if args.json:
        plain.print_json(serialize_record(stats))
        return 0
    print(f"Bank       {to_single_line(stats.path)}")
    print(f"Cases      {stats.cases:,} ({stats.successes:,} up, {stats.failures:,} down)")
    print(f"Runs       {stats.runs:,}")
    print(f"Q weights  {stats.q_weights or 'not trained yet'}")
    for heading, lines in charts.build_learning_report(stats):
        print("", heading, *lines, sep="\n")
    return 0


def search_cases(args: Namespace) -> int:
    with open_bank(args) as bank, closing(plain.ProgressLog()) as log:
        if bank.cases.has_cases():
            bank.update_learner(log)
        hits = bank.recall(args.text, args.limit, "similar")
    if args.json:
        plain.print_json([plain.serialize_hit(hit) for hit in hits])
        return 0
    for hit in hits:
        print(
            f"{hit.case.id}  {plain.format_hit(hit)}",
            *formatting.format_case_lines(hit.case),
            sep="\n    ",
        )
    if not hits:
        plain.print_status("No cases yet. Rate a run, or import some.")
    return 0


def set_lesson(args: Namespace) -> int:
    with open_bank(args) as bank:
        bank.set_lesson(args.case, args.text)
    print("The lesson is saved.")
    return 0


def pin_case(args: Namespace) -> int:
    with open_bank(args) as bank:
        bank.set_pinned(args.case, not args.off)
    print("Unpinned." if args.off else "Pinned.")
    return 0


def delete_records(args: Namespace) -> int:
    with open_bank(args) as bank:
        ids = [bank.history.get_run(id).id if id == "last" else id for id in args.ids]
        print(formatting.format_deletion_result(bank.delete_permanently(ids)))
    return 0


def prune_cases(args: Namespace) -> int:
    from memento_tui.memory import maintenance

    with open_bank(args) as bank:
        with closing(plain.ProgressLog()) as log:
            findings_by_id = {
                finding.case.id: finding
                for finding in (
                    *maintenance.find_near_duplicates(bank, log),
                    *maintenance.find_harmful_cases(bank),
                )
            }
        for case_id, finding in findings_by_id.items():
            print(f"{case_id}  {to_single_line(finding.case.task, 80)}\n    {finding.reason}")
        if args.remove:
            bank.forget_cases(findings_by_id)
            print(
                f"Removed {pluralize(len(findings_by_id), 'case')}. Their runs stay in the history."
            )
        else:
            print("To remove these, add --remove." if findings_by_id else "Nothing needs tidying.")
    return 0


def change_embedder(args: Namespace) -> int:
    from memento_tui.inference.embedder import load_embedder

    with closing(plain.ProgressLog()) as log:
        load_embedder(args.name, log)
        save_settings(embedder=args.name)
        with open_bank(args) as bank:
            bank.update_learner(log)
            case_count = len(bank)
    print(
        f"{pluralize(case_count, 'case')} embedded with {args.name}. "
        "Other banks follow at their next use."
    )
    return 0


def list_banks(args: Namespace) -> int:
    current_name = load_settings(args).bank
    for name in paths.list_bank_names():
        print(f"{'*' if name == current_name else ' '} {name:12} {paths.get_bank_path(name)}")
    return 0
