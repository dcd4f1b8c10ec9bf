from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.datasets.collection import Video
from vidence.datasets.split import stratified_split
from vidence.learn.folds import TooFewGroupsError, video_folds


def video(name, *labels, group=None):
    return Video(str(name), "", "", labels, str(group or name))


@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.floats(0, 0.9), st.integers(0, 9))
def test_single_labels_get_their_share_to_the_nearest_video(sizes, share, seed):
    videos = [video(f"{label}-{n}", str(label)) for label, size in enumerate(sizes) for n in range(size)]
    sides = stratified_split(videos, share, seed)
    tested = Counter(v.labels[0] for v in videos if sides[v.group] == "test")
    assert all(abs(tested[str(label)] - share * size) <= 0.5 + 1e-9 for label, size in enumerate(sizes))
    assert stratified_split(videos[::-1], share, seed) == sides


def test_several_labels_in_groups_stay_near_their_share():
    generator = np.random.default_rng(0)
    flags = generator.random((2000, 6)) < [0.5, 0.2, 0.1, 0.05, 0.02, 0.01]
    videos = [video(n, *map(str, np.flatnonzero(row)), group=f"g{n // 4}") for n, row in enumerate(flags)]
    splits = [stratified_split(videos, 0.25, seed) for seed in range(3)]
    for sides in splits:
        tested = np.array([sides[v.group] == "test" for v in videos])
        assert np.abs(flags[tested].sum(axis=0) / flags.sum(axis=0) - 0.25).max() < 0.03
    assert splits[0] != splits[1]


@given(st.lists(st.tuples(st.integers(0, 11), st.booleans()), min_size=8, max_size=40), st.integers(2, 4))
def test_every_fold_has_both_classes_whenever_that_is_possible(items, folds):
    groups, positive = map(np.array, zip(*items, strict=True))
    if min(len(set(groups[positive])), len(set(groups[~positive]))) < folds:
        with pytest.raises(TooFewGroupsError, match=f"too few for {folds} folds"):
            video_folds(groups, positive, folds, 0)
        return
    assigned = video_folds(groups, positive, folds, 0)
    assert set(assigned[positive]) == set(assigned[~positive]) == set(range(folds))
    assert len(set(zip(groups, assigned, strict=True))) == len(set(groups))
    assert (video_folds(groups[::-1], positive[::-1], folds, 0)[::-1] == assigned).all()


def test_folds_are_even_and_seeded():
    groups, positive = [f"v{n}" for n in range(300)], np.arange(300) < 30
    assigned = video_folds(groups, positive, 3, 0)
    assert np.bincount(assigned[positive]).tolist() == [10] * 3
    assert np.bincount(assigned).tolist() == [100] * 3
    assert (video_folds(groups, positive, 3, 1) != assigned).any()
