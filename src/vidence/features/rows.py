"""A video's frames as they are extracted and cached: one row each, sparse or dense, with its time."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from vidence.fingerprint import array_digest


class FrameRow(NamedTuple):
    time: float
    values: np.ndarray
    indices: np.ndarray | None = None
    """The column of each value, ascending. None for a dense row."""


def stack_rows(rows: Iterable[FrameRow]) -> dict[str, np.ndarray]:
    """`times`, `lengths`, `values` and, for sparse rows, `indices`."""
    times, values, indices = zip(*rows, strict=True)
    stacked: dict[str, np.ndarray] = {
        "times": np.array(times, np.float64),
        "lengths": np.array([len(row) for row in values], np.int32),
        "values": np.concatenate(values),
    }
    if indices[0] is not None:
        columns = _narrowed(np.concatenate(indices))
        stacked["indices"] = columns.astype(np.promote_types(np.uint16, columns.dtype))
        stacked["values"] = _narrowed(stacked["values"])
    return stacked


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Counts in the smallest type that holds them. Other values stay as they are."""
    if values.dtype.kind not in "iu" or values.min(initial=0) < 0:
        return values
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def describe_rows(rows: Mapping[str, np.ndarray], dimensions: int, duration: float) -> dict[str, Any]:
    """What later jobs need to know of a video without reading its rows."""
    sizes = {"frames": len(rows["times"]), "entries": len(rows["values"]), "dimensions": dimensions}
    return sizes | {"sparse": "indices" in rows, "content": array_digest(*rows.values()), "duration": duration}
