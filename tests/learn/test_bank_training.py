import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from support.shots import rings

from vidence.errors import InputError
from vidence.learn import bank_training
from vidence.learn.bank_detector import BankSettings, untrainable
from vidence.learn.bank_training import train_detectors
from vidence.learn.concept.samples import number_groups, sample_shots, shot_order
from vidence.learn.folds import shot_folds
from vidence.learn.kernel_scoring import score_detectors

SETTINGS = BankSettings(C=(1, 10), gamma=(0.03, 0.3), folds=3, negatives=0.4)


def assert_identical(first, second):
    for name, value in vars(first).items():
        assert np.array_equal(value, getattr(second, name)), name


@pytest.mark.parametrize(("positives", "negatives", "taken"), [(10, 100, 20), (30, 100, 30), (300, 100, 100)])
def test_the_three_cases_of_negative_sampling(positives, negatives, taken):
    labels = np.random.default_rng(0).permutation([1] * positives + [-1] * negatives + [0] * 50)
    assert sorted(labels[sample_shots(labels, 0.2)]) == [-1] * taken + [1] * positives


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(1, 200))
def test_folds_keep_groups_whole_and_spread_the_positives(seed, folds, group_count):
    rng = np.random.default_rng(seed)
    labels, groups = rng.choice([1, 0, -1], 120, p=[0.1, 0.2, 0.7]), number_groups(rng.integers(group_count, size=120))
    fold = shot_folds(labels, groups, folds)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert len(set(fold[labels > 0])) == min(folds, len(set(groups[labels > 0])))


def test_a_detector_depends_on_no_other_concept_order_budget_batch_or_thread(monkeypatch):
    X, Y = rings(3000, concepts=4, share=0.1)
    Y[np.random.default_rng(0).random(Y.shape) < 0.1] = 0
    groups = np.arange(3000) // 70
    together = dict(train_detectors(X, Y, SETTINGS, groups))
    monkeypatch.setattr(bank_training, "_CONCEPTS_AT_ONCE", 3)
    for column, detector in train_detectors(X, Y[:, ::-1], SETTINGS, groups, memory=2**20, threads=2):
        assert_identical(detector, together[3 - column])
    ((_, alone),) = train_detectors(np.asfortranarray(X), Y[:, [2]], SETTINGS, [f"video {-g}" for g in groups])
    assert_identical(alone, together[2])


def test_the_seed_changes_the_sample():
    X, Y = rings(300)
    first, second = (next(train_detectors(X, Y, BankSettings(C=1, gamma=0.1, seed=seed)))[1] for seed in (0, 1))
    assert set(first.support) != set(second.support)


def test_the_reference_engine_gives_the_same_table_and_scores():
    X, Y = rings(700, concepts=2)
    ours = dict(train_detectors(X, Y, SETTINGS))
    for column, reference in train_detectors(X, Y, BankSettings(**{**vars(SETTINGS), "engine": "reference"})):
        assert (ours[column].C, ours[column].gamma) == (reference.C, reference.gamma)
        np.testing.assert_allclose(ours[column].table, reference.table, atol=0.01)
        assert np.ptp(score_detectors([ours[column], reference], X, X), axis=1).max() < 1e-2


@pytest.mark.parametrize(("C", "gamma"), [(2**15, 2**-15), (1000, 1e-3), (1000, 0.05), (1, 0.02)])
def test_the_far_corners_of_a_grid_stay_accurate(C, gamma):
    X, Y = rings(600)
    y = np.where(X[:, 0] + Y[:, 0] > 0, 1, -1)
    X, y = X[np.argsort(y)], np.sort(y)  # sorted by class, partial sums grow largest
    # LIBSVM rounds its kernel to float32, which would cost it more than the tolerance. K - 1 spares it that.
    matrix = np.expm1(-gamma * cdist(X, X, "sqeuclidean"))
    expected = SVC(C=C, kernel="precomputed", tol=1e-5).fit(matrix, y).decision_function(matrix)
    ((_, detector),) = train_detectors(X, y[:, None], BankSettings(C=C, gamma=gamma, folds=2, negatives=1))
    assert np.abs(score_detectors([detector], X, X)[:, 0] - expected).max() < 1e-2


@pytest.mark.parametrize(("shots", "error"), [(600, 0.02), (2100, 0.15)])
def test_every_shot_is_scored_by_a_model_that_did_not_see_its_group(shots, error):
    X, Y = rings(shots)
    Y[::7] = 0
    groups, order = np.arange(shots) // 20, shot_order(shots, 0)
    ((_, detector),) = train_detectors(X, Y, BankSettings(C=5, gamma=0.3, folds=3, negatives=0.5), groups)
    X, y, scores = X[order], Y[order, 0], detector.out_of_fold[order]
    sample, folds = sample_shots(y, 0.5), shot_folds(y, number_groups(groups[order]), 3)
    for fold in range(3):
        trained = sample[folds[sample] != fold]
        expected = SVC(C=5, gamma=0.3).fit(X[trained], y[trained]).decision_function(X[folds == fold])
        assert np.abs(scores[folds == fold] - expected).max() < error * detector.deviation
    assert (detector.mean, detector.deviation) == pytest.approx((scores[y != 0].mean(), scores[y != 0].std()), abs=1e-6)


def test_labels_that_only_their_group_explains_cannot_be_predicted_out_of_fold():
    rng, groups = np.random.default_rng(0), np.arange(800) // 10
    X = rng.standard_normal((80, 8))[groups] + 0.05 * rng.standard_normal((800, 8))
    Y = np.where(groups % 4, -1, 1)[:, None]
    settings = BankSettings(C=10, gamma=0.5, negatives=1)
    grouped, leaking = (next(train_detectors(X, Y, settings, g))[1].table.max() for g in (groups, None))
    assert grouped < 0.55 and leaking > 0.99


def test_concepts_without_enough_labels_are_listed_and_passed_over():
    X, Y = rings(100, concepts=3)
    Y[:, 0], Y[:, 2] = np.where(np.arange(100) < 10, 1, -1), np.maximum(Y[:, 2], 0)
    assert untrainable(Y) == {0: "10 of the 11 positive shots that are needed", 2: "no negative shots"}
    assert [column for column, _ in train_detectors(X, Y, SETTINGS)] == [1]
    assert not list(train_detectors(X, Y[:, [0]], SETTINGS))


def test_all_bad_settings_are_named_at_once():
    with pytest.raises(InputError) as caught:
        BankSettings(C=[1, 0], gamma="scale", folds=1, negatives=20, engine="gpu")
    assert [problem.split()[0] for problem in caught.value.problems] == ["C", "gamma", "folds", "negatives", "engine"]


def test_the_plain_layer_does_not_import_scikit_learn():
    code = "import sys, vidence.learn.bank_training, vidence.learn.concept.fusion; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
