"""What the jobs that write results know of a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class ListedVideo:
    path: str
    split: str
    labels: tuple[str, ...]
    group: str
    missing: bool
    columns: Mapping[str, str]


Listing = dict[str, ListedVideo]


@dataclass(frozen=True)
class Drawing:
    title: str
    formats: Sequence[str]
    dpi: int
