"""A run and its follow-ups."""

import os
from dataclasses import dataclass, field

from memento_tui.errors import UsageError
from memento_tui.events import Emit, Notice
from memento_tui.records import Passage, Run, ToolResult, generate_id, is_external_tool
from memento_tui.tools.permissions import Permissions


@dataclass
class Thread:
    permissions: Permissions
    id: str = field(default_factory=generate_id)
    runs: list[Run] = field(default_factory=list)
    _notices: dict[str, bool] = field(default_factory=dict)
    """Whether each notice has been emitted."""

    @property
    def attached_paths(self) -> tuple[str, ...]:
        return tuple(map(str, self.permissions.attachments.roots))

    @property
    def evidence(self) -> list[Passage]:
        return [passage for run in self.runs for passage in run.evidence]

    def attach_paths(self, *paths: str | os.PathLike[str]) -> None:
        """Allow this thread's tools to read these files and directories."""
        self.permissions.attachments = self.permissions.attachments.with_paths(paths)

    def restore_runs(self, runs: list[Run]) -> None:
        """Continue from saved runs, with their permissions. A missing attachment gets a notice."""
        self.runs = runs
        for run in runs:
            self.permissions.register_question(run)
            mcp_arguments = [use.arguments for use in run.calls if is_external_tool(use.name)]
            if run.files or mcp_arguments:
                self.permissions.mark_local_data_read()
            elif run.private:
                self.permissions.mark_private_case_recalled()
            self.permissions.register_result_urls(
                ToolResult(passages=run.evidence), str(mcp_arguments)
            )
        for path in dict.fromkeys(path for run in runs for path in run.files):
            try:
                self.attach_paths(path)
            except UsageError as error:
                self._notices[str(error)] = False

    def emit_notices_once(self, emit: Emit, *texts: str) -> None:
        """Emit each of `texts`, and any pending notice, unless this thread already has."""
        for text in filter(None, [*self._notices, *texts]):
            if not self._notices.get(text):
                self._notices[text] = True
                emit(Notice(text))
