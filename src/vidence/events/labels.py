"""The labels that train a detector, and those that judge it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class EventLabels:
    """One event's videos. All others are negative."""

    positive: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class JudgedVideos:
    """The test videos, with those that are missing."""

    labels: dict[str, tuple[str, ...]]
    """By video, the events that it shows."""
    ignored_for: dict[str, tuple[str, ...]]
    """By video, the events for which it is neither positive nor negative. Most have no entry."""
    intervals: dict[str, dict[str, list[tuple[float, float]]]]
    """By event and video, where they are known."""

    def of(self, event: str) -> dict[str, bool]:
        """For each video that counts, whether it shows the event."""
        return {v: event in labels for v, labels in self.labels.items() if event not in self.ignored_for.get(v, ())}

    def intervals_of(self, event: str) -> dict[str, list[tuple[float, float]]]:
        """A positive video without an interval says nothing about time, and must not count as free of the event."""
        known = self.intervals.get(event, {})
        return {video: known.get(video, []) for video, shows in self.of(event).items() if not shows or video in known}
