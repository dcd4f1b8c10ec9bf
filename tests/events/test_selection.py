import numpy as np
import pytest

from vidence.events.selection import allowed_poolings, rank_candidates
from vidence.events.validation import HeldOut
from vidence.learn.mil.pooling import POOLINGS

LABELS, FOLDS = np.array([1, -1, -1, 1, -1, -1, 0]), np.array([0, 0, 0, 1, 1, 1, -1])


def held_out(scores):
    return HeldOut(np.tile(np.array(scores, float)[:, None], len(POOLINGS)), collapsed=False)


def test_folds_are_scored_apart_and_ties_go_to_the_wider_gap_whatever_the_order():
    results = {
        (0.1, 1): held_out([3, 2.9, 0, 3, 2.9, 0, 99]),
        (1, 1): held_out([3, 0, 0, 13, 10, 10, 99]),
        (10, 1): held_out([1, 2, 0, 1, 0, 0, 99]),
    }
    for ordered in (results, dict(reversed(results.items()))):
        ranked = rank_candidates(ordered, LABELS, FOLDS, ("mean",))
        assert [(c.C, c.cv_ap) for c in ranked] == [(1, 1), (0.1, 1), (10, pytest.approx(0.75))]


def test_the_papers_pooling_is_the_maximum_for_the_two_mil_methods_only():
    methods = ("video_bow", "mi_svm_instance", "mi_svm_bag", "psvm", "multi_psvm")
    assert [allowed_poolings("paper", method)[0] for method in methods] == ["mean", "max", "max", "mean", "mean"]
