import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from support.shots import rings

from vidence.errors import InputError
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import Machine, score_detectors

VECTORS, SHOTS = rings(2000, 11)[0], rings(601, 11, seed=1)[0]


def random_machines():
    rng = np.random.default_rng(0)
    return [
        Machine(gamma, rng.choice(len(VECTORS), count, replace=False), rng.standard_normal(count), rng.normal())
        for gamma, count in [(0.3, 1500), (0.05, 70), (0.3, 0), (2.0, 2000), (0.01, 300)]
    ]


def test_scores_follow_the_formula():
    machines = random_machines()
    expected = [
        np.exp(-m.gamma * cdist(SHOTS, VECTORS[m.support], "sqeuclidean")) @ m.coefficients + m.intercept
        for m in machines
    ]
    np.testing.assert_allclose(score_detectors(machines, VECTORS, SHOTS).T, expected, atol=2e-5)


def test_a_score_depends_on_no_other_machine_shot_or_thread():
    machines = random_machines()
    together = score_detectors(machines, VECTORS, SHOTS, threads=2)
    for column, machine in enumerate(machines):
        assert np.array_equal(score_detectors([machine], VECTORS, SHOTS[530:5:-1])[:, 0], together[530:5:-1, column])


def test_a_libsvm_model_with_its_own_vectors_and_scaling_gives_libsvms_scores():
    X, Y = rings(1500)
    raw, scaler = X * 40 + 1000, Scaler(np.full(8, 1000.0), np.full(8, 40.0))
    svc = SVC(C=500, gamma=0.02).fit(X[:900], Y[:900, 0])
    machine = Machine(0.02, np.arange(len(svc.support_)), svc.dual_coef_[0], svc.intercept_[0])
    raw.flags.writeable = False
    scores = score_detectors([machine], svc.support_vectors_, raw[900:], scaler)
    assert np.abs(scores[:, 0] - svc.decision_function(X[900:])).max() < 1e-2


def test_nothing_to_score_gives_an_empty_result():
    assert score_detectors([], VECTORS, SHOTS).shape == (601, 0)
    assert score_detectors(random_machines(), VECTORS, SHOTS[:0]).shape == (0, 5)
    assert (score_detectors([Machine(1.0, np.empty(0, int), np.empty(0), -1.0)], VECTORS, SHOTS) == -1).all()


def test_a_shot_far_from_all_others_scores_the_intercept():
    machine = random_machines()[0]
    scores = score_detectors([machine], VECTORS, np.full((1, 11), 1e300), Scaler.fit(VECTORS))
    assert scores[0, 0] == pytest.approx(machine.intercept)


def test_detectors_of_other_vectors_are_refused():
    with pytest.raises(InputError, match="do not belong to these 100 support vectors"):
        score_detectors(random_machines(), VECTORS[:100], SHOTS)


def test_the_scaler_standardises_and_ignores_a_constant_column():
    X = np.column_stack([SHOTS[:, 0] * 1e-9 + 5e-9, np.full(601, 0.1)])
    scaler = Scaler.fit(X)
    np.testing.assert_allclose([scaler(X)[:, 0].mean(), scaler(X)[:, 0].std()], [0, 1], atol=1e-6)
    assert not scaler(X + 7)[:, 1].any()
