"""Errors that a user can act on. Each message is one line: the cause, then the next step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

_MAX_CAUSE_DEPTH = 20


class MementoError(Exception):
    """The base class of every error that is shown to the user without a traceback."""


class WorkerDied(MementoError):
    """A worker process exited during a job."""


class UsageError(MementoError):
    """The request is invalid, such as an empty question or a missing file."""


class SettingsError(MementoError):
    """The settings are invalid or unreadable."""


class BankError(MementoError):
    """The bank, or a file of cases, cannot be read or written."""


class ToolFailure(MementoError):
    """A tool call failed. The executor receives the message and continues."""


class ToolOutage(ToolFailure):
    """A service that a tool needs was unavailable or rejected the request."""

    def __init__(self, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code


class CorruptIndex(ToolFailure):
    """The search index was corrupt or outdated and has been removed, so a retry rebuilds it."""


class ModelError(MementoError):
    """A model call failed. Unless a subclass says otherwise, a retry would fail too."""


class MissingKey(ModelError):
    """A model's API key is missing or was rejected."""


class TransientModelError(ModelError):
    """A model call can be retried: a rate limit, a server error or a truncated stream."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RequestRejected(ModelError):
    """A model server rejected the request as invalid."""

    def __init__(self, message: str, concerns_tools: bool = False) -> None:
        super().__init__(message)
        self.concerns_tools = concerns_tools


class ContextOverflow(ModelError):
    """A prompt exceeded the model's context window."""

    def __init__(self, message: str, context_window: int | None = None) -> None:
        super().__init__(message)
        self.context_window = context_window


class LimitReached(MementoError):
    """A run must stop and answer from its results so far."""

    def __init__(self, message: str, reason: Literal["limit", "repeated_plan"] = "limit") -> None:
        super().__init__(message)
        self.reason = reason

    @classmethod
    def for_setting(cls, setting: str, limit: str) -> "LimitReached":
        return cls(f"Stopped at the limit of {limit} ({setting}).")


def iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error` and the exceptions that it was raised from, outermost first."""
    for _ in range(_MAX_CAUSE_DEPTH):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def describe_cause(error: BaseException) -> str:
    """Describe the exception at the end of a `raise ... from` chain, for use inside a message."""
    for cause in iterate_causes(error):
        if cause.__cause__ is None:
            break
    text = " ".join(str(getattr(cause, "strerror", None) or cause).split())[:200].rstrip(".")
    return f"{type(cause).__name__}: {text}" if text else type(cause).__name__


def unwrap_exception_group(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def format_error(error: BaseException) -> str:
    """Return the message to show for any exception, expected or not."""
    error = unwrap_exception_group(error)
    if isinstance(error, MementoError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
    return f"Unexpected {type(error).__name__}: {error}. Please report this."


@contextmanager
def wrap_parser_errors(file_name: str) -> Iterator[None]:
    """Convert any exception of a third-party parser to a ToolFailure for that one file."""
    try:
        yield
    except ToolFailure:
        raise
    except Exception as error:
        raise ToolFailure(
            f"{file_name} is damaged ({describe_cause(error)}). Get a fresh copy."
        ) from error
