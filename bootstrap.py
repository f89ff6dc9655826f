"""Installs the locked dependencies into .venv and runs Memento. Requires Python 3.11 or newer.

python3 bootstrap.py [ARGUMENTS]         runs `memento ARGUMENTS`
python3 bootstrap.py --test [ARGUMENTS]  runs the tests
python3 bootstrap.py --lock              upgrades every version in requirements.lock
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROJECT_FILE = ROOT / "pyproject.toml"
LOCK_FILE = ROOT / "requirements.lock"
VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")
PIP_INSTALL = (PYTHON, "-m", "pip", "install", "--disable-pip-version-check")
TORCH_REQUIREMENT = "torch==2.13.0"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def try_command(*command: str, quiet: bool = False) -> bool:
    output = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.run(command, stdout=output, stderr=output).returncode == 0


def create_venv() -> None:
    if not try_command(sys.executable, "-m", "venv", str(VENV)):
        sys.exit("Cannot create .venv. On Debian or Ubuntu, install python3-venv first.")


def install_project(extras: str) -> None:
    inputs = bytes(ROOT) + PROJECT_FILE.read_bytes() + LOCK_FILE.read_bytes()
    fingerprint = hashlib.sha256(inputs).hexdigest()
    marker_file = VENV / f"installed{extras}"
    if marker_file.exists() and marker_file.read_text() == fingerprint:
        return
    print("Installing into .venv. This takes a few minutes, once.", file=sys.stderr)
    create_venv()
    if sys.platform == "linux":
        # PyPI's torch depends on gigabytes of CUDA libraries that Memento does not use. It is
        # installed only if neither pip's configured sources nor PyTorch's have the CPU build.
        install_torch = (*PIP_INSTALL, "--no-deps", f"{TORCH_REQUIREMENT}+cpu")
        if not try_command(*install_torch, quiet=True):
            try_command(*install_torch, "--retries", "1", "--index-url", CPU_TORCH_INDEX)
    constraint = ("--constraint", str(LOCK_FILE))
    if not try_command(*PIP_INSTALL, "--quiet", *constraint, "--editable", f"{ROOT}{extras}"):
        sys.exit("The installation failed. Fix the error that pip reports above, and rerun this.")
    marker_file.write_text(fingerprint)


def refresh_lock_file() -> None:
    """Resolve the newest versions for every platform, keeping torch at TORCH_REQUIREMENT."""
    create_venv()
    if not try_command(*PIP_INSTALL, "--quiet", "uv"):
        sys.exit("Cannot install uv, which resolves the versions. See the error above.")
    compile_command = [PYTHON, "-m", "uv", "pip", "compile", str(PROJECT_FILE), "--all-extras"]
    compile_command += ["--universal", "--python-version", "3.11", "--constraints", "-"]
    compile_command += ["--upgrade", "--quiet", "--no-annotate", "--output-file", str(LOCK_FILE)]
    compile_command += ["--custom-compile-command", "python3 bootstrap.py --lock"]
    sys.exit(subprocess.run(compile_command, input=TORCH_REQUIREMENT, text=True).returncode)


def main(arguments: list[str]) -> None:
    if arguments == ["--lock"]:
        refresh_lock_file()
    if arguments[:1] == ["--test"]:
        install_project("[dev]")
        os.chdir(ROOT)
        os.execv(PYTHON, [PYTHON, "-m", "pytest", *arguments[1:]])
    install_project("")
    os.execv(PYTHON, [PYTHON, "-P", "-m", "memento_tui", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Memento needs Python 3.11 or newer.")
    main(sys.argv[1:])
