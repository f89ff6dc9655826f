"""The caller's view of a run in progress."""

import asyncio
from collections.abc import AsyncGenerator

from memento_tui import events
from memento_tui.agent.protocols import Reviewer
from memento_tui.assistant.run_pipeline import RunDependencies, RunPipeline
from memento_tui.assistant.thread import Thread
from memento_tui.records import Run


class RunHandle:
    """Iterate over it for the events, or await `result()`. Ending the iteration cancels it."""

    def __init__(
        self, run: Run, thread: Thread, dependencies: RunDependencies, review: Reviewer | None
    ) -> None:
        self._events: asyncio.Queue[events.Event | None] = asyncio.Queue()
        pipeline = RunPipeline(run, thread, dependencies, review, self._events.put_nowait)
        self._answer_task = asyncio.create_task(pipeline.answer_question())
        self.completion = asyncio.create_task(pipeline.save_result(self._answer_task))
        self.completion.add_done_callback(lambda _: self._events.put_nowait(None))

    async def __aiter__(self) -> AsyncGenerator[events.Event, None]:
        try:
            while event := await self._events.get():
                yield event
            self._events.put_nowait(None)  # The next iteration must end too.
        finally:
            self.cancel()

    async def result(self) -> Run:
        async for _ in self:
            pass
        return await self.completion

    def cancel(self) -> None:
        """Stop the run. The event stream still ends with `RunFinished`."""
        if not self._answer_task.cancelling():
            self._answer_task.cancel()
