import asyncio
from dataclasses import dataclass, field

import pytest

from memento_tui.commands.run_queue import RunQueue
from memento_tui.errors import UsageError


@dataclass
class FakeHandle:
    name: str
    is_cancelled: bool = False
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    def cancel(self):
        self.is_cancelled = True
        self.finished.set()


class QueueClient:
    """Submits fake runs, and records each start and each state that the queue reports."""

    def __init__(self):
        self.queue = RunQueue(self.record_state)
        self.states = []
        self.started_names = []

    def record_state(self):
        handle = self.queue.active_handle
        self.states.append((handle and handle.name, self.queue.queued_count))

    async def submit_run(self, name):
        """Return a task for the run's handle, once the run is active or queued."""

        def start_run():
            self.started_names.append(name)
            return FakeHandle(name)

        async def execute_run():
            async with self.queue.enqueue_run(start_run) as handle:
                if handle:
                    await handle.finished.wait()
                return handle

        task = asyncio.create_task(execute_run())
        await asyncio.sleep(0)
        return task

    async def finish_run(self, task):
        self.queue.active_handle.finished.set()
        handle = await task
        await asyncio.sleep(0)
        return handle


@pytest.fixture
def client():
    return QueueClient()


async def test_runs_start_one_at_a_time_in_submission_order(client):
    tasks = [await client.submit_run(name) for name in "abc"]

    for started_count, task in enumerate(tasks, 1):
        assert client.started_names == list("abc")[:started_count]
        await client.finish_run(task)

    assert client.queue.active_handle is None


async def test_each_state_change_is_reported(client):
    for task in [await client.submit_run(name) for name in "ab"]:
        await client.finish_run(task)

    assert client.states == [("a", 0), ("a", 1), (None, 1), ("b", 0), (None, 0)]


async def test_cancel_all_cancels_active_run_and_skips_queued_runs(client):
    tasks = [await client.submit_run(name) for name in "abc"]

    client.queue.cancel_all()
    active_handle, *queued_handles = await asyncio.gather(*tasks)

    assert active_handle.is_cancelled
    assert queued_handles == [None, None]
    assert client.started_names == ["a"]
    assert client.states[-1] == (None, 0)


async def test_run_submitted_after_cancel_all_starts(client):
    cancelled_task = await client.submit_run("a")
    client.queue.cancel_all()
    later_task = await client.submit_run("b")
    await cancelled_task
    await asyncio.sleep(0)

    assert not (await client.finish_run(later_task)).is_cancelled


async def test_failure_to_start_releases_the_queue(client):
    def reject_question():
        raise UsageError("The question is empty.")

    with pytest.raises(UsageError):
        async with client.queue.enqueue_run(reject_question):
            pass

    assert (await client.finish_run(await client.submit_run("a"))).name == "a"


async def test_cancelled_waiter_leaves_the_queue_and_the_active_run_continues(client):
    active_task, queued_task = [await client.submit_run(name) for name in "ab"]

    queued_task.cancel()
    await asyncio.wait([queued_task])

    assert client.queue.queued_count == 0
    assert not (await client.finish_run(active_task)).is_cancelled
    assert client.started_names == ["a"]
