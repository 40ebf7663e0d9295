"""Calls functions in child processes, so that a crash or a hang costs one call and nothing else."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

from eqsat.errors import EqsatError

T = TypeVar("T")


class WorkerFailed(EqsatError):
    """The call raised an unexpected error, or its process died."""


class WorkerTimedOut(WorkerFailed):
    pass


class Workers:
    """Processes that start on demand and are used again. Any number of threads may call at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[tuple[str, subprocess.Popen[bytes]]] = []
        self._busy: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def call(self, kind: str, function: Callable[..., T], *args: Any, timeout: float = 0) -> T:
        """`function(*args)`, in a process that serves this `kind` alone: compilers' libraries clash."""
        request = pickle.dumps(pickle.dumps((function, args))) + pickle.dumps(timeout)
        process = self._take(kind)
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
            error, value = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._lock:
                self._busy.discard(process)
            status = _stop(process)
            if self._closed:
                raise CancelledError from None
            if status == -signal.SIGALRM:
                raise WorkerTimedOut(f"no answer in {timeout:g} s") from None
            raise WorkerFailed(f"the worker died with status {status}") from None
        with self._lock:
            self._busy.discard(process)
            self._idle.append((kind, process))
        if error:
            raise error
        result: T = value
        return result

    def stop_idle(self) -> None:
        with self._lock:
            while self._idle:
                _stop(self._idle.pop()[1])

    def close(self) -> None:
        """Calls that are under way, and later ones, raise CancelledError."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
        self.stop_idle()

    def _take(self, kind: str) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise CancelledError
            self._idle.sort(key=lambda idle: idle[0] == kind)
            if self._idle and self._idle[-1][0] != kind:
                _stop(self._idle.pop()[1])
            process = self._idle.pop()[1] if self._idle and self._idle[-1][0] == kind else _start()
            self._busy.add(process)
            return process


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # or Ctrl-C would reach it first, and pass for the fault of a case
    )


def _stop(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    with suppress(OSError), process:  # closes its pipes
        pass
    return process.wait()


def serve() -> None:
    """A worker's whole life. It ends when its parent closes the pipe."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what an engine prints must not mix with the replies
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            request, timeout = pickle.load(requests), pickle.load(requests)
            signal.setitimer(signal.ITIMER_REAL, timeout)  # the signal ends the process, even in native code
            reply: tuple[EqsatError | None, Any]
            try:
                function, args = pickle.loads(request)
                reply = None, function(*args)
            except EqsatError as error:
                reply = (
                    (error if type(error).__init__ is EqsatError.__init__ else EqsatError(str(error))),
                    None,
                )
            except Exception as error:
                reply = WorkerFailed(f"{type(error).__name__}: {error}"), None
            signal.setitimer(signal.ITIMER_REAL, 0)
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)  # a flush of the broken pipe would only complain


def _end_with(parent: int) -> None:
    """A parent that was killed cannot stop a worker that is in the middle of a long call."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)
