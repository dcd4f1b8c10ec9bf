"""What the later runs of Table 2 see of a subshot: its keyframe's SIFT words, and the features of several frames."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from vidence.concepts.keyframes import describe
from vidence.features.sift import dense_sift
from vidence.features.words.codebook import Codebook
from vidence.video.frames import FRAME_SIZE
from vidence.video.keyframes import read_keyframes

LEXICON_SIZES = (16, 64, 256)
FRAMES_PER_SUBSHOT = 4
_STEP, _BIN_SIZE = 10, 8
_GRID_WIDTH = (FRAME_SIZE[0] - 1 - 3 * _BIN_SIZE) // _STEP + 1


def keyframe_descriptors(path: str, times: Sequence[float], files: Sequence[str]) -> Iterator[np.ndarray]:
    for _, image in read_keyframes(path, times, files):
        yield dense_sift(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _STEP, _BIN_SIZE)


def word_grids(descriptors: Iterable[np.ndarray], lexicons: Sequence[Codebook]) -> np.ndarray:
    """Keyframes x lexicons x rows x columns."""
    grids = [np.array([lexicon.assign(found) for lexicon in lexicons], np.uint8) for found in descriptors]
    return np.array(grids).reshape(len(grids), len(lexicons), -1, _GRID_WIDTH)


def frame_features(path: str, starts: Sequence[float], ends: Sequence[float]) -> np.ndarray:
    """Subshots x frames x the three features side by side. The frames lie at the centres of equal parts."""
    shares = (np.arange(FRAMES_PER_SUBSHOT) + 0.5) / FRAMES_PER_SUBSHOT
    times = np.outer(starts, 1 - shares) + np.outer(ends, shares)
    features = describe(frame.image for frame in read_keyframes(path, times.ravel().tolist()))
    return np.hstack(list(features.values())).reshape(len(times), FRAMES_PER_SUBSHOT, -1)
