"""Find the indexes of one data set: that of its trained detectors, that of its concepts by name, or both."""

from pathlib import Path

import numpy as np

from vidence.concepts.index import ConceptIndex
from vidence.errors import InputError

TRAINED, NAMED = "index", "named-index"
_BELOW = ("", "concepts/", "*/concepts/", "results/*/concepts/")


def open_indexes(place: str | Path | None) -> list[ConceptIndex]:
    """`place` is an index, or a folder from a data set's `concepts` up to the project's. None is the current folder."""
    folders = _folders(Path(place or "."))
    first, *others = indexes = [ConceptIndex.load(folder) for folder in folders]
    for other in others:
        same_shots = np.array_equal(first.name, other.name) and np.array_equal(first.video, other.video)
        if not (same_shots and np.array_equal(first.subshot_times, other.subshot_times, equal_nan=True)):
            raise InputError(
                f"{folders[0]} and {folders[1]} hold different shots, so one is left from an earlier run. "
                "Delete that one, or choose one with --index."
            )
    return indexes


def _folders(place: Path) -> list[Path]:
    if not place.is_dir():
        raise InputError(f"{place}: no such folder")
    if (place / "shots.npz").exists():
        return [place]
    for below in _BELOW:
        found = [file.parent for name in (TRAINED, NAMED) for file in place.glob(f"{below}{name}/shots.npz")]
        data_sets = sorted({folder.parent.parent for folder in found})
        if len(data_sets) > 1:
            raise InputError(["several data sets can be searched. Choose one:", *(f"  --index {d}" for d in data_sets)])
        if found:
            return found
    raise InputError(
        f"no concept index in {place.absolute()}. Run a data set with `tasks: [concepts]` first "
        "(with `concepts.names`, if it has no labels), or give its results folder with --index."
    )
