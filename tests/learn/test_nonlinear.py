"""Kernels, feature maps, annealing and shots: against scikit-learn, and on data that is built to need each."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import chi2_kernel, rbf_kernel
from sklearn.svm import SVC
from support.bags import event_bags, plain_instances

from vidence import MISVM, ProportionSVM
from vidence.errors import InputError
from vidence.learn.bags import Bags
from vidence.learn.feature_maps import FrameMap
from vidence.learn.linear.rows import dense_matrix
from vidence.learn.mil.instances import window_instances
from vidence.learn.scorer import Scorer, score_frames
from vidence.learn.trainer import Trainer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the baselines fail, and say so
PLAIN_KERNELS = {
    "rbf": lambda a, b: rbf_kernel(a, b, gamma=0.7),
    "chi2": lambda a, b: chi2_kernel(a, b, gamma=0.7),
    "intersection": lambda a, b: np.minimum(a[:, None], b).sum(axis=2),
}


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("kernel", PLAIN_KERNELS)
def test_with_fixed_labels_a_kernel_model_is_libsvms(kernel, as_sparse):
    bags, y = event_bags(as_sparse=as_sparse)
    granularities = (1, 3, "video")
    model = ProportionSVM(0.5, np.inf, granularities, kernel=kernel, gamma=0.7, tol=1e-5).fit(bags, y)
    vectors, weights = zip(*(plain_instances(bag, granularities) for bag in bags), strict=True)
    labels, vectors = np.repeat(y, list(map(len, weights))), np.concatenate(vectors)
    peer = SVC(C=0.5, kernel=PLAIN_KERNELS[kernel], tol=1e-6).fit(vectors, labels, np.concatenate(weights))
    new, _ = event_bags(seed=1)
    found = np.concatenate(pickle.loads(pickle.dumps(model)).instance_scores(new))
    np.testing.assert_allclose(found, peer.decision_function(np.concatenate(new, dtype=float)), atol=2e-3)
    assert not hasattr(model, "coef_")


def test_the_memory_budget_changes_no_bit_and_a_stored_model_scores_as_its_trainer():
    bags, y = event_bags(count=330, as_sparse=True)
    joined, held_out = Bags.from_list(bags), np.arange(0, len(y), 4)
    labels = y.copy()
    labels[held_out] = 0
    small = Trainer(joined, "multi_psvm", kernel="chi2", gamma=1, memory_mb=1)
    cache = small._gram.matrix.rows
    assert len(cache.values) < cache.size / 2
    fits = [fit for _, fit in small.fit_cells(labels, [(1, 10), (3, 10)])]
    large = Trainer(joined, "multi_psvm", kernel="chi2", gamma=1)
    ((_, alone),) = large.fit_cells(labels, [(3, 10)])
    scores = large.frame_scores([alone], held_out)
    assert np.array_equal(small.frame_scores(fits, held_out)[:, 1:], scores)
    restored = Scorer.restore(*large.scorer(alone).stored("a/"), "a/")
    np.testing.assert_allclose(score_frames([restored], joined, held_out), scores, atol=1e-4)


def mapped(name, frames):
    result = FrameMap(name).apply(Bags.from_list([frames]))
    return dense_matrix(window_instances(result, (1,)).rows, result.dimensions), result


def test_feature_maps_approximate_their_kernels_and_stay_sparse():
    frames = np.concatenate(event_bags()[0])
    ours, stored = mapped("chi2", sparse.csr_array(frames))
    theirs = AdditiveChi2Sampler().fit_transform(frames)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)
    assert len(stored.values) == 3 * np.count_nonzero(frames)
    ours, exact = mapped("intersection", frames)[0], PLAIN_KERNELS["intersection"](frames, frames)
    assert np.abs(ours @ ours.T - exact).mean() < 0.08 * exact.mean()


def middling_bags(seed):
    """The event is a balance of two words. Other frames lean to either, so no line separates them."""
    random = np.random.default_rng(seed)
    y = np.arange(40) % 2
    share = np.abs(random.integers(0, 2, (40, 8)) - random.uniform(0.02, 0.2, (40, 8)))
    share[y > 0, :5] = random.uniform(0.4, 0.6, (20, 5))
    return list(np.stack([share, 1 - share], axis=-1)), y


@pytest.mark.parametrize("linear", [ProportionSVM(10, 100, (1,)), MISVM("instance", 10), MISVM("bag", 10)])
@pytest.mark.parametrize(
    "option", [*({"kernel": name} for name in PLAIN_KERNELS), {"feature_map": "chi2"}, {"feature_map": "intersection"}]
)
def test_kernels_and_maps_find_what_no_line_can(linear, option):
    train, (bags, y) = middling_bags(0), middling_bags(1)
    baseline, ours = (
        average_precision_score(y, model.fit(*train).decision_function(bags))
        for model in (clone(linear), clone(linear).set_params(**option))
    )
    assert ours > 0.97
    assert baseline < 0.8


def test_a_kernel_mi_svm_ends_on_frames_and_not_on_the_means_that_start_it():
    random, y = np.random.default_rng(0), np.arange(260) % 2
    bags = random.normal(size=(260, 6, 10))
    bags[y > 0, 0] = 1.5 + random.normal(size=(130, 10)) / 2
    model = MISVM("bag", 10, kernel="rbf").fit(bags[:60], y[:60])
    support, frames = model.scorer_.expansion[1].values.reshape(-1, 10), bags.reshape(-1, 10).astype(np.float32)
    assert {tuple(vector) for vector in support} <= {tuple(frame) for frame in frames}
    assert model.score(bags[60:], y[60:]) > 0.9
    assert model.positive_share_ == pytest.approx(1 / 6)


def test_shots_beat_fixed_windows_where_frames_are_noisy_and_events_end_at_cuts():
    random = np.random.default_rng(0)
    y, first = np.arange(80) % 2, random.integers(1, 15, 80)
    event = (np.arange(24) >= first[:, None]) & (np.arange(24) < first[:, None] + 6) & (y[:, None] > 0)
    bags = random.normal(0, 0.5, (80, 24, 2))
    bags[..., 0] += np.where(event, 1, -3 * random.random((80, 1)))
    cuts = [[start, start + 6] for start in first]
    trainer = Trainer(Bags.from_list(bags), "multi_psvm", granularities=("shot",), cuts=np.array([5, 24, 30]))
    assert trainer.instances.weights[:5].tolist() == [5, 19, 6, 18, 24]

    def errors(granularity):
        model = ProportionSVM(1, 30, (granularity,)).fit(bags, y, cuts=cuts)
        return np.mean((np.array(model.instance_scores(bags)) > 0) != event)

    assert errors("shot") < 0.75 * errors(12)


def proportion_bags(seed):
    """Large bags with similar proportions say little, so the first labels are mostly wrong."""
    random = np.random.default_rng(seed)
    truth = np.arange(40) < random.integers(13, 20, (5, 1))
    return random.normal(size=(5, 40, 20)) + 1.2 * truth[..., None] * (np.arange(20) < 10), truth


def test_annealing_and_restarts_escape_local_minima():
    def measure(**options):
        accuracies, objectives = [], []
        for seed in range(3):
            bags, truth = proportion_bags(seed)
            model = ProportionSVM(1, 400, (1,), **options).fit(bags, proportions=truth.mean(axis=1))
            accuracies.append(np.mean((np.array(model.instance_scores(bags)) > 0) == truth))
            objectives.append(model.objective_)
        return np.mean(accuracies), np.mean(objectives)

    single, restarted, annealed = measure(n_init=1), measure(n_init=5), measure(n_init=5, anneal=True)
    assert annealed[1] < restarted[1] < single[1]
    assert annealed[0] > max(0.9, restarted[0] + 0.05, single[0] + 0.05)
    assert measure(n_init=5) == restarted != measure(n_init=5, random_state=1)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"kernel": "poly"}, {}, "kernel must be one of"),
        ({"kernel": "rbf", "gamma": 0}, {}, "gamma must"),
        ({"kernel": "chi2"}, {}, "negative values"),
        ({"feature_map": "intersection"}, {}, "negative values"),
        ({"feature_map": "rbf"}, {}, "feature_map must"),
        ({"kernel": "rbf", "feature_map": "chi2"}, {}, "neither"),
        ({"kernel": "rbf", "memory_mb": 0}, {}, "memory_mb"),
        ({"n_init": 0}, {}, "n_init"),
        ({"random_state": "x"}, {}, "random_state"),
        ({"granularities": ("shot",)}, {}, "needs `cuts`"),
        ({"granularities": ("shot",)}, {"cuts": [[], [2]]}, "bag 1 must be frame numbers from 0 to 1"),
    ],
)
def test_bad_options_are_named(options, arguments, message):
    with pytest.raises(InputError, match=message):
        ProportionSVM(**options).fit([np.eye(2), -np.eye(2)], proportions=[0.5, 0], **arguments)
