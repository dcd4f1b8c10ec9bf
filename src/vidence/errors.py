"""Errors whose message is written for users and shown without a traceback."""

from collections.abc import Iterable

MAX_PROBLEMS_SHOWN = 20


class VidenceError(Exception):
    """Base of every error that names a cause which the user can remove."""


class InputError(VidenceError, ValueError):
    """One or more faults in a config, table, model or other input, a plain line each."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = [problems] if isinstance(problems, str) else list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        hidden = len(self.problems) - MAX_PROBLEMS_SHOWN
        return "\n".join(self.problems[:MAX_PROBLEMS_SHOWN] + ([f"... and {hidden} more"] if hidden > 0 else []))


class VideoError(VidenceError):
    """A file that gives no frames. A workflow run lists it with this cause and goes on."""


class DamagedWorkError(VidenceError):
    """A file that an earlier job of the workflow left is damaged or gone. The next run makes it again."""
