"""Apply an event model to a video as it is read."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from vidence.events.model import EventModel
from vidence.events.tracks import Track
from vidence.features.extractors import Extractor
from vidence.features.rows import FrameRow, stack_rows
from vidence.video.source import Coverage

FRAMES_AT_ONCE = 64


class EventScanner:
    """Holds FRAMES_AT_ONCE frames' features at a time, and of the earlier frames only their scores and their sum."""

    def __init__(self, model: EventModel, extractors: Mapping[str, Extractor]) -> None:
        self._model, self._extractors = model, extractors

    def scan(self, name: str, path: str, coverage: Coverage, reached: Callable[[float], None]) -> Track:
        """The video's scores on the feature `name`. `reached` is told the time of each frame."""
        extractor = self._extractors[name]

        def rows() -> Iterator[FrameRow]:
            for row in extractor.rows(path, coverage):
                reached(row.time)
                yield row

        pending, tracker = rows(), self._model.tracker(name)
        while stretch := list(islice(pending, FRAMES_AT_ONCE)):
            tracker.add(stack_rows(stretch), extractor.dimensions)
        return tracker.finish(coverage.duration)
