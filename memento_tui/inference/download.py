"""Locates a Hugging Face model on this device, downloading it on first use."""

import contextlib
import io
import os
from pathlib import Path
from typing import Any

from memento_tui.credentials import redact_secrets
from memento_tui.errors import ModelError, describe_cause
from memento_tui.events import Emit, Progress

# Safetensors only: the other weight formats are pickles, or copies for other runtimes.
_ALLOW_PATTERNS = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_IGNORE_PATTERNS = ["onnx/*", "openvino/*", "original/*"]
# Socket and selector calls raise OverflowError on timeouts of more than about 24 days.
_MAX_TIMEOUT_SECONDS = 86_400


def get_model_directory(name: str, report: Emit) -> str:
    """Return the directory of `name`, a model id or an absolute path. Works offline if cached."""
    if Path(name).is_absolute() and Path(name).is_dir():
        return name
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    for setting in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, setting, min(getattr(constants, setting), _MAX_TIMEOUT_SECONDS))

    def get_snapshot(**options: Any) -> str:
        options |= {"allow_patterns": _ALLOW_PATTERNS, "ignore_patterns": _IGNORE_PATTERNS}
        return str(snapshot_download(name, **options))

    try:
        with contextlib.suppress(FileNotFoundError):
            directory = get_snapshot(local_files_only=True)
            if any(Path(directory).glob("*.safetensors")):
                return directory
        report(Progress(f"Downloading {name}", kind="download"))
        return get_snapshot(tqdm_class=_create_progress_bar_class(name, report))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise ModelError(
            f"Hugging Face has no model {name!r} that you may download. Check the name."
        ) from error
    except Exception as error:
        cause = redact_secrets(describe_cause(error))
        raise ModelError(f"Cannot download {name}: {cause}. Fix that, then try again.") from error


def _create_progress_bar_class(name: str, report: Emit) -> Any:
    from tqdm import tqdm

    class ProgressBar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            # huggingface_hub creates three bars. This one counts the bytes written to disk.
            self.is_reported = options.get("desc", "").startswith("Reconstructing")
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            if super().update(n) and self.is_reported:
                report(
                    Progress(f"Downloading {name}", int(self.n), int(self.total or 0), "download")
                )

    return ProgressBar
