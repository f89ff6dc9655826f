"""Creates files that only the user can read, and writes them atomically."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memento_tui.errors import MementoError, UsageError


def create_private_file(path: Path) -> None:
    """Create `path` with mode 0600 unless it exists."""
    # Closing any descriptor of an open database would release this process's SQLite locks on it.
    if not path.exists():
        create_parent_directories(path)
        path.touch(mode=0o600)


def create_parent_directories(path: Path) -> None:
    for directory in reversed(path.parents[:2]):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def write_atomically(path: Path, replace: bool) -> Iterator[Path]:
    """Yield a temporary path with mode 0600, which atomically replaces `path` on success."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a regular file. Specify the name of a file to write.")
    if path.exists() and not replace:
        raise UsageError(f"{path} already exists. Choose another name, or add --force.")
    target = path.resolve()
    temporary_path = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        temporary_path.touch(mode=0o600)
        yield temporary_path
        with temporary_path.open("rb") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        raise MementoError(
            f"Cannot write {path}: {error.strerror}. Check the free space and the permissions."
        ) from error
    finally:
        if temporary_path.exists():
            temporary_path.unlink()


def write_private_text(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with write_atomically(path, replace=True) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
