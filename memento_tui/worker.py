"""Runs functions in a child process, one at a time, so that heavy work never blocks the UI.

The child is a plain subprocess, because `multiprocessing` would import the caller's script again.
It exits when its stdin closes, so it cannot outlive a killed parent.
"""

from __future__ import annotations

import asyncio
import contextlib
import gc
import itertools
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import IO, Any, TypeVar, TypeVarTuple

from memento_tui.errors import MementoError, WorkerDied, format_error

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Report = Callable[[Any], None]


class Worker:
    """The parent's handle on one child process, which starts on first use and after it dies."""

    def __init__(self, kill_on_cancel: bool = False) -> None:
        """With `kill_on_cancel`, the child is killed when its only job is cancelled."""
        self._kill_on_cancel = kill_on_cancel
        self._child: _ChildProcess | None = None

    async def run_job(self, function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
        result: Result = await self._get_child().submit_job(function, args, None, False)
        return result

    async def run_reporting_job(
        self,
        listener: Report,
        function: Callable[[Report, *Arguments], Result],
        *args: *Arguments,
        is_bulk: bool = False,
    ) -> Result:
        """Run `function(report, *args)`, passing each reported value to `listener`.

        After a cancellation, `report` raises in the child. A job with `is_bulk` starts after the
        other queued jobs, and pauses for them each time that it reports.
        """
        result: Result = await self._get_child().submit_job(function, args, listener, is_bulk)
        return result

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def _get_child(self) -> _ChildProcess:
        if self._child is None or self._child.has_exited:
            self.close()
            self._child = _ChildProcess(self._kill_on_cancel)
        return self._child


class _ChildProcess:
    def __init__(self, kill_on_cancel: bool) -> None:
        self.has_exited = False
        self._kill_on_cancel = kill_on_cancel
        self._loop = asyncio.get_running_loop()
        self._job_ids = itertools.count()
        self._reply_queues: dict[int, asyncio.Queue[tuple[str, Any]]] = {}
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                "import memento_tui.worker as w; w.JobServer().serve_jobs()",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # The parent handles Ctrl+C.
        )
        threading.Thread(target=self._read_replies, daemon=True).start()

    async def submit_job(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        listener: Report | None,
        is_bulk: bool,
    ) -> Any:
        job_id = next(self._job_ids)
        replies = self._reply_queues[job_id] = asyncio.Queue()
        try:
            # Pickled twice, so that the child's reader thread never has to import anything.
            self._send_request((is_bulk, job_id, pickle.dumps((function, args, bool(listener)))))
            while True:
                kind, value = await replies.get()
                if kind == "result":
                    return value
                if kind == "error":
                    raise value
                if listener:
                    listener(value)
        except asyncio.CancelledError:
            self._send_request((is_bulk, job_id, None))
            if self._kill_on_cancel and len(self._reply_queues) == 1:
                self.kill()
            raise
        finally:
            del self._reply_queues[job_id]

    def kill(self) -> None:
        self.has_exited = True
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _send_request(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # `_read_replies` reports a dead child.
            _write_message(self._process.stdin, request)

    def _read_replies(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, contextlib.suppress(RuntimeError):  # The loop closed.
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._loop.call_soon_threadsafe(self._deliver_reply, *pickle.load(pipe))
            self._loop.call_soon_threadsafe(self._fail_pending_jobs)

    def _deliver_reply(self, job_id: int, kind: str, value: object) -> None:
        if replies := self._reply_queues.get(job_id):
            replies.put_nowait((kind, value))

    def _fail_pending_jobs(self) -> None:
        self.kill()
        code = self._process.returncode
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        error = WorkerDied(f"A worker process died ({cause}). Check the free memory, and retry.")
        for job_id in self._reply_queues:
            self._deliver_reply(job_id, "error", error)


class _JobCancelled(BaseException):
    """The parent no longer waits for this job."""


class JobServer:
    """The child's side of a `Worker`."""

    def __init__(self) -> None:
        raise_gc_thresholds()
        self._reply_pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Keeps what libraries print out of the reply pipe.
        self._jobs: queue.PriorityQueue[tuple[bool, int, bytes]] = queue.PriorityQueue()
        self._cancelled_ids: set[int] = set()
        self._write_lock = threading.Lock()

    def serve_jobs(self) -> None:
        threading.Thread(target=self._read_requests, daemon=True).start()
        while True:
            self._execute_job(*self._jobs.get())

    def _read_requests(self) -> None:
        try:
            while True:
                is_bulk, job_id, payload = pickle.load(sys.stdin.buffer)
                if payload is None:
                    self._cancelled_ids.add(job_id)
                else:
                    self._jobs.put((is_bulk, job_id, payload))
        finally:
            os._exit(0)

    def _execute_job(self, is_bulk: bool, job_id: int, payload: bytes) -> None:
        def report(value: object) -> None:
            self._send_reply(job_id, "report", value)
            if is_bulk and threading.current_thread() is threading.main_thread():
                self._execute_interactive_jobs()

        if job_id in self._cancelled_ids:
            return
        with contextlib.suppress(_JobCancelled):
            try:
                function, args, has_listener = pickle.loads(payload)
                self._send_reply(job_id, "result", function(*[report] * has_listener, *args))
            except MementoError as error:
                self._send_reply(job_id, "error", error)
            except Exception as error:
                self._send_reply(job_id, "error", MementoError(format_error(error)))

    def _execute_interactive_jobs(self) -> None:
        while not self._jobs.empty():
            is_bulk, *_ = job = self._jobs.get()
            if is_bulk:
                self._jobs.put(job)
                return
            self._execute_job(*job)

    def _send_reply(self, job_id: int, kind: str, value: object) -> None:
        if job_id in self._cancelled_ids:
            raise _JobCancelled
        with self._write_lock:
            _write_message(self._reply_pipe, (job_id, kind, value))


async def run_in_thread(function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    """Like `asyncio.to_thread`, but a cancelled call does not delay the program's exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def call_function() -> None:
        try:
            future.set_result(function(*args))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call_function, daemon=True).start()
    return await asyncio.wrap_future(future)


def raise_gc_thresholds(short_lived: bool = False) -> None:
    """Collect less often in a process that Memento owns.

    Importing torch or litellm creates millions of long-lived objects, and scanning them repeatedly
    slows start-up and stalls the UI.
    """
    gc.set_threshold(400_000 if short_lived else 20_000, 3, 1_000)


def _write_message(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
