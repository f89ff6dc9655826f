"""Folds a run's events into its Run record, and saves checkpoints."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from memento_tui import events
from memento_tui.errors import MementoError
from memento_tui.log import log
from memento_tui.records import Run, ToolUse, is_external_tool
from memento_tui.util.text import sanitize_json, truncate_text

_MAX_STORED_OUTPUT_LENGTH = 20_000


class RunRecorder:
    def __init__(self, run: Run, save_run: Callable[[Run], Awaitable[None]]) -> None:
        self._initial_run = run
        # A checkpoint has the status that is correct if the process dies after writing it.
        self._run = replace(
            run,
            status="cancelled",
            stop_reason="interrupted",
            problem="Interrupted before it ended.",
        )
        self._save_run = save_run
        self._pending_calls: dict[int, events.ToolCalled] = {}
        self._checkpoint_task: asyncio.Task[None] | None = None
        self._is_dirty = False

    def update_run(self, **changes: Any) -> None:
        self._run = replace(self._run, **changes)

    def record_event(self, event: events.Event) -> None:
        run = self._run
        match event:
            case events.RunStarted():
                self._schedule_checkpoint()
            case events.CasesRecalled(hits):
                self.update_run(
                    cases=hits, private=run.private or any(h.case.private for h in hits)
                )
            case events.PlanMade(_, steps, task):
                self.update_run(plan=(*run.plan, *steps), task=task)
                self._schedule_checkpoint()
            case events.StepChanged(step):
                self.update_run(plan=tuple(step if old.id == step.id else old for old in run.plan))
                if step.state == "done":
                    self._schedule_checkpoint()
            case events.UsageGrew(total):
                self.update_run(usage=total)
            case events.ToolCalled():
                self._pending_calls[event.call] = event
                self.update_run(private=run.private or is_external_tool(event.name))
            case events.ToolReturned(call_id, output, failed, seconds, passages):
                call = self._pending_calls.pop(call_id)
                log.info(
                    "%s: %s %s, %.2f s", run.id, call.name, "failed" if failed else "ran", seconds
                )
                output = truncate_text(output, _MAX_STORED_OUTPUT_LENGTH)
                use = ToolUse(
                    call_id,
                    call.step,
                    call.name,
                    sanitize_json(call.arguments),
                    output,
                    failed,
                    seconds,
                )
                evidence = tuple(dict.fromkeys((*run.evidence, *passages)))
                self.update_run(calls=(*run.calls, use), evidence=evidence)

    async def finish_run(self, **changes: Any) -> tuple[Run, MementoError | None]:
        """Apply the final changes and save. Return the run, and the error if it was not saved."""
        self.update_run(**changes)
        self._is_dirty = False
        if self._checkpoint_task:
            await self._checkpoint_task
        return self._run, await self._write_checkpoint()

    def _schedule_checkpoint(self) -> None:
        self._is_dirty = True
        if not self._checkpoint_task or self._checkpoint_task.done():
            self._checkpoint_task = asyncio.create_task(self._flush_changes())

    async def _flush_changes(self) -> None:
        while self._is_dirty:
            self._is_dirty = False
            await self._write_checkpoint()

    async def _write_checkpoint(self) -> MementoError | None:
        run, initial = self._run, self._initial_run
        if initial.answer and run.status in ("cancelled", "failed"):
            # A resumed run produced no new answer, so its saved answer keeps its status.
            run = replace(
                run, status=initial.status, stop_reason=initial.stop_reason, problem=initial.problem
            )
        try:
            await self._save_run(run)
        except MementoError as error:
            log.info("%s: not saved: %s", run.id, error)
            return error
        return None
