from memento_tui.events import Progress
from memento_tui.frontends.line_mode import LineMode


def test_status_is_printed_by_kind_whatever_its_text(capsys):
    line_mode = LineMode({}, [])

    line_mode.show_status("Waiting", "idle")
    line_mode.show_status("Working", "busy")
    line_mode.show_status("Ready", "result")

    assert capsys.readouterr().out == "Ready.\n"


def test_only_the_start_of_a_download_is_printed(capsys):
    line_mode = LineMode({}, [])

    line_mode.show_background_event(Progress("Fetching weights", kind="download"))
    line_mode.show_background_event(Progress("Fetching weights", 1, 2, kind="download"))
    line_mode.show_background_event(Progress("Downloading.txt is being indexed"))

    assert capsys.readouterr().out == "Fetching weights…\n"
