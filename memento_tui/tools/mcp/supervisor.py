"""Runs a command, and kills its process group when the parent exits, even by SIGKILL.

Run as a script: supervisor.py PARENT_PID COMMAND...
"""

import contextlib
import os
import signal
import subprocess
import sys


def main(parent_pid: int, command: list[str]) -> None:
    with contextlib.suppress(PermissionError):  # Already a process group leader.
        os.setsid()
    # SIGTERM is sent to the whole group, and this process must survive it to clean up.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        child = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"Cannot run {command[0]}: {error.strerror}")
    while child.returncode is None and os.getppid() == parent_pid:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.2)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
