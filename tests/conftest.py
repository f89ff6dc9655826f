import os
import subprocess
import sys
from contextlib import closing

import hypothesis
import pytest

from memento_tui import Assistant, CaseBank, Run, Settings
from tests.support.models import ModelServer
from tests.support.servers import Site

hypothesis.settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("MEMENTO_", "OPENAI_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MEMENTO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("MEMENTO_LOCAL_SERVERS", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    return tmp_path / "home"


@pytest.fixture
def site(monkeypatch):
    """A web site that is also the search engine, so that no test reaches the internet."""
    with closing(Site()) as server:
        monkeypatch.setenv("MEMENTO_SEARXNG_URL", server.url)
        yield server


@pytest.fixture
def models(monkeypatch, site):
    with closing(ModelServer()) as server:
        monkeypatch.setenv("MEMENTO_PLANNER", "openai/planner")
        monkeypatch.setenv("MEMENTO_EXECUTOR", "openai/executor")
        monkeypatch.setenv("MEMENTO_API_BASE", f"{server.url}/v1")
        monkeypatch.setattr("memento_tui.agent.model_caller.RETRY_DELAYS_SECONDS", (0, 0, 0))
        yield server


@pytest.fixture(params=["openai", "anthropic", "gemini", "ollama"])
def wire(request, monkeypatch, models):
    """Runs a test once in each provider's wire format."""
    for role in ("planner", "executor"):
        monkeypatch.setenv(f"MEMENTO_{role.upper()}", f"{request.param}/{role}")
    if request.param != "openai":
        monkeypatch.setenv("MEMENTO_API_BASE", models.url)
        monkeypatch.setenv(f"{request.param.upper()}_API_KEY", "sk-very-secret")
    return request.param


@pytest.fixture
def notes(tmp_path):
    directory = tmp_path / "my notes"
    directory.mkdir()
    (directory / "lighthouse.md").write_text("# Skarv light\n\nThe lighthouse is 41 metres tall.\n")
    (directory / "ferry.txt").write_text("The ferry leaves the harbour at noon on Sundays.\n")
    return directory


@pytest.fixture
def bank(home):
    with CaseBank.open() as bank:
        yield bank


@pytest.fixture
def ask(models):
    """Runs a question through the Python API. Returns the run and its events."""

    async def ask_question(question, files=(), approve=None, **settings):
        async with Assistant(Settings.load(**settings), approve) as assistant:
            events = [event async for event in assistant.ask(question, files)]
        return events[-1].run, events

    return ask_question


@pytest.fixture
def tool(site):
    """Calls one tool through MCP. Returns what the executor would read."""

    async def call_tool(name, files=(), question="", settings=None, **arguments):
        async with Assistant(Settings.load(**settings or {})) as assistant:
            thread = assistant.new_thread()
            thread.attach_paths(*files)
            thread.permissions.register_question(Run("", "", question, question))
            return (await assistant.call_tool(name, arguments, thread)).format_output()

    return call_tool


@pytest.fixture
def memento():
    """Runs the command as a process."""

    def run_command(*arguments, piped=""):
        done = subprocess.run(
            [sys.executable, "-m", "memento_tui", *map(str, arguments)],
            input=piped,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in done.stderr
        return done

    return run_command
