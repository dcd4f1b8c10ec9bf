import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from support.shots import rings

from vidence.learn.kernel import svm as kernel_svm
from vidence.learn.kernel.rbf import Points
from vidence.learn.kernel.rows import MAX_ROWS_HELD, KernelRows, RowCache, SharedDistances, rbf_rows
from vidence.learn.kernel.svm import solve


def workspace(size=2**25):
    return np.empty(size, np.uint8)


def rbf(X, gamma, memory=2**25, coarse=False, shift=0):
    distances = SharedDistances(Points(X), 0).among(np.arange(len(X)), workspace(memory))
    return rbf_rows(distances, gamma, workspace(memory), shift, coarse)


def precomputed(matrix):
    def fill(rows, out, slots):
        out[slots, : len(matrix)] = matrix[rows]

    return KernelRows(RowCache(len(matrix), np.float32, workspace(), fill), matrix.diagonal().astype(np.float32))


def dense(kernel, size):
    return kernel.rows.values[kernel.rows.hold(np.arange(size)), :size] * kernel.unit


@pytest.mark.parametrize(("shots", "dimensions"), [(1, 1), (17, 3), (203, 225)])
@pytest.mark.parametrize(("coarse", "error"), [(False, 3e-6), (True, 1e-5)])
def test_the_kernel_is_the_exponential_of_the_squared_distance(shots, dimensions, coarse, error):
    X = np.random.default_rng(0).standard_normal((shots, dimensions)).astype(np.float32)
    expected = np.exp(-cdist(X, X, "sqeuclidean") / dimensions)
    assert np.abs(dense(rbf(X, 1 / dimensions, coarse=coarse), shots) - expected).max() < error


def test_a_wide_kernel_less_one_keeps_its_digits():
    X = rings(100, 30)[0]
    expected = np.expm1(-1e-6 * cdist(X, X, "sqeuclidean"))
    np.testing.assert_allclose(dense(rbf(X, 1e-6, shift=1), 100), expected, rtol=3e-6, atol=1e-10)
    np.testing.assert_allclose(dense(rbf(X, 1e-6, shift=1, coarse=True), 100), expected, atol=1e-5)


def test_distances_have_the_same_bits_whether_shared_or_computed():
    points = Points(rings(300, 37)[0])
    members = np.flatnonzero(np.random.default_rng(0).random(300) < 0.7)
    matrices = []
    for shared in (0, 101, 300):
        cache = SharedDistances(points, shared).among(members, workspace())
        matrices.append(cache.values[cache.hold(np.arange(len(members))), : len(members)])
    assert np.array_equal(matrices[0], matrices[0].T)
    assert np.array_equal(matrices[0], matrices[1]) and np.array_equal(matrices[0], matrices[2])


def test_a_full_cache_gives_the_right_rows_and_keeps_the_recent_ones():
    filled = []

    def fill(rows, out, slots):
        filled.extend(rows)
        out[slots, 0] = rows

    cache, rng = RowCache(3000, np.float32, workspace(0), fill), np.random.default_rng(0)
    assert len(cache.values) == MAX_ROWS_HELD
    for count in rng.integers(1, MAX_ROWS_HELD, 30):
        rows = np.append(0, 1 + rng.choice(2999, count, replace=False))
        assert np.array_equal(cache.values[cache.hold(rows), 0], rows)
    assert filled.count(0) == 1


@pytest.mark.parametrize(("C", "gamma"), [(0.01, 0.1), (1, 0.01), (1, 0.125), (30, 1), (300, 0.05)])
def test_scores_of_training_and_held_out_shots_are_libsvms(C, gamma):
    X, Y = rings(1300)
    y, trained = Y[:, 0], np.arange(1300) < 1100
    expected = SVC(C=C, gamma=gamma, tol=1e-4).fit(X[trained], y[trained]).decision_function(X)
    assert np.abs(solve(rbf(X, gamma), y, C * trained).scores - expected).max() < 1e-2


def test_costs_per_instance_and_another_kernel_give_libsvms_scores():
    X, Y = rings(300)
    intersection = np.minimum(np.abs(X[:, None]), np.abs(X)).sum(axis=2)
    costs = np.random.default_rng(0).uniform(0.1, 5, 300)
    expected = SVC(kernel="precomputed").fit(intersection, Y[:, 0], costs).decision_function(intersection)
    assert np.abs(solve(precomputed(intersection), Y[:, 0], costs).scores - expected).max() < 1e-2


@given(st.integers(0, 1000), st.integers(2, 90), st.sampled_from([1e-3, 1.0, 1e3]), st.booleans())
def test_any_start_ends_feasible_and_without_a_duality_gap(seed, size, C, duplicates):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((size, 2)).astype(np.float32)
    X = X.round() if duplicates else X
    y = np.append([1, -1], rng.choice([1, -1], size - 2))
    costs = C * np.append([1, 1], rng.choice([0, 0.5, 1], size - 2))
    solution = solve(rbf(X, 0.5), y, costs, start=C * rng.standard_normal(size))
    beta, matrix = solution.coefficients, np.exp(-0.5 * cdist(X, X, "sqeuclidean"))
    assert ((y * beta >= 0) & (y * beta <= costs)).all() and abs(beta.sum()) < 1e-8 * C
    primal = beta @ matrix @ beta / 2 + costs @ np.maximum(0, 1 - y * (matrix @ beta + solution.intercept))
    assert primal - (y @ beta - beta @ matrix @ beta / 2) < 2e-3 * costs.sum()


def test_a_solution_serves_as_the_start_after_labels_flip():
    X, Y = rings(400)
    kernel, costs = rbf(X, 0.1), np.full(400, 3.0)
    flipped = np.where(np.arange(400) % 9, Y[:, 0], -Y[:, 0])
    warm = solve(kernel, flipped, costs, start=solve(kernel, Y[:, 0], costs))
    assert np.abs(warm.scores - SVC(C=3, gamma=0.1).fit(X, flipped).decision_function(X)).max() < 1e-2


def test_held_out_labels_reach_no_score_however_early_the_solver_stops():
    X, Y = rings(400)
    trained = np.arange(400) % 5 > 0
    first, second = (
        solve(rbf(X, 0.1), y, 2.0 * trained, relative_tolerance=0.5) for y in (Y[:, 0], np.where(trained, Y[:, 0], 1))
    )
    assert np.array_equal(first.scores, second.scores)


@pytest.mark.parametrize("label", [1, -1])
def test_one_class_gives_its_label_everywhere(label):
    assert (solve(rbf(rings(20)[0], 0.1), np.full(20, label), np.ones(20)).scores == label).all()


def test_the_memory_budget_changes_no_bit():
    X, Y = rings(2000)
    ample, scarce = (solve(rbf(X, 1.0, memory), Y[:, 0], np.ones(2000)) for memory in (2**25, 0))
    assert np.count_nonzero(ample.coefficients) > MAX_ROWS_HELD
    assert np.array_equal(ample.coefficients, scarce.coefficients)


def test_stopping_short_is_reported(monkeypatch):
    monkeypatch.setattr(kernel_svm, "MAX_ROUNDS", 1)
    X, Y = rings(200)
    with pytest.warns(RuntimeWarning, match="lower C"):
        solve(rbf(X, 0.1), Y[:, 0], np.ones(200))
