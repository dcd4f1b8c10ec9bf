"""Work on videos in a child process, so that a decoder's crash costs one video and not the run."""

import multiprocessing
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from vidence.errors import VidenceError, VideoError

_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)


class Isolated:
    """Call it as you would `work`. Use it in a `with` block."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work = work
        self._child: tuple[BaseProcess, Connection] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._child is None:
            ours, theirs = multiprocessing.Pipe()
            child = multiprocessing.get_context("fork").Process(target=self._serve, args=(theirs, ours), daemon=True)
            child.start()
            theirs.close()
            self._child = child, ours
        process, pipe = self._child
        try:
            pipe.send(arguments)
            result = pipe.recv()
        except (EOFError, ConnectionError):
            self.__exit__()
            code = process.exitcode or 0
            if -code in _CRASHES:
                raise VideoError(f"it crashed the decoder ({signal.Signals(-code).name})") from None
            cause = "was killed, perhaps for lack of memory," if code < 0 else "failed"
            raise VidenceError(f"the worker {cause} on {arguments[0]}") from None
        if isinstance(result, Exception):
            raise result
        return result

    def _serve(self, pipe: Connection, parents_end: Connection) -> None:
        parents_end.close()  # so that the pipe ends, and this process with it, when the parent dies
        try:
            while True:
                arguments = pipe.recv()
                try:
                    result = self._work(*arguments)
                except VidenceError as error:
                    result = error
                pipe.send(result)
        except (EOFError, ConnectionError):
            return

    def __enter__(self) -> "Isolated":
        return self

    def __exit__(self, *_: object) -> None:
        if self._child is not None:
            process, pipe = self._child
            pipe.close()
            process.join()
            self._child = None
