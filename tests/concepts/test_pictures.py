import cv2
import numpy as np

from vidence.concepts.keyframes import describe
from vidence.concepts.table2.pictures import frame_features, keyframe_descriptors, word_grids
from vidence.demo import write_video
from vidence.features.words.codebook import Codebook
from vidence.video.frames import FRAME_SIZE, frames_at


def test_words_lie_where_their_part_of_the_picture_does(tmp_path):
    image = np.zeros((240, 320, 3), np.uint8)
    image[:100, 220:] = np.random.default_rng(0).integers(0, 256, (100, 100, 1))
    cv2.imwrite(str(tmp_path / "a.png"), image)
    flat_or_busy = Codebook(np.repeat([[0], [30]], 128, axis=1).astype(np.uint8))
    ((grid,),) = word_grids(keyframe_descriptors(f"{tmp_path}/a.png", [np.nan], [f"{tmp_path}/a.png"]), [flat_or_busy])
    assert grid[:7, 23:].all()
    assert not grid[12:].any()
    assert not grid[:, :17].any()


def test_frames_and_keyframes_come_from_their_own_subshot(tmp_path):
    write_video(path := tmp_path / "a.mp4", [("rings", 2), ("spokes", 4)], seed=0)
    images = [frame.image for frame in frames_at(path, [2.5, 3.5, 4.5, 5.5], size=FRAME_SIZE)]
    assert (frame_features(str(path), [0, 2], [2, 6])[1] == np.hstack(list(describe(images).values()))).all()
    cv2.imwrite(file := str(tmp_path / "a.png"), images[1][..., ::-1])
    of_file, other, of_video = keyframe_descriptors(str(path), [0, 1, 3.5], [file, "", ""])
    assert (of_file == of_video).all()
    assert (of_file != other).any()
