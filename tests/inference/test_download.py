import os
import subprocess
import sys

import pytest

from memento_tui import MementoError
from memento_tui.events import ignore_event
from memento_tui.inference.download import get_model_directory

DOWNLOAD_SCRIPT = """
import sys
from memento_tui.inference.download import get_model_directory
get_model_directory("sentence-transformers/all-MiniLM-L6-v2", print)
"""


@pytest.mark.slow
def test_model_downloads_with_a_very_large_timeout(tmp_path):
    timeouts = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), str(10**12))
    environment = os.environ | timeouts | {"HF_HUB_CACHE": str(tmp_path)}

    subprocess.run([sys.executable, "-c", DOWNLOAD_SCRIPT], env=environment, check=True)

    assert list(tmp_path.rglob("model.safetensors"))


def test_download_error_keeps_its_cause(monkeypatch):
    def fail_download(name, local_files_only=False, **options):
        raise FileNotFoundError if local_files_only else OverflowError("timeout is too large")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail_download)

    with pytest.raises(MementoError, match="OverflowError: timeout is too large") as raised:
        get_model_directory("any/model", ignore_event)
    assert "connection" not in str(raised.value)
