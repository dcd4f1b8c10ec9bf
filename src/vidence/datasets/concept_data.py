"""What a data set may give for concepts beyond videos and segments: subshots, features, annotation and models."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

DIMENSIONS = {"gcm": 225, "edh": 73, "gbr": 48}
"""Columbia374's features."""
POSITIVE, UNKNOWN, NEGATIVE = 1, 0, -1
_KEYFRAME_ENDING = re.compile(r"_(RKF|NRKF_\d+)$")


class ListedSubshot(NamedTuple):
    name: str
    shot: str
    start: float
    end: float
    """NaN, like `start`, where there is no shot reference."""
    keyframe: str = ""
    """An image file. Without one, the video's frame nearest the centre is taken."""


class Mark(NamedTuple):
    """One annotator's verdict."""

    place: str
    subshot: str
    """The name of a subshot, or of a shot to mark all its subshots."""
    concept: str
    label: int


@dataclass(frozen=True)
class ConceptData:
    subshots: Mapping[str, Sequence[ListedSubshot]] = field(default_factory=dict)
    """By video, in order of time. The other videos' subshots are detected."""
    features: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By video and feature, the released file."""
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)
    """By video."""
    annotation: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By video and concept, the .ann file."""
    models: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By concept and feature, the released model.mat to score with."""
    qrels: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By concept and test shot. They replace any other annotation of the test videos."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """The concepts' numbers in TRECVID's runs."""


def shot_of(subshot: str) -> str:
    """shot194_3 for shot194_3_RKF and for shot194_3_NRKF_1."""
    return _KEYFRAME_ENDING.sub("", subshot)
