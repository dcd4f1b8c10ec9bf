"""What detection gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Moment:
    """A stretch of a video, in seconds."""

    start: float
    end: float
    score: float
    peak_time: float
    """The time of its best frame."""
    evidence: str | None = None
    """The file that holds that frame, where evidence was asked for."""


@dataclass(frozen=True)
class Finding:
    """One event or concept in one video."""

    label: str
    probability: float
    decision: bool
    score: float
    intervals: tuple[Moment, ...]
    """Best first. Where the decision is no, there is one: the likeliest place."""


@dataclass(frozen=True)
class VideoResult:
    video: str
    """The path as it was given, or as it was found in a folder."""
    findings: tuple[Finding, ...] = ()
    """One for each label of the model, or none if the video could not be read."""
    duration: float | None = None
    problem: str = ""
    """Why it could not be read or, where there are findings, what part of it was damaged."""
    note: str = ""
    """What had to be assumed or chosen to read it, such as a frame rate."""
    picture_start: float = 0.0
    """When a player shows the first frame, from which all other times count. Later than 0 if the sound starts first."""

    @property
    def found(self) -> list[Finding]:
        """The findings whose decision is yes, likeliest first."""
        return sorted((f for f in self.findings if f.decision), key=lambda finding: -finding.probability)
