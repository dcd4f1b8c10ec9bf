import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from vidence.errors import InputError
from vidence.learn.bank_detector import BankSettings
from vidence.learn.bank_training import train_detectors
from vidence.learn.concept.pairwise import PairwiseKernel
from vidence.learn.kernel.emd import emd_distances
from vidence.learn.kernel.pyramid import pyramid_distances, spatial_pyramids
from vidence.learn.kernel_scaling import Scaler
from vidence.metrics import average_precision

PYRAMID, EMD = PairwiseKernel(pyramid_distances, exponential=False), PairwiseKernel(emd_distances, exponential=True)
SETTINGS = BankSettings(C=[1, 8], folds=3, negatives=0.5)


def among(distances, X):
    return distances(X, np.arange(len(X)), X, np.arange(len(X)))


def layouts(shots, rng):
    """Every picture has a band of word 0: at the top where the concept holds, else at the bottom."""
    labels, words = np.where(rng.random(shots) < 0.3, 1, -1), rng.integers(0, 8, (shots, 1, 8, 8))
    words[labels > 0, :, :2], words[labels < 0, :, -2:] = 0, 0
    return words, labels[:, None]


def moments(shots, rng):
    """The concept shows in one frame of a shot, at any position."""
    labels, frames = np.where(rng.random(shots) < 0.3, 1, -1), rng.standard_normal((shots, 4, 6), np.float32)
    frames[labels > 0, rng.integers(0, 4, (labels > 0).sum())] += 2.5
    return frames, labels[:, None]


def out_of_fold_ap(detectors, Y):
    return average_precision(Y[:, 0], next(detectors)[1].out_of_fold)


def test_the_pyramid_kernel_is_lazebniks_sum_of_new_matches():
    words = np.random.default_rng(0).integers(0, [[[3]], [[7]]], (6, 2, 8, 12))

    def matches(a, b, side):
        cells = [
            [cell for band in np.split(picture, side) for cell in np.split(band, side, axis=1)] for picture in (a, b)
        ]
        return sum(min((x == w).sum(), (y == w).sum()) for x, y in zip(*cells, strict=True) for w in range(7))

    def kernel(a, b):
        coarse, middle, fine = (matches(a, b, side) for side in (1, 2, 4))
        return (fine + (middle - fine) / 2 + (coarse - middle) / 4) / a.size

    expected = [[(kernel(a[0], b[0]) + kernel(a[1], b[1])) / 2 for b in words] for a in words]
    assert 1 - among(pyramid_distances, spatial_pyramids(words, (3, 7))) == pytest.approx(np.array(expected), abs=1e-6)
    with pytest.raises(InputError, match="fewer than 16,384 words"):
        spatial_pyramids(np.zeros((1, 1, 128, 128), np.uint8), (2,))


@pytest.mark.parametrize("frames", [1, 3, 4])
def test_emd_is_the_minimum_of_the_transport_problem(frames):
    X = np.random.default_rng(frames).standard_normal((300, frames, 5), np.float32)
    found = among(emd_distances, X)
    sums = np.vstack([np.kron(np.eye(frames), np.ones(frames)), np.kron(np.ones(frames), np.eye(frames))])
    for a, b in [(0, 1), (7, 299), (280, 3), (270, 290)]:
        cheapest = linprog(cdist(X[a], X[b]).ravel(), A_eq=sums, b_eq=np.full(2 * frames, 1 / frames)).fun
        assert found[a, b] == pytest.approx(cheapest / np.sqrt(10), rel=1e-5)
    assert (found == found.T).all()


def test_pyramid_matching_beats_the_baseline_where_layout_decides():
    words, Y = layouts(200, np.random.default_rng(0))
    counts = np.array([np.bincount(picture.ravel(), minlength=8) for picture in words])
    assert out_of_fold_ap(train_detectors(Scaler.fit(counts)(counts), Y, SETTINGS), Y) < 0.5
    assert out_of_fold_ap(PYRAMID.train(spatial_pyramids(words, (8,)), Y, SETTINGS), Y) > 0.95


def test_emd_beats_the_keyframe_where_the_concept_shows_at_any_time():
    frames, Y = moments(200, np.random.default_rng(0))
    assert out_of_fold_ap(train_detectors(frames[:, 2], Y, SETTINGS), Y) < 0.7
    assert out_of_fold_ap(EMD.train(frames, Y, SETTINGS), Y) > 0.9


@pytest.mark.parametrize("kernel", [PYRAMID, EMD])
def test_scores_are_libsvms_and_depend_on_no_budget_thread_or_other_concept(kernel):
    rng = np.random.default_rng(1)
    X, Y = moments(330, rng) if kernel.exponential else layouts(330, rng)
    X = X if kernel.exponential else spatial_pyramids(X, (8,))
    train, test, Y = X[:300], X[300:], np.hstack([Y, np.roll(Y, 1)])[:300]
    (_, detector), *_ = kernel.train(train, Y[:, :1], BankSettings(C=[2], gamma=[1], folds=2, negatives=1))
    K = np.exp(-among(kernel.distances, X)) if kernel.exponential else 1 - among(kernel.distances, X)
    expected = SVC(C=2, kernel="precomputed").fit(K[:300, :300], Y[:, 0]).decision_function(K[300:, :300])
    assert kernel.score([detector], train, test)[:, 0] == pytest.approx(expected, abs=0.01)

    together = [detector for _, detector in kernel.train(train, Y, SETTINGS)]
    for memory in (0, 200_000):
        (_, alone), *_ = kernel.train(train, Y[:, 1:], SETTINGS, memory=memory, threads=2)
        assert (alone.out_of_fold == together[1].out_of_fold).all()
        assert (kernel.score([alone], train, test)[:, 0] == kernel.score(together, train, test)[:, 1]).all()
