"""One video's released Columbia374 feature files."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidence.datasets.concept_data import DIMENSIONS, shot_of
from vidence.datasets.formats.columbia374_rows import read_rows
from vidence.errors import VideoError


def read_feature_files(paths: Mapping[str, str], listed: Sequence[str]) -> dict[str, np.ndarray]:
    """The arrays that a video's keyframes would give. `listed` has the subshots of its .prg, if there is one."""
    files = {feature: read_rows(paths[feature], size) for feature, size in DIMENSIONS.items()}
    names, origin = (listed, "its .prg list") if listed else (files["gcm"].names, paths["gcm"])
    for rows in files.values():
        rows.check_names(names, origin)
    if not names:
        raise VideoError("its feature files are empty")
    arrays = {feature: rows.values.astype(np.float32) for feature, rows in files.items()}
    arrays |= {"name": np.array(names), "shot": np.array([shot_of(name) for name in names])}
    return arrays | dict.fromkeys(("start", "end", "keyframe_time"), np.full(len(names), np.nan))
