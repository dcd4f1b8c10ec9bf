from collections import Counter

import numpy as np
import pytest
from support.data_sets import by_id, load, problems, touch
from support.distributions import Clip, ccv_clips, lay_out_ccv, lay_out_ccv_features

from vidence.datasets.formats.ccv import read_ccv_features
from vidence.errors import InputError

CATEGORIES = ["Dog", "Cat"]
CLIPS = [
    Clip("-0123456789", None, "train", ("Cat", "Dog")),
    Clip("a0123456789", None, "train"),
    Clip("b012345678_", None, "test", ("Dog",)),
    Clip("c012345678-", None, "test", ("Cat",)),
    Clip("d0123456789", None, "test", ("Cat",)),
]


def test_the_real_lists_give_the_known_counts(data, tmp_path):
    categories, clips = ccv_clips(data / "ccv")
    touch(tmp_path, *(f"videos/{clip.id}.mp4" for clip in clips))
    collection = load(tmp_path, format="ccv", path=data / "ccv", videos="videos")
    assert Counter(by_id(collection, "split").values()) == {"train": 4659, "test": 4658}
    assert sum(video.id.startswith("-") for video in collection.videos) == 165
    assert sum(not video.labels for video in collection.videos) == 1996
    assert collection.events == tuple(sorted(categories))
    assert len(categories) == 20
    present = {video.id: set(video.labels) for video in collection.videos if not video.missing}
    assert present == {clip.id: set(clip.labels) for clip in clips}


def test_videos_as_downloaders_name_them_and_missing_ones(tmp_path):
    entry = lay_out_ccv(tmp_path, CLIPS, CATEGORIES)
    names = ["-0123456789.mp4", "x/v_a0123456789.flv", "My dog. [b012345678_].webm", "c012345678-.f137.mp4"]
    touch(tmp_path / "videos", *names, "d0123456789.mp4.part", "Again--0123456789.mp4")
    collection = load(tmp_path, **entry)
    assert [video.path for video in collection.videos] == [*(str(tmp_path / "videos" / name) for name in names), ""]
    assert [video.missing for video in collection.videos] == [False] * 4 + [True]
    assert by_id(collection, "labels") == {clip.id: clip.labels for clip in CLIPS}
    assert "lacks 1 of the 5 listed videos" in collection.notes[1]


def test_faults_in_the_lists(tmp_path):
    entry = lay_out_ccv(tmp_path, CLIPS, CATEGORIES)
    (tmp_path / "trainLabel.txt").write_text("1 1\n0 2\n")
    (tmp_path / "testLabel.txt").write_text("1 1\n")
    first, second, third = problems(tmp_path, **entry)
    assert first == "trainLabel.txt, row 2: expected a 0 or 1 for each of 2 categories"
    assert second == "testLabel.txt: 1 row, but the list of ids beside it has 3"
    assert "holds none of the 2 listed videos" in third


def test_released_features_need_no_videos(tmp_path):
    entry = lay_out_ccv_features(tmp_path, CLIPS, CATEGORIES, {"SIFT": 8})
    assert {(video.path, video.missing) for video in load(tmp_path, **entry).videos} == {("", False)}
    ids, vectors = zip(*read_ccv_features(tmp_path, "sift"), strict=True)
    assert list(ids) == [clip.id for clip in CLIPS]
    assert np.array_equal(vectors[2:], np.loadtxt(tmp_path / "SIFT-testFeature.txt"))
    assert problems(tmp_path, **entry | {"released_features": "mfcc"})[0] == "MFCC-trainFeature.txt: No such file"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n", "1 row, but testVidID.txt lists 3"),
        ("1 2\n" * 4, "4 rows, but"),
        ("1 2\n1\n", "row 2: 1 value, but earlier rows have 2"),
        ("1 x\n", "row 1: not numbers"),
        ("1 nan\n", "row 1: holds NaN"),
    ],
)
def test_faults_in_released_features(tmp_path, text, message):
    lay_out_ccv_features(tmp_path, CLIPS, CATEGORIES, {"SIFT": 2})
    (tmp_path / "SIFT-testFeature.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_ccv_features(tmp_path, "sift"))
