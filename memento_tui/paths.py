"""Locations of settings and state. `MEMENTO_HOME` moves all of them into one directory."""

import os
from pathlib import Path

from memento_tui.util.private_files import create_parent_directories, write_atomically


def get_settings_path() -> Path:
    return _get_directory("user_config_path") / "settings.toml"


def get_servers_path() -> Path:
    return _get_directory("user_config_path") / "mcp.json"


def get_themes_directory() -> Path:
    return _get_directory("user_config_path") / "themes"


def get_bank_path(name: str = "default") -> Path:
    relative_path = "bank.sqlite" if name == "default" else f"banks/{name}.sqlite"
    return _get_directory("user_data_path") / relative_path


def list_bank_names() -> list[str]:
    named_banks = _get_directory("user_data_path").glob("banks/*.sqlite")
    return ["default", *sorted(path.stem for path in named_banks)]


def get_index_path() -> Path:
    return _get_directory("user_cache_path", home_subdirectory="cache") / "passages.sqlite"


def get_log_path() -> Path:
    return _get_directory("user_log_path") / "memento.log"


def save_paste(data: bytes) -> Path:
    """Save pasted or piped data to a file, so that its run can be resumed and repeated."""
    from hashlib import sha256

    extension = "pdf" if data.startswith(b"%PDF-") else "txt"
    path = get_index_path().with_name(f"pasted-{sha256(data).hexdigest()[:16]}.{extension}")
    if not (path.is_file() and path.read_bytes() == data):
        create_parent_directories(path)
        with write_atomically(path, replace=True) as temporary_path:
            temporary_path.write_bytes(data)
    return path


def _get_directory(platformdirs_function: str, home_subdirectory: str = "") -> Path:
    if home := os.environ.get("MEMENTO_HOME"):
        return Path(home).expanduser().absolute() / home_subdirectory
    import platformdirs

    return Path(getattr(platformdirs, platformdirs_function)("memento", appauthor=False))
