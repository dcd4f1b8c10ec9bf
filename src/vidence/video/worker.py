"""Work on videos in a child process, so that a decoder's crash costs one video and not the run."""

import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self

from vidence.errors import VidenceError, VideoError

_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
_SINGLE_THREADED = ("OMP", "OPENBLAS", "MKL", "NUMBA")


class WorkerDied(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(signal.Signals(-status).name if status < 0 else f"exit status {status}")
        self.status = status


class Worker:
    """Call it as you would `work`, in a `with` block. Its process starts with the first call, and again after a death.

    A function is forked, which is quick and suits a job, whose threads are under our control. The name of a module
    that calls `serve` is run by a new, single-threaded Python, which suits any caller: a notebook, or a script without
    a `__main__` guard.
    """

    def __init__(self, work: Callable[..., Any] | str) -> None:
        self._work = work
        self._process: BaseProcess | subprocess.Popen | None = None

    def __call__(self, path: str, *arguments: Any) -> Any:
        self.send(path, *arguments)
        try:
            return self.receive()
        except WorkerDied as death:
            if -death.status in _CRASHES:
                raise VideoError(f"it crashed the decoder ({death})") from None
            cause = "was killed, perhaps for lack of memory," if death.status < 0 else "failed"
            raise VidenceError(f"the worker {cause} on {path}") from None

    def send(self, *arguments: Any) -> None:
        """Begin a call, and do not wait for it."""
        if self._process is None:
            self._pipe, theirs = multiprocessing.Pipe()
            with theirs:
                work = self._work
                self._process = _spawn(work, theirs) if isinstance(work, str) else _fork(work, theirs, self._pipe)
        with suppress(ConnectionError):  # `receive` tells of its death
            self._pipe.send(arguments)

    def receive(self) -> Any:
        """Wait for its next message. An error of the work is raised here."""
        try:
            message = self._pipe.recv()
        except (EOFError, OSError):  # the latter if it died in the middle of a message
            raise WorkerDied(self._reap()) from None
        if isinstance(message, Exception):
            raise message
        return message

    def fileno(self) -> int:
        """Lets `multiprocessing.connection.wait` listen to several workers."""
        return self._pipe.fileno()

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._reap()

    def _reap(self) -> int:
        process, self._process = self._process, None
        self._pipe.close()
        if isinstance(process, BaseProcess):
            process.join()
            return process.exitcode or 0
        return process.wait() if process else 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def serve(work: Callable[..., Any], pipe: Connection) -> None:
    """The child's side: answer each call, until the pipe ends because the parent has died."""
    with suppress(EOFError, ConnectionError):
        while True:
            arguments = pipe.recv()
            try:
                result = work(*arguments)
            except (VidenceError, OSError) as error:
                result = error
            pipe.send(result)


def _fork(work: Callable[..., Any], pipe: Connection, parents_end: Connection) -> BaseProcess:
    def run() -> None:
        parents_end.close()  # or the pipe would outlast the parent
        serve(work, pipe)

    process = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    process.start()
    return process


def _spawn(module: str, pipe: Connection) -> subprocess.Popen:
    """The module's one argument is the pipe's file descriptor."""
    limits = {f"{library}_NUM_THREADS": "1" for library in _SINGLE_THREADED} | {"OPENCV_FOR_THREADS_NUM": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(pipe.fileno())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[pipe.fileno()],
        env=os.environ | limits | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        process_group=0,  # Ctrl-C goes to the caller alone
    )
