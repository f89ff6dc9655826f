"""Runs steps concurrently, in dependency order."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from memento_tui.records import Step


async def run_in_dependency_order(
    steps: Sequence[Step], execute_step: Callable[[Step], Awaitable[None]], max_concurrency: int
) -> None:
    """Start each step once its dependencies have ended. The first exception cancels the others."""
    tasks: dict[int, asyncio.Task[None]] = {}
    semaphore = asyncio.Semaphore(max_concurrency)

    async def execute_when_ready(step: Step) -> None:
        for dependency_id in tasks.keys() & step.depends_on:
            await tasks[dependency_id]
        async with semaphore:
            await execute_step(step)

    try:
        async with asyncio.TaskGroup() as group:
            tasks |= {step.id: group.create_task(execute_when_ready(step)) for step in steps}
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def find_dependencies(step: Step, steps: Mapping[int, Step]) -> tuple[Step, ...]:
    """Return the finished steps that `step` depends on, directly or transitively.

    Every step of an earlier round counts, because the planner wrote `step` from their results.
    """
    dependency_ids = {other.id for other in steps.values() if other.round < step.round}
    unvisited_ids = list(step.depends_on)
    while unvisited_ids:
        if (step_id := unvisited_ids.pop()) not in dependency_ids:
            dependency_ids.add(step_id)
            unvisited_ids += steps[step_id].depends_on
    return tuple(s for s in steps.values() if s.id in dependency_ids and s.state == "done")
