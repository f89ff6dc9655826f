"""Rules that exclude entries of an attached directory from all tools."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from memento_tui.util.text import pluralize

SkipReason = Literal["hidden", "symbolic link", "credential", "dependency", "git-ignored"]

_CONFIG_EXTENSION = r"(?:ya?ml|json|toml|ini|cfg|conf|properties|xml|csv)"
_CREDENTIAL_NAME = re.compile(
    rf"""(?:id_(?:rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key)[\w.-]*
    | .*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfvars|tfstate|htpasswd)
        (?:\.(?:bak|backup|old|local|json))?
    | env\.(?:local|dev|development|staging|prod|production) | htpasswd | kubeconfig
    | (?:.*[._-])?(?:secrets?|credentials?|passwords?|api[_-]?keys?|access[_-]?keys?)
        (?:[._-].*)?\.{_CONFIG_EXTENSION}
    | (?:secrets|credentials|passwords|api[_-]?keys?)(?:\.txt|\.py)?
    | (?:token|auth|.*service[_-]?account.*)\.json""",
    re.IGNORECASE | re.VERBOSE,
)
_PRIVATE_KEY_HEADER = re.compile(rb"\s*-----BEGIN [A-Z ]*PRIVATE KEY")
_DEPENDENCY_DIRECTORIES = frozenset(("node_modules", "site-packages", "__pycache__"))


@dataclass
class SkipCounts:
    reasons: Counter[SkipReason] = field(default_factory=Counter)
    directory_count: int = 0

    def format_notice(self) -> str:
        if not (total := self.reasons.total()):
            return ""
        file_count = total - self.directory_count
        directories = (
            f"{self.directory_count:,} director{'y' if self.directory_count == 1 else 'ies'}"
        )
        parts = [file_count and pluralize(file_count, "file"), self.directory_count and directories]
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in self.reasons.most_common())
        return (
            f"Skipped {' and '.join(part for part in parts if part)} ({reasons}). "
            "To read one, attach it by its own name."
        )


@dataclass(frozen=True)
class DirectoryFilter:
    """The exclusion rules in effect inside one directory."""

    ignore_specs: tuple[tuple[int, Any], ...] = ()
    """Each gitignore spec, with the length of its base directory's path. The last one wins."""

    @classmethod
    def for_root(cls, root: Path) -> Self:
        """Inherit the rules of the repository that contains `root`, unless they ignore `root`."""
        directories = [root, *root.parents]
        depth = next((n for n, path in enumerate(directories) if (path / ".git").exists()), None)
        rules = cls()
        if depth is not None:
            repository = str(directories[depth])
            for ignore_file in (_find_global_ignore_file(), f"{repository}/.git/info/exclude"):
                rules = rules._add_ignore_file(repository, ignore_file)
            for index in range(depth, 0, -1):
                rules = rules.enter_directory(str(directories[index]))
                if rules._is_ignored(f"{directories[index - 1]}/"):
                    return cls()
        return rules

    def enter_directory(self, directory: str) -> Self:
        return self._add_ignore_file(directory, f"{directory}/.gitignore")

    def get_skip_reason(self, entry: "os.DirEntry[str] | Path") -> SkipReason | None:
        if entry.name.startswith("."):
            return "hidden"
        if entry.is_symlink():
            return "symbolic link"
        path, is_directory = os.fspath(entry), entry.is_dir()
        if is_directory and entry.name in _DEPENDENCY_DIRECTORIES:
            return "dependency"
        if is_credential_name(entry.name) or (entry.is_file() and _is_private_key(entry)):
            return "credential"
        return "git-ignored" if self._is_ignored(path + "/" * is_directory) else None

    def _is_ignored(self, path: str) -> bool:
        for base_length, spec in reversed(self.ignore_specs):
            if (is_ignored := spec.check_file(path[base_length:]).include) is not None:
                return bool(is_ignored)
        return False

    def _add_ignore_file(self, base_directory: str, ignore_file: str) -> Self:
        if not (os.path.isfile(ignore_file) and os.access(ignore_file, os.R_OK)):  # noqa: PTH113
            return self
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in Path(ignore_file).read_text("utf-8-sig", "surrogateescape").splitlines():
            try:
                patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
            except (ValueError, re.error):  # Git also skips malformed patterns.
                continue
        spec = GitIgnoreSpec(patterns, backend="simple")
        return type(self)((*self.ignore_specs, (len(base_directory.rstrip("/")) + 1, spec)))


def is_credential_name(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.fullmatch(name))


def _is_private_key(entry: "os.DirEntry[str] | Path") -> bool:
    """SSH keys have arbitrary names without an extension, so those files' headers are checked."""
    if "." in entry.name and not entry.name.endswith(".asc"):
        return False
    try:
        with Path(entry).open("rb") as file:
            return bool(_PRIVATE_KEY_HEADER.match(file.read(80)))
    except OSError:
        return False


def _find_global_ignore_file() -> str:
    import subprocess

    default = f"{os.environ.get('XDG_CONFIG_HOME') or Path.home() / '.config'}/git/ignore"
    command = ["git", "config", "--global", "--includes", "--path", "core.excludesFile"]
    try:
        result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return default
    return os.fsdecode(result.stdout).strip() or default
