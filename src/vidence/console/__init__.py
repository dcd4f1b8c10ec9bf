"""Progress as whole lines, which read well both in a terminal shared by several jobs and in a cluster's log."""

import sys
import time
from datetime import timedelta

SECONDS_BETWEEN_LINES = 20


class Progress:
    def __init__(self, what: str, total: int) -> None:
        self.what, self.total = what, total
        self.computed = self.reused = 0
        self._start = self._last_line = time.monotonic()

    def advance(self, *, reused: bool = False) -> None:
        self.reused += reused
        self.computed += not reused
        now, done = time.monotonic(), self.computed + self.reused
        if done == self.total:
            say(f"{self.what}: {self.computed} computed, {self.reused} reused")
        elif self.computed and now - self._last_line > SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - self._start) / self.computed * (self.total - done)))
            say(f"{self.what}: {done} of {self.total}, about {left} left")
            self._last_line = now


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
