"""Runs the tool calls of one run: counts them, emits their events and numbers their passages."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memento_tui import events
from memento_tui.agent.evidence import Evidence
from memento_tui.agent.protocols import Toolbox
from memento_tui.records import Passage, ToolResult, ToolSpec
from memento_tui.util.text import to_single_line

PassageFilter = Callable[[Sequence[Passage]], Awaitable[tuple[Passage, ...]]]


@dataclass(kw_only=True)
class ToolRunner:
    toolbox: Toolbox
    evidence: Evidence
    max_call_count: int
    emit: events.Emit
    first_call_id: int = 1
    last_outage: str = ""
    _call_count: int = 0

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return self.toolbox.specs

    @property
    def is_exhausted(self) -> bool:
        return self._call_count >= self.max_call_count

    async def run_tool(
        self,
        step_id: int,
        name: str,
        arguments: dict[str, Any],
        filter_passages: PassageFilter | None = None,
    ) -> ToolResult:
        """Only the passages that `filter_passages` returns become evidence."""
        call_id, start_time = self.first_call_id + self._call_count, time.monotonic()
        self._call_count += 1
        self.emit(events.ToolCalled(call_id, step_id, name, arguments))
        result = await self.toolbox.call_tool(name, arguments)
        if result.outage:
            self.last_outage = f"{name} failed: {to_single_line(result.text, 200)}"
        elif filter_passages:
            result = replace(result, passages=await filter_passages(result.passages))
        result = self.evidence.number_passages(result)
        output, seconds = result.format_output(), time.monotonic() - start_time
        self.emit(events.ToolReturned(call_id, output, result.failed, seconds, result.passages))
        return result
