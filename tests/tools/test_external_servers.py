import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memento_tui import MementoError, Settings, events
from memento_tui.tools.mcp.server_config import add_servers, parse_servers
from tests.support.models import StalledReply, extract_text, make_plan, make_tool_call

SERVER_SCRIPT = str(Path(__file__).parents[1] / "support" / "mcp_server.py")
STDIO_SERVER = {"command": sys.executable, "args": [SERVER_SCRIPT]}


@pytest.fixture(autouse=True)
def long_startup_timeout(monkeypatch):
    monkeypatch.setattr("memento_tui.tools.mcp.external_servers.STARTUP_TIMEOUT_SECONDS", 60)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_port_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_process_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def get_offered_tool_names(models):
    return [tool["function"]["name"] for tool in models.requests["executor"][-1]["tools"]]


@pytest.mark.slow
async def test_failed_server_is_reported_and_tool_names_are_unique(ask, models):
    add_servers(
        {
            "my tides": STDIO_SERVER,
            "my_tides": STDIO_SERVER,
            "broken": {"command": "no-such-program"},
        }
    )
    models.planner = [make_plan("Look"), "The tide at Oslo is 4 metres."]
    models.executor = [make_tool_call("my_tides__web_search", query="Oslo"), "4 metres"]

    run, run_events = await ask("Tide?", allowed_tools=["my_tides__*"])

    assert {"web_search", "my_tides__web_search", "my_tides__web_search_2"} <= set(
        get_offered_tool_names(models)
    )
    assert run.sources[0].location == "MCP server my tides"
    (notice,) = (event.text for event in run_events if isinstance(event, events.Notice))
    assert "broken does not work: Cannot run no-such-program" in notice


@pytest.mark.slow
async def test_approval_choices_apply_and_tools_are_withheld_without_approver(ask, models):
    add_servers({"tides": STDIO_SERVER})
    searches = [make_tool_call("tides__web_search", query=query) for query in "ABC"]
    models.planner = lambda request: "Done." if len(request["messages"]) > 2 else make_plan("Look")
    models.executor = [
        "Unasked.",
        *searches,
        make_tool_call("tides__exit_process"),
        "Asked.",
        "Later.",
    ]
    choices = ["once", "always", "never"]

    async def choose_approval(approval):
        return choices.pop(0)

    await ask("Tide?")
    assert not any("__" in name for name in get_offered_tool_names(models))
    run, _ = await ask("Tide?", approve=choose_approval)
    await ask("Tide?")

    assert [use.failed for use in run.calls] == [False, False, False, True]
    assert [name for name in get_offered_tool_names(models) if "__" in name] == [
        "tides__web_search"
    ]
    assert Settings.load().denied_tools == ("tides__exit_process",)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"), [("exit_process", "has stopped"), ("block_forever", "did not answer")]
)
async def test_server_exit_or_timeout_fails_only_the_call(ask, models, name, expected):
    add_servers({"tides": STDIO_SERVER})
    models.planner, models.executor = (
        [make_plan("Look"), "Done."],
        [make_tool_call(f"tides__{name}"), "Nothing."],
    )

    run, _ = await ask("Tide?", allowed_tools=["*"], timeout=3)

    assert run.status == "answered"
    assert expected in run.calls[0].output


@pytest.mark.slow
async def test_http_server_works_unless_web_is_disabled(tool):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    add_servers({"remote": {"type": "http", "url": f"http://127.0.0.1:{port}/mcp"}})
    settings = {"allowed_tools": ["*"]}
    with subprocess.Popen([sys.executable, SERVER_SCRIPT, str(port)]) as server:
        try:
            wait_until(lambda: is_port_listening(port))
            output = await tool("remote__web_search", settings=settings, query="Oslo")
            output_without_web = await tool(
                "remote__web_search", settings=settings | {"web": False}, query="Oslo"
            )
        finally:
            server.kill()

    assert "4 metres" in output
    assert "no tool" in output_without_web


@pytest.mark.slow
def test_killed_app_leaves_no_child_process_and_run_is_saved(models, home, bank):
    add_servers({"tides": STDIO_SERVER})
    (home / "settings.toml").write_text('allowed_tools = ["*"]')
    models.planner, models.executor = (
        [make_plan("One", "Two")],
        [make_tool_call("tides__spawn_child"), "Met.", StalledReply()],
    )

    with subprocess.Popen(
        [sys.executable, "-m", "memento_tui", "ask", "Who?"], stdin=subprocess.DEVNULL
    ) as app:
        try:
            wait_until(lambda: len(models.requests["executor"]) == 3)
            wait_until(lambda: bank.history.get_run("last").plan[0].state == "done")
        finally:
            app.kill()

    pids = re.search(r"\n(\d+) (\d+)", extract_text(models.requests["executor"][1])).groups()
    wait_until(lambda: not any(map(is_process_alive, pids)))
    assert bank.history.get_run("last").status == "cancelled"


@pytest.mark.parametrize("template", ['{"mcpServers": {%s}}', "{%s}", "%s,", '{"servers": {%s,}}'])
def test_config_formats_of_other_clients_are_parsed(template):
    assert parse_servers(template % f'"tides": {json.dumps(STDIO_SERVER)}') == {
        "tides": STDIO_SERVER
    }


def test_entry_without_command_or_url_is_rejected():
    with pytest.raises(MementoError, match="needs a command"):
        add_servers({"tides": {"args": []}})
