import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from vidence.learn.calibration import calibrate


@pytest.mark.parametrize(("gap", "scale"), [(1, 1), (2, 1e-4), (30, 100)])
def test_the_sigmoid_is_logistic_regression_on_soft_targets_and_the_threshold_has_the_best_f1(gap, scale):
    positive = np.arange(120) < 20
    unit = np.random.default_rng(0).normal(size=120) + gap * positive
    scores = unit * scale - 1
    calibration = calibrate(positive, scores)

    targets = np.where(positive, 21 / 22, 1 / 102)
    oracle = LogisticRegression(C=1e12, tol=1e-12, max_iter=10_000)
    oracle.fit(np.tile(unit, 2)[:, None], np.repeat([1, 0], 120), sample_weight=np.concatenate([targets, 1 - targets]))
    np.testing.assert_allclose(calibration.probability(scores), oracle.predict_proba(unit[:, None])[:, 1], atol=1e-5)
    assert f1_score(positive, scores > calibration.threshold) == max(f1_score(positive, scores >= s) for s in scores)


@pytest.mark.parametrize("scores", [np.zeros(40), np.arange(40.0)], ids=["constant", "reversed"])
def test_a_useless_detector_gives_the_prior_and_keeps_its_ranking(scores):
    calibration = calibrate(np.arange(40) < 10, scores)
    assert calibration.slope > 0
    np.testing.assert_allclose(calibration.probability(scores), 0.25, atol=0.01)
