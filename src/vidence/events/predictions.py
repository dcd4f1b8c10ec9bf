"""The table of a model's detections, with a row for each video and event."""

from collections.abc import Iterator, Mapping, Sequence

from vidence.events.model import EventModel
from vidence.events.tracks import Track

_COLUMNS = ("video", "event", "probability", "decision", "start", "end", "split")


def prediction_header(users_columns: Sequence[str]) -> list[str]:
    return [*_COLUMNS, *(f"your_{column}" if column.lower() in _COLUMNS else column for column in users_columns)]


def prediction_rows(model: EventModel, video: str, tracks: Mapping[str, Track]) -> Iterator[tuple]:
    """Up to the split. A video that could not be read keeps its rows, blank."""
    found = {}
    for detection in model.conclude(tracks):
        start, end = (round(time, 3) for time in detection.intervals[0][:2])
        found[detection.event] = detection.probability, "yes" if detection.decision else "no", start, end
    for event in (detector.choice.event for detector in model.detectors):
        yield video, event, *found.get(event, (None,) * 4)
