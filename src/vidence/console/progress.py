"""Progress on the standard error: bars in a terminal, and unhurried lines in a pipe or a log."""

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from vidence.console import say
from vidence.console.text import duration, printable

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

SECONDS_BETWEEN_LINES = 20
SECONDS_BEFORE_BARS = 0.5
"""Quicker work never pays for importing rich."""
_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_SHARES = 1
_NARROW = 60


class Bar(NamedTuple):
    title: str
    done: int = 0
    total: int = 0
    """0 for a line of text alone."""
    seconds_left: float | None = None
    waiting: bool = False
    """Shown faintly in a terminal, and not at all elsewhere."""

    @property
    def share(self) -> str:
        return f"{self.done:,} of {self.total:,}" if self.total else ""

    @property
    def time_left(self) -> str:
        return "" if self.seconds_left is None else f"{duration(self.seconds_left)} left"

    def __str__(self) -> str:
        share, time_left = self.share and f": {self.share}", self.time_left and f", about {self.time_left}"
        return printable(self.title + share + time_left)


def seconds_left(since: float, done: float, remaining: float) -> float | None:
    """At the pace kept `since` that monotonic time."""
    return (time.monotonic() - since) / done * remaining if done and remaining else None


class Display:
    """Call `show` as often as you like, and `clear` before printing anything else."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
        self._due = time.monotonic() + (SECONDS_BEFORE_BARS if self._redraws else SECONDS_BETWEEN_LINES)
        self._live: Live | None = None
        self._last_lines: list[str] = []

    def show(self, bars: Sequence[Bar]) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (_SECONDS_BETWEEN_FRAMES if self._redraws else SECONDS_BETWEEN_LINES)
        if self._redraws:
            self._draw(bars)
        elif (lines := [str(bar) for bar in bars if not bar.waiting]) and lines != self._last_lines:
            self._last_lines = lines
            say("\n".join(lines))

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live, self._due = None, 0

    def _draw(self, bars: Sequence[Bar]) -> None:
        from rich.console import Console
        from rich.live import Live

        if self._live is None:
            terminal = Console(file=sys.stderr, force_terminal=True)
            self._live = Live(
                console=terminal, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
            terminal.show_cursor()  # a killed process would leave it hidden
        width, height = self._live.console.size
        self._live.update(_grid(bars[: max(1, height - 2)], width), refresh=True)


def _grid(bars: Sequence[Bar], width: int) -> "Table":
    """Only the titles and the bars give way in a narrow terminal."""
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    bar_width = 0 if width < _NARROW else min(width // 5, 30)
    share_width, time_width = max((len(bar.share) for bar in bars), default=0), len("10 h 10 min left")
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=min(44, max(8, width - bar_width - share_width - time_width - 4)), no_wrap=True)
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True, justify="right")
    grid.add_column(no_wrap=True)
    for bar in bars:
        drawn = ProgressBar(bar.total, bar.done, bar_width, complete_style="green") if bar.total and bar_width else ""
        grid.add_row(Text(printable(bar.title)), drawn, bar.share, bar.time_left, style="dim" if bar.waiting else "")
    return grid


class Progress:
    """Of a loop in a job, whose items are either computed or found in the cache."""

    shared_in: ClassVar[Path | None] = None
    """Where `vidence run` looks for this job's bar, perhaps from another machine."""

    def __init__(self, what: str, total: int) -> None:
        self.what, self.total = what, total
        self.computed = self.reused = 0
        self._display = Display()
        self._start = self._last_shared = time.monotonic()

    def advance(self, *, reused: bool = False) -> None:
        self.reused += reused
        self.computed += not reused
        done = self.computed + self.reused
        bar = Bar(self.what, done, self.total, seconds_left(self._start, self.computed, self.total - done))
        if done == self.total:
            self._display.clear()
            say(f"{self.what}: {self.computed} computed, {self.reused} reused")
        else:
            self._display.show([bar])
        if self.shared_in and (done == self.total or time.monotonic() - self._last_shared > _SECONDS_BETWEEN_SHARES):
            self._last_shared = time.monotonic()
            with suppress(OSError):
                self.shared_in.write_text(json.dumps(bar))


def shared_bar(path: Path) -> Bar | None:
    """That of another process, if it is in the middle of a loop."""
    with suppress(OSError, ValueError):  # none yet, or half written
        bar = Bar(*json.loads(path.read_bytes()))
        return bar if bar.done < bar.total else None
    return None
