"""The files that tools may read: the attached paths, excluding links to anything outside them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memento_tui.documents.exclusions import DirectoryFilter, SkipCounts
from memento_tui.documents.readers import MAX_BYTES
from memento_tui.errors import ToolFailure, UsageError, describe_cause
from memento_tui.records.locator import Locator

MAX_FILES = 100_000


@dataclass(frozen=True)
class Attachments:
    roots: tuple[Path, ...] = ()

    def with_paths(self, paths: Iterable[str | os.PathLike[str]]) -> Attachments:
        roots = dict.fromkeys([*self.roots, *map(_resolve_attachment, paths)])
        return Attachments(tuple(roots))

    def resolve_file(self, name: str) -> Path:
        """Resolve an absolute path, a relative path or a file name to an attached file."""
        # A model can pass a passage's whole location, including its anchor or page.
        for candidate in dict.fromkeys((name, Locator.from_location(name).uri)):
            for root in self.roots if candidate else ():
                for base_directory in (root, root.parent, Path.cwd()):
                    path = _try_resolve_path(base_directory, candidate)
                    if path and path.is_file() and self._is_readable(path):
                        return path
        root_list = ", ".join(map(str, self.roots)) or "nothing"
        raise ToolFailure(
            f"{name} is not an attached file, and only those can be read. Attached: {root_list}."
        )

    def list_files(self, skip_counts: SkipCounts | None = None) -> list[Path]:
        """List the readable files, and count the excluded entries in `skip_counts`."""
        skip_counts = skip_counts or SkipCounts()
        files: dict[Path, None] = {}
        for root in self.roots:
            is_directory = root.is_dir()
            for path in (
                self._walk_directory(str(root), DirectoryFilter.for_root(root), skip_counts)
                if is_directory
                else [root]
            ):
                files[path] = None
                if len(files) > MAX_FILES:
                    raise ToolFailure(
                        f"More than {MAX_FILES:,} files are attached. Attach a smaller directory."
                    )
        return list(files)

    def _walk_directory(
        self, directory: str, rules: DirectoryFilter, skip_counts: SkipCounts
    ) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
        except OSError:
            return
        rules = rules.enter_directory(directory)
        for entry in entries:
            if reason := rules.get_skip_reason(entry):
                if Path(entry) not in self.roots:
                    skip_counts.reasons[reason] += 1
                    skip_counts.directory_count += entry.is_dir(follow_symlinks=False)
            elif entry.is_dir():
                yield from self._walk_directory(entry.path, rules, skip_counts)
            elif entry.is_file():
                yield Path(entry.path)

    def _is_readable(self, path: Path) -> bool:
        roots = (root for root in self.roots if path.is_relative_to(root))
        return path in self.roots or any(not _is_excluded(path, root) for root in roots)


def _is_excluded(path: Path, root: Path) -> bool:
    rules, current = DirectoryFilter.for_root(root), root
    for name in path.relative_to(root).parts:
        rules = rules.enter_directory(str(current))
        if rules.get_skip_reason(current := current / name):
            return True
    return False


def read_file_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ToolFailure(f"{path.name} is larger than {MAX_BYTES >> 20} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise ToolFailure(f"Cannot read {path.name}: {error.strerror}.") from error


def _try_resolve_path(base_directory: Path, name: str | os.PathLike[str]) -> Path | None:
    try:
        return (base_directory / Path(name).expanduser()).resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        return None


def _resolve_attachment(name: str | os.PathLike[str]) -> Path:
    try:
        path = Path(name).expanduser().resolve(strict=True) if name else None
    except FileNotFoundError:
        path = None
    except (OSError, ValueError, RuntimeError) as error:
        raise UsageError(
            f"Cannot attach {name}: {describe_cause(error)}. Check the path."
        ) from error
    if path is None or not (path.is_file() or path.is_dir()):
        raise UsageError(
            f"Cannot attach {name}: there is no such file or directory. Check the path."
        )
    if not os.access(path, os.R_OK):
        raise UsageError(f"Cannot attach {name}: permission denied. Check its permissions.")
    return path
