"""From a video or its keyframes to subshots and their three features.

The functions that take a whole video give arrays with a row per subshot: each feature, `start`, `end`, `keyframe_time`,
`name` and `shot`. Detected subshots have `{video}` in their names, since a result must not depend on a file's name.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from vidence.datasets.concept_data import DIMENSIONS, ListedSubshot
from vidence.features.colour import grid_colour_moments
from vidence.features.edges import edge_directions
from vidence.features.gabor import gabor_texture
from vidence.video.keyframes import read_keyframes
from vidence.video.shots import SHORTEST_SHOT, THRESHOLD, Subshot, find_subshots
from vidence.video.source import Coverage

_DESCRIBE = {"gcm": grid_colour_moments, "edh": edge_directions, "gbr": gabor_texture}
_SLACK_SECONDS = 1.0


def describe(images: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Each feature of each RGB image, which is dropped as soon as it is described."""
    rows = [{name: _DESCRIBE[name](image) for name in DIMENSIONS} for image in images]
    return {name: np.array([row[name] for row in rows], np.float32) for name in DIMENSIONS}


def keyframe_images(path: str | Path, subshots: Sequence[Subshot]) -> Iterator[np.ndarray]:
    return (frame.image for frame in read_keyframes(path, [s.keyframe_time for s in subshots]))


def keyframe_features(
    path: str | Path, *, cut_threshold: float = THRESHOLD, shortest_shot: float = SHORTEST_SHOT
) -> tuple[list[Subshot], dict[str, np.ndarray]]:
    """A video's subshots, and each feature of their keyframes as the workflow and `detect` compute it."""
    subshots = find_subshots(path, threshold=cut_threshold, shortest_shot=shortest_shot)
    return subshots, describe(keyframe_images(path, subshots))


def detected_subshots(path: str, cuts: Mapping[str, float], coverage: Coverage) -> dict[str, np.ndarray]:
    """`cuts` holds `threshold` and `shortest_shot`."""
    subshots = find_subshots(path, threshold=cuts["threshold"], shortest_shot=cuts["shortest_shot"], coverage=coverage)
    named = [ListedSubshot(s.keyframe_name("{video}"), s.shot_name("{video}"), s.start, s.end) for s in subshots]
    return describe(keyframe_images(path, subshots)) | _columns(named, [s.keyframe_time for s in subshots])


def listed_subshots(path: str, subshots: Sequence[ListedSubshot], coverage: Coverage) -> dict[str, np.ndarray]:
    """Keyframe files are named relative to the folder of `path`, which is opened only if a subshot has none."""
    centres = [(subshot.start + subshot.end) / 2 for subshot in subshots]
    files = [subshot.keyframe and str(Path(path).parent / subshot.keyframe) for subshot in subshots]
    times = []

    def images() -> Iterator[np.ndarray]:
        for time, image in read_keyframes(path, centres, files):
            times.append(time)
            yield image

    features = describe(images())
    outside = [s for s, t in zip(subshots, times, strict=True) if max(s.start - t, t - s.end) > _SLACK_SECONDS]
    if outside:
        coverage.problem = f"it has no frame in {len(outside)} of the given subshots, first {outside[0].name}"
    return features | _columns(subshots, times)


def _columns(subshots: Sequence[ListedSubshot], times: Sequence[float]) -> dict[str, np.ndarray]:
    columns = {
        key: np.array([getattr(subshot, key) for subshot in subshots]) for key in ("name", "shot", "start", "end")
    }
    return columns | {"keyframe_time": np.array(times)}
