"""Rare positives, on synthetic bags. At most of these costs the SVM's exact minimum scores all instances alike."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score

from vidence import MISVM, ProportionSVM, VideoBoWSVM
from vidence.config.events import PAPER_GRID
from vidence.learn.bags import Bags
from vidence.learn.kernel import svm as kernel_svm
from vidence.learn.methods.registry import METHODS, method_named
from vidence.learn.trainer import Trainer


@cache
def rare_bags(seed, every, count=3000, kind="centred"):
    """Two of a positive bag's four frames hold the event."""
    y = np.where(np.arange(count) % every == 0, 1, -1)
    bags = np.random.default_rng(seed).normal(0 if kind == "centred" else 1.5, 1, (count, 4, 16))
    bags[y > 0, :2, 0] += 4
    bags /= np.linalg.norm(bags, axis=2, keepdims=True)
    return bags**2 if kind == "histograms" else bags, y


@pytest.mark.parametrize(
    "kind", ["centred", *(pytest.param(k, marks=pytest.mark.slow) for k in ("offset", "histograms"))]
)
@pytest.mark.parametrize("every", [500, 100, 25])
@pytest.mark.parametrize("method", METHODS)
def test_the_fast_engine_ranks_as_well_as_the_reference_at_every_cost(method, every, kind):
    test, test_y = rare_bags(9, 100, 10_000, kind)
    cells = [(C, 100 * C if method_named(method).has_Cp else None) for C in PAPER_GRID]

    def precisions(engine, seed):
        bags, y = rare_bags(seed, every, kind=kind)
        fits = [fit for _, fit in Trainer(Bags.from_list(bags), method, engine=engine).fit_cells(y, cells)]
        assert engine == "reference" or all(fit.converged for fit in fits)
        pool = np.max if method.startswith("mi_svm") else np.mean
        return [average_precision_score(test_y, pool(test @ fit.coef, axis=1)) for fit in fits]

    fast, reference = (np.mean([precisions(e, seed) for seed in range(3)], axis=0) for e in ("fast", "reference"))
    # Of six positive bags, rounding decides which frames become witnesses. That moves one fit's AP by about 0.15.
    slack = 0.25 if every == 500 and method.startswith("mi_svm") else 0.1
    np.testing.assert_array_less(reference - slack, fast)
    assert fast.mean() > reference.mean() - slack / 2
    assert kind == "offset" or fast.min() > 0.2  # chance is 0.01. With an offset, a small C goes into the mean frame


@pytest.mark.filterwarnings("ignore:the model puts all")
@pytest.mark.parametrize("options", [{}, {"tol": 1e-6}, {"engine": "reference", "tol": 1e-6}], ids=str)
def test_a_flat_minimum_is_tilted_into_a_ranking_at_almost_no_cost(options):
    (bags, y), (test, test_y) = rare_bags(0, 100), rare_bags(9, 100, 10_000)
    model = VideoBoWSVM(C=0.01, **options).fit(bags, y)
    constant = 1 / 2 + 2 * 0.01 * np.sum(y > 0)
    assert constant < model.objective_ < 1.01 * constant
    assert average_precision_score(test_y, model.decision_function(test)) > 0.5


@pytest.mark.filterwarnings("ignore:the model puts all")
@pytest.mark.parametrize("estimator", [ProportionSVM(0.01, 1, (1,)), MISVM("bag", 0.01)], ids=repr)
def test_a_wide_kernel_ranks_three_positives_in_1500(estimator):
    test, test_y = rare_bags(9, 100)
    model = clone(estimator).set_params(kernel="rbf", gamma=0.01).fit(*rare_bags(0, 500, 1500))
    assert average_precision_score(test_y, model.decision_function(test)) > 0.2


@pytest.mark.filterwarnings("ignore:the model puts all", "ignore:training collapsed")
@pytest.mark.parametrize(
    ("estimator", "every"),
    [(MISVM("bag", pooling="top_k"), 500), (ProportionSVM(100, 100, pooling="max"), 100)],
    ids=repr,
)
def test_a_threshold_suits_the_model_where_those_of_its_folds_have_another_scale(estimator, every):
    assert clone(estimator).fit(*rare_bags(0, every)).score(*rare_bags(9, 100)) > 0.98


@pytest.mark.filterwarnings("ignore:The kernel SVM stopped", "ignore:the model puts all")
def test_a_kernel_fit_that_stops_short_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(kernel_svm, "MAX_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning):
        ProportionSVM(kernel="rbf").fit(*rare_bags(0, 3, 100))
