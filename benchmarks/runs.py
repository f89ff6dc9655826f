"""Complete runs against a fake model server with added latency or injected faults."""

import asyncio
import os
from collections import Counter

from benchmarks.environment import BANK_SIZES
from benchmarks.timing import measure_megabytes, print_result, time_awaitable
from memento_tui import Assistant, Settings
from tests.support.models import ErrorReply, StalledReply, TruncatedReply

FAULT_RUN_COUNT = 500


def measure_latency(environment):
    """Each model call takes a second."""

    async def time_runs(step_count, concurrency):
        async with Assistant(Settings.load(steps_at_once=concurrency)) as assistant:
            environment.configure_server(step_count)
            await assistant.ask("Warm up").result()
            environment.configure_server(step_count, latency=1)
            return [
                await time_awaitable(assistant.ask(environment.pop_question()).result())
                for _ in range(3)
            ]

    environment.use_home(BANK_SIZES[0])
    print_result("one step", asyncio.run(time_runs(1, 4)), [4], "its four calls")
    print_result("four steps in turn", sequential_times := asyncio.run(time_runs(4, 1)))
    print_result("four steps at once", asyncio.run(time_runs(4, 4)), sequential_times, "in turn")
    environment.configure_server()


def inject_faults(environment):
    """A fifth of the requests get an error, a stall, a cut stream or broken JSON."""
    faults = (
        ErrorReply(500),
        ErrorReply(429),
        StalledReply("Six"),
        TruncatedReply("Six sev"),
        TruncatedReply("", 'data: {"id\n\n'),
    )
    outcomes, memory_samples = Counter(), []

    async def run_questions(assistant, numbers):
        for number in numbers:
            run = await asyncio.wait_for(assistant.ask(environment.pop_question()).result(), 120)
            outcomes[run.status, run.problem] += 1
            if number % 100 == 99:
                memory_samples.append(f"{measure_megabytes(os.getpid()):.0f}")
                for requests in (*environment.server.requests.values(), environment.server.headers):
                    requests.clear()

    async def run_workers():
        numbers = iter(range(FAULT_RUN_COUNT))
        async with Assistant(Settings.load(timeout=2)) as assistant:
            await asyncio.gather(*(run_questions(assistant, numbers) for _ in range(20)))

    environment.use_home(0)
    environment.configure_server(
        inject_fault=lambda reply: (
            environment.rng.choice(faults) if environment.rng.random() < 0.2 else reply
        )
    )
    asyncio.run(run_workers())
    environment.configure_server()
    for (status, problem), count in outcomes.most_common():
        print(f"  {count:4} {status} {problem}")
    print(f"  Memory after each 100 runs, the server's included: {', '.join(memory_samples)} MB")
