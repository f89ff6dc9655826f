import asyncio
import os
import time
from contextlib import closing

import pytest

from memento_tui import MementoError
from memento_tui.worker import Worker


def report_forever(report):
    while True:
        report("tick")
        time.sleep(0.01)


@pytest.fixture
def worker():
    with closing(Worker()) as worker:
        yield worker


async def start_endless_job(worker, **options):
    has_reported = asyncio.Event()
    job = asyncio.create_task(
        worker.run_reporting_job(lambda _: has_reported.set(), report_forever, **options)
    )
    await has_reported.wait()
    return job


async def test_cancellation_ends_the_job_in_the_child(worker):
    (await start_endless_job(worker)).cancel()

    assert await asyncio.wait_for(worker.run_job(os.getpid), 30) != os.getpid()


async def test_interactive_job_runs_between_the_batches_of_a_bulk_job(worker):
    bulk_job = await start_endless_job(worker, is_bulk=True)

    assert await asyncio.wait_for(worker.run_job(abs, -3), 30) == 3
    assert not bulk_job.done()
    bulk_job.cancel()


async def test_dead_child_is_reported_with_its_exit_code_and_replaced(worker):
    with pytest.raises(MementoError, match=r"died \(exit code 7\)"):
        await worker.run_job(os._exit, 7)

    assert await worker.run_job(abs, -3) == 3
