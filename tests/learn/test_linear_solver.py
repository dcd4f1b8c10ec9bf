import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC
from support.bags import event_bags, plain_instances

from vidence.learn.bags import Bags
from vidence.learn.linear.liblinear import LiblinearSolver
from vidence.learn.linear.solver import TOLERANCE, LinearSolver
from vidence.learn.mil.instances import window_instances


def primal(coef, intercept, vectors, labels, costs):
    losses = np.abs(labels) * np.maximum(0, 1 - labels * (vectors @ coef + intercept))
    return (coef @ coef + intercept**2) / 2 + costs @ losses


def solved(solver, vectors, labels, costs, start=None):
    solution = solver.solve(labels, costs, start)
    assert solution.converged
    np.testing.assert_allclose(solution.scores, vectors @ solution.coef + solution.intercept, atol=1e-4)
    return primal(solution.coef, solution.intercept, vectors, labels, costs)


def problem(granularities=(1, 3, "video"), **options):
    bags, y = event_bags(**options)
    instances = window_instances(Bags.from_list(bags), granularities)
    vectors = np.vstack([plain_instances(bag, granularities)[0] for bag in bags])
    return instances, vectors, instances.spread(y).astype(np.int8)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("C", [0.01, 1, 10])
def test_the_objective_equals_liblinears_with_weights(C, as_sparse):
    instances, vectors, labels = problem(as_sparse=as_sparse)
    costs = C * instances.weights
    svm = LinearSVC(loss="hinge", tol=1e-6, max_iter=10**7, random_state=0).fit(vectors, labels, sample_weight=costs)
    expected = primal(svm.coef_[0], svm.intercept_[0], vectors, labels, costs)
    assert solved(LinearSolver(instances, 1e-4), vectors, labels, costs) == pytest.approx(expected, rel=2e-4)
    assert solved(LinearSolver(instances), vectors, labels, costs) == pytest.approx(expected, rel=1.01 * TOLERANCE)
    assert solved(LiblinearSolver(instances, 1e-5, 10**7), vectors, labels, costs) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("name", "C"), [("heart_scale", 0.01), ("heart_scale", 0.1), ("dna.scale", 0.01)])
def test_the_objective_equals_the_official_liblinears_on_real_data(data, name, C):
    # It stops after 300 epochs, which reach its tolerance only for a small C.
    liblinear = pytest.importorskip("liblinear.liblinearutil")
    vectors, y = load_svmlight_file(str(data / "proportions" / name))
    labels, costs = np.where(y == 1, 1, -1).astype(np.int8), np.full(len(y), float(C))
    model = liblinear.train(labels.astype(float), vectors, f"-s 3 -B 1 -c {C} -e 0.00001 -q")
    coef, intercept = model.get_decfun(model.get_labels().index(1))
    theirs = primal(np.array(coef), intercept, vectors, labels, costs)
    ours = solved(LinearSolver(window_instances(Bags.from_list([vectors]), (1,)), 1e-4), vectors, labels, costs)
    assert ours == pytest.approx(theirs, rel=1e-3)


@pytest.mark.parametrize(("name", "C"), [("heart_scale", 10), ("dna.scale", 1), ("dna.scale", 100)])
def test_the_objective_equals_liblinears_on_real_data_with_a_large_c(data, name, C):
    vectors, y = load_svmlight_file(str(data / "proportions" / name))
    labels, costs = np.where(y == 1, 1, -1).astype(np.int8), np.full(len(y), float(C))
    instances = window_instances(Bags.from_list([vectors]), (1,))
    theirs = solved(LiblinearSolver(instances, 1e-6, 10**6), vectors, labels, costs)
    assert solved(LinearSolver(instances, 1e-4), vectors, labels, costs) == pytest.approx(theirs, rel=1e-3)


@settings(max_examples=25)
@given(seed=st.integers(0, 999), C=st.sampled_from([0.01, 1, 100]), changed=st.sampled_from([0.02, 0.5]))
def test_a_warm_start_reaches_the_same_minimum(seed, C, changed):
    instances, vectors, labels = problem(seed=seed, count=12)
    solver, costs, random = LinearSolver(instances, 1e-3), C * instances.weights, np.random.default_rng(seed)
    start = solver.solve(labels, costs, None)
    labels = np.where(random.random(len(labels)) < changed, random.integers(-1, 2, len(labels)), labels).astype(np.int8)
    warm = solved(solver, vectors, labels, costs, start)
    assert warm == pytest.approx(solved(solver, vectors, labels, costs), rel=1.1e-3)
    assert warm == solved(solver, vectors, labels, costs, start)


@pytest.mark.parametrize("C", [0.01, 100])
def test_a_collapse_of_many_instances_is_solved(C):
    instances, vectors, labels = problem((1, "video"), count=300, dimensions=100, longest=20)
    solver, costs, negative = LinearSolver(instances), C * instances.weights, np.full_like(labels, -1)
    expected = solved(LiblinearSolver(instances, 1e-7, 10**5), vectors, negative, costs)
    start = solver.solve(labels, costs / 100, None)
    assert solved(solver, vectors, negative, costs, start) == pytest.approx(expected, rel=1.1 * TOLERANCE)


def test_a_million_empty_dimensions_change_nothing():
    narrow, vectors, labels = problem((1,))
    frames = sparse.hstack([sparse.csr_array((len(vectors), 10**6)), vectors], "csr")
    wide, costs = window_instances(Bags.from_list([frames]), (1,)), np.ones(len(labels))
    expected = solved(LinearSolver(narrow, 1e-4), vectors, labels, costs)
    assert solved(LinearSolver(wide, 1e-4), frames, labels, costs) == pytest.approx(expected, rel=1.1e-4)


def test_a_weight_of_k_equals_k_copies():
    instances, vectors, labels = problem((3,))
    copies = instances.weights.astype(int)
    repeated = window_instances(Bags.from_list([vectors.repeat(copies, axis=0)]), (1,))
    weighted = LinearSolver(instances, 1e-6).solve(labels, instances.weights, None)
    copied = LinearSolver(repeated, 1e-6).solve(labels.repeat(copies), np.ones(len(repeated)), None)
    np.testing.assert_allclose(weighted.coef, copied.coef, atol=0.02)


def test_a_descent_that_cycles_is_cut_short(monkeypatch):
    """Few, nearly parallel rows make momentum and damping cycle, which once took millions of visits a round."""
    visits, descend = [], LinearSolver._descend
    monkeypatch.setattr(LinearSolver, "_descend", lambda *arguments: visits.append(descend(*arguments)) or visits[-1])
    for seed in range(4):
        rng, kinds = np.random.default_rng(seed), np.arange(80) % 10
        counts = rng.poisson(1 + 2 * (np.arange(2000) % 20 == kinds[:, None]))
        vectors = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
        instances = window_instances(Bags.from_list(list(vectors[:, None])), ("video",))
        solved(LinearSolver(instances), vectors, np.where(kinds == 0, 1, -1).astype(np.int8), np.ones(80))
    assert sum(visits) < 200_000
