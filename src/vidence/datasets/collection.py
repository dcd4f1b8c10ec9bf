"""The one kind of collection that every distribution is turned into."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vidence.datasets.concept_data import ConceptData

TRAIN, TEST, UNLABELLED = "train", "test", "unlabelled"
# Columbia374's further partitions. Event detection trains on them as it does on `train`.
HELD_OUT = ("validation", "fusion", "selection")


@dataclass(frozen=True, slots=True)
class Video:
    id: str
    path: str
    """Absolute. Empty where the distribution has features or keyframes only."""
    split: str
    """TRAIN, TEST, one of HELD_OUT, or UNLABELLED: scored, never trained on or evaluated."""
    labels: tuple[str, ...]
    """The events that it shows, sorted. Empty for `none` and for unlabelled videos."""
    group: str
    """Videos of one group stay on one side of every split and fold. The id where none is given."""
    size: int = 0
    stamp: int = 0
    """Changes whenever the file may have."""
    missing: bool = False
    """Listed by a benchmark but not on disk. It is counted in the results."""
    ignored_for: tuple[str, ...] = ()
    """Events for which it is neither positive nor negative, such as MED's near misses."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The user's other columns, carried into the predictions."""
    content: str = ""
    """The file's fingerprint, by which the stored split and codebooks know it. Blank where it cannot be read."""


@dataclass(frozen=True, slots=True)
class Segment:
    video: str
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Collection:
    videos: tuple[Video, ...]
    """Sorted by id, so that no result depends on the order of a table's rows."""
    events: tuple[str, ...]
    segments: tuple[Segment, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader left out or assumed, a line each, printed at the start of a run."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """Readable names for events that go by a code, such as MED's E006."""
    concepts: ConceptData = field(default_factory=ConceptData)
