"""The latency of common operations through each interface, after warm-up."""

import asyncio
import os

from mcp import Client, StdioServerParameters, stdio_client

from benchmarks.environment import BANK_SIZES
from benchmarks.terminal import Terminal
from benchmarks.timing import (
    build_memento_command,
    build_python_command,
    measure_megabytes,
    print_result,
    time_awaitable,
    time_call,
)
from memento_tui import Assistant, CaseBank
from memento_tui.models.litellm_loader import load_litellm

REPEAT_COUNT = 7
# The real app, with a background task that logs the event loop's lag.
INSTRUMENTED_APP = """
import asyncio, sys, time
from memento_tui.cli import main
from memento_tui.frontends.tui.app import MementoApp

async def log_lag():
    with open({path!r}, "w", buffering=1) as lag_log:
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.005)
            print(time.perf_counter() - before - 0.005, file=lag_log)

MementoApp.on_mount = lambda app: setattr(app, "lag_task", asyncio.create_task(log_lag()))
main([])
"""


def measure_interfaces(environment):
    """The floor of a question is its four model calls through bare litellm, and an embedding."""
    embedding = [
        time_call(environment.embedder.embed_texts, [environment.pop_question()]) for _ in range(30)
    ]
    calls = asyncio.run(_time_litellm_calls(environment))
    floors = {"ask": [a + b for a, b in zip(calls, embedding, strict=False)]}
    floors |= {"rate": embedding, "recall": embedding}
    print_result("the floor of a question", floors["ask"])
    print_result("the floor of a rating or a recall", embedding)
    for size in BANK_SIZES:
        environment.use_home(size)
        for name, measure in (
            ("app", _measure_app),
            ("line mode", _measure_line_mode),
            ("API", _measure_api),
            ("MCP", _measure_mcp),
        ):
            times, memory = (
                measure(environment)
                if measure in (_measure_app, _measure_line_mode)
                else asyncio.run(measure(environment))
            )
            for feature, seconds in times.items():
                note = f"{memory:.0f} MB" if feature == "ask" else ""
                print_result(
                    f"{name}, {size:,}: {feature}", seconds, floors.get(feature), note=note
                )


async def _time_litellm_calls(environment):
    async def make_calls():
        for _ in range(4):
            stream = await load_litellm().acompletion(
                "openai/planner",
                [{"role": "user", "content": "Why?"}],
                stream=True,
                api_base=f"{environment.server.url}/v1",
                api_key="none",
            )
            async for _ in stream:
                pass

    return [await time_awaitable(make_calls()) for _ in range(REPEAT_COUNT + 1)][1:]


def _measure_app(environment):
    lag_log = environment.directory / "freezes"
    with Terminal(build_python_command(INSTRUMENTED_APP.format(path=str(lag_log)))) as app:
        app.wait_for("Ready")
        times = {"ask": [], "rate": []}
        for _ in range(REPEAT_COUNT):
            times["ask"].append(app.send_line(environment.pop_question(), "Was this useful?"))
            times["rate"].append(app.press_keys("\x19", "Q fine-tuned"))
        times["longest freeze so far"] = [max(map(float, lag_log.read_text().split()))]
        for name, key, expected_text in (
            ("open the history", "\x0f", "Plan:"),
            ("open the bank", "\x1bOR", "new to plans"),
            ("learning screen", "\x0c", "Thumbs up"),
        ):
            times[name] = [app.press_keys(key, expected_text)]
            app.press_keys("\x1b", "Tool log")
        times["open a thread of 200"] = [
            app.send_line(f"/open {_get_long_thread_run_id()}", "Round 1")
        ]
        times["scroll it"] = [app.press_keys("\x1b[5~", " ") for _ in range(REPEAT_COUNT)]
        return times, measure_megabytes(app.process.pid)


def _get_long_thread_run_id():
    with CaseBank.open() as bank:
        return bank.history.get_thread_runs("long")[-1].id


def _measure_line_mode(environment):
    with Terminal(build_memento_command("chat")) as chat:
        chat.wait_for(">")
        times = {"ask": [], "rate": []}
        for _ in range(REPEAT_COUNT):
            times["ask"].append(chat.send_line(environment.pop_question(), "Rate it with"))
            times["rate"].append(chat.send_line("/up", "Q fine-tuned"))
        times["search the history"] = [chat.send_line("/history river", "Give an id")]
        times["search the bank"] = [chat.send_line("/bank river", "Give an id")]
        return times, measure_megabytes(chat.process.pid)


async def _measure_api(environment):
    times, initial_megabytes = {"ask": [], "rate": [], "recall": []}, measure_megabytes(os.getpid())
    async with Assistant() as assistant:
        await assistant.warm_up()
        for _ in range(REPEAT_COUNT):
            times["ask"].append(
                await time_awaitable(assistant.ask(environment.pop_question()).result())
            )
            times["rate"].append(await time_awaitable(assistant.rate("last", "up")))
        added_megabytes = measure_megabytes(os.getpid()) - initial_megabytes
        times["recall"] = [
            time_call(assistant.bank.recall, environment.pop_question()) for _ in range(15)
        ]
    return times, added_megabytes


async def _measure_mcp(environment):
    command, *arguments = build_memento_command("serve", "--share-local-cases")
    server = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    times, initial_megabytes = {"ask": [], "rate": [], "recall": []}, measure_megabytes(os.getpid())
    async with Client(stdio_client(server)) as client:

        async def call_tool(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result

        for _ in range(REPEAT_COUNT):
            times["ask"].append(
                await time_awaitable(call_tool("research", question=environment.pop_question()))
            )
            times["rate"].append(
                await time_awaitable(call_tool("rate", run_id="last", rating="up"))
            )
            times["recall"].append(
                await time_awaitable(call_tool("recall", task=environment.pop_question()))
            )
        return times, measure_megabytes(os.getpid()) - initial_megabytes
