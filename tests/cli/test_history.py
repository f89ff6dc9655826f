import json

from memento_tui import Run
from memento_tui.cli import main


def test_show_and_history_report_a_run_in_progress(bank, capsys):
    def capture_output(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    checkpoint = Run("id", "thread", "When?", "When?", status="cancelled", problem="Cut off.")
    bank.history.save_run(checkpoint)

    with bank.history.lock_run(checkpoint.id):
        assert capture_output("history").endswith("  running    When?\n")
        assert capture_output("show", "last").startswith("When?\n\nStill running.\n")
        assert json.loads(capture_output("show", "last", "--json"))["status"] == "running"
    assert capture_output("history").endswith("  cancelled  When?\n")
