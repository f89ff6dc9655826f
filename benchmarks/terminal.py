"""Runs a command in a real pseudo-terminal, and waits for text to be written to it."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

ESCAPE_SEQUENCE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, command):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        self._start_time = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        variables = {"TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.process = subprocess.Popen(command, env=os.environ | variables, **streams)
        os.close(slave)

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def wait_for(self, text):
        """Wait for `text`, and return the seconds since the launch or the last key press."""
        output = b""
        while text.encode() not in ESCAPE_SEQUENCE.sub(b"", output):
            if not select.select([self._master], [], [], 90)[0]:
                raise TimeoutError(
                    f"{text!r} did not appear: {ESCAPE_SEQUENCE.sub(b'', output)[-2_000:]!r}"
                )
            output += os.read(self._master, 2**16)
        return time.perf_counter() - self._start_time

    def drain_output(self, idle_seconds=0.3):
        while select.select([self._master], [], [], idle_seconds)[0]:
            os.read(self._master, 2**16)

    def press_keys(self, keys, expected_text):
        self.drain_output(0.15)
        self._start_time = time.perf_counter()
        os.write(self._master, keys.encode())
        return self.wait_for(expected_text)

    def send_line(self, line, expected_text):
        """Type `line`, and time from Enter until `expected_text` appears."""
        os.write(self._master, line.encode())
        return self.press_keys("\r", expected_text)
