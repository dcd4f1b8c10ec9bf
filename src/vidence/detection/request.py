"""What a scanner and its workers tell each other."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """The arguments of `Scanner`, with absolute paths."""

    model: str
    only: tuple[str, ...]
    threshold: float | None
    evidence: str | None
    arrays: str | None
    encoder: str | None
    folder: str
    """Where relative paths of videos start."""


@dataclass(frozen=True)
class Loaded:
    """A worker's first answer."""

    subject: str
    """`event` or `concept`."""
    labels: tuple[str, ...]
    reads_arrays: bool
    """Whether its inputs are .npy and .npz files, and not videos."""
    on_gpu: bool


@dataclass(frozen=True)
class Position:
    """How far a worker is in a video."""

    second: float
    seconds_left: float | None
    """Of work, where the video states its length."""
