"""The log file: each run's timings, usage and errors, without keys or questions."""

import contextlib
import logging
from logging.handlers import RotatingFileHandler
from typing import Any

from memento_tui import paths
from memento_tui.credentials import redact_secrets
from memento_tui.util.private_files import create_private_file
from memento_tui.util.text import strip_control_characters

log = logging.getLogger("memento")
log.propagate = False
log.setLevel(logging.INFO)


class _PrivateFileHandler(RotatingFileHandler):
    def __init__(self) -> None:
        super().__init__(
            paths.get_log_path(), maxBytes=2**21, backupCount=1, encoding="utf-8", delay=True
        )
        self.setFormatter(logging.Formatter("%(asctime)s %(process)d %(message)s"))

    def format(self, record: logging.LogRecord) -> str:
        return strip_control_characters(redact_secrets(super().format(record)))

    def _open(self) -> Any:
        create_private_file(paths.get_log_path())
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore write errors, which logging would otherwise print over the UI."""


def start_logging() -> None:
    """Also capture the MCP and search libraries' warnings, which would be printed over the UI."""
    for handler in log.handlers:
        with contextlib.suppress(OSError):
            handler.close()
    log.handlers = [_PrivateFileHandler()]
    for name in ("mcp", "client", "ddgs"):
        logging.getLogger(name).handlers = log.handlers
