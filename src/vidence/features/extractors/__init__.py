"""One interface to every per-frame feature.

An extractor is built from plain settings and arrays, so that a model can carry it. Each feature has a module of its
own, so that an edit to one redoes no other's work.
"""

import importlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from vidence.features.registry import FEATURES
from vidence.fingerprint import code_digest

if TYPE_CHECKING:
    import numpy as np

    from vidence.features.rows import FrameRow
    from vidence.video.source import Coverage


class Extractor(Protocol):
    dimensions: int
    """Known once a video has been read, at the latest."""

    def rows(self, path: str, coverage: "Coverage") -> Iterator["FrameRow"]:
        """At least one row, in time order and in constant memory, or a VideoError."""


def extractor_code(name: str) -> str:
    """A digest of the code that computes this feature's rows."""
    return code_digest(FEATURES[name].module, "vidence.features.rows")


def open_extractor(settings: Mapping[str, Any], arrays: Mapping[str, "np.ndarray"]) -> Extractor:
    """`settings` holds the feature's `name`, the `interval` and the feature's own keys; `arrays` its codebook."""
    extractor: Extractor = importlib.import_module(FEATURES[settings["name"]].module).Extractor(settings, arrays)
    return extractor
