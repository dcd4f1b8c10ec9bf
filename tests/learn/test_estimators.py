import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import loadmat
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from support.bags import bags_that_need_inference, event_bags

from vidence import MISVM, ProportionSVM, VideoBoWSVM
from vidence.errors import InputError
from vidence.learn.estimators import CollapseWarning
from vidence.learn.linear import solver as linear_solver

each_estimator = pytest.mark.parametrize(
    "estimator", [ProportionSVM(), MISVM(), MISVM("bag", C=10), VideoBoWSVM(C=10)], ids=repr
)


@each_estimator
@pytest.mark.filterwarnings("ignore:the model puts all")
def test_scikit_learns_conventions(estimator):
    bags, y = event_bags(as_sparse=True)
    with pytest.raises(NotFittedError):
        clone(estimator).set_params(pooling="auto").predict(bags)
    search = GridSearchCV(estimator, {"C": [1, 10], "pooling": ["mean", "top_k"]}, scoring="average_precision", cv=3)
    model = search.fit(bags, y).best_estimator_
    assert search.best_score_ > 0.8
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(bags), model.decision_function(bags))
    for bag, scores in zip(bags, model.instance_scores(bags), strict=True):
        np.testing.assert_allclose(scores, bag @ model.coef_ + model.intercept_)


@each_estimator
@pytest.mark.parametrize("first", [0, 1])
def test_higher_means_the_event_for_any_labels_and_first_row(estimator, first):
    bags, y = (part[first:] for part in event_bags())
    expected = clone(estimator).fit(bags, y).decision_function(bags)
    assert average_precision_score(y, expected) > 0.9
    for labels in (y > 0, (y > 0).astype(int), y.astype(float), y.astype(object)):
        model = clone(estimator).fit(bags, list(labels))
        assert np.array_equal(model.decision_function(bags), expected)
        assert model.predict(bags).tolist() == np.where(expected > 0, labels.max(), labels.min()).tolist()


@each_estimator
def test_dense_sparse_and_mixed_bags_agree(estimator):
    bags, y = event_bags()
    forms = [sparse.coo_matrix, sparse.csc_array, np.asfortranarray, np.ndarray.tolist]
    mixed = [forms[number % 4](bag) for number, bag in enumerate(bags)]
    one, other = (clone(estimator).set_params(tol=1e-5).fit(given, y) for given in (bags, mixed))
    assert one.objective_ == pytest.approx(other.objective_, rel=1e-3)


@pytest.mark.filterwarnings("ignore:training collapsed", "ignore:the model puts all")
def test_inferring_labels_beats_the_video_mean_and_inherited_labels():
    test, test_y, test_frames = bags_that_need_inference(100, 200)

    def video_and_frame_ap(model, costs):
        search = GridSearchCV(model, {"C": costs, "pooling": ["mean", "top_k"]}, scoring="average_precision", cv=2)
        results = []
        for seed in (10, 11, 12):
            search.fit(*bags_that_need_inference(seed, 160)[:2])
            frames = np.concatenate(search.best_estimator_.instance_scores(test))
            results.append([search.score(test, test_y), average_precision_score(test_frames.ravel(), frames)])
        return np.mean(results, axis=0)

    video_mean = video_and_frame_ap(VideoBoWSVM(), [0.1, 1, 10])
    inherited = video_and_frame_ap(ProportionSVM(Cp=np.inf, granularities=(1,)), [0.005, 0.05])
    for granularities in ((1,), (1, "video")):
        inferred = video_and_frame_ap(ProportionSVM(Cp=0.01, granularities=granularities), [0.005, 0.05])
        video_gain, frame_gain = inferred - np.maximum(video_mean, inherited)
        assert video_gain > 0.05
        assert frame_gain > 0.2


def manuals_bags(count):
    random, y = np.random.default_rng(0), np.arange(count) % 3 == 0
    bags = random.normal(size=(count, 20, 16)) / 4
    bags[y, 5:15, 0] += 1
    return bags, y


@pytest.mark.parametrize("pooling", ["mean", "max", "top_k", "auto"])
@pytest.mark.parametrize(
    "estimator", [ProportionSVM(), MISVM(), MISVM("bag"), VideoBoWSVM(), MISVM(kernel="rbf")], ids=repr
)
def test_predict_is_right_with_every_pooling(estimator, pooling):
    bags, y = manuals_bags(240)
    model = clone(estimator).set_params(pooling=pooling).fit(bags[:40], y[:40])
    assert model.score(bags[40:], y[40:]) > 0.9
    assert np.array_equal(model.predict(bags), model.decision_function(bags) > 0)


def test_only_a_pooling_that_the_method_does_not_train_for_moves_the_bags_scores():
    bags, y = manuals_bags(40)
    mean, highest = (ProportionSVM(pooling=pooling).fit(bags, y) for pooling in ("mean", "max"))
    frames = np.array(mean.instance_scores(bags))
    assert np.array_equal(highest.instance_scores(bags), frames)
    np.testing.assert_allclose(mean.decision_function(bags), frames.mean(axis=1))
    np.testing.assert_allclose(highest.decision_function(bags), frames.max(axis=1) - highest.threshold_)
    assert np.array_equal(mean.set_params(pooling="max").decision_function(bags), frames.max(axis=1))
    with pytest.raises(InputError, match="fit again"):
        mean.predict(bags)


def test_too_few_bags_for_folds_and_known_proportions_get_a_threshold_too():
    bags, y = manuals_bags(240)
    few = VideoBoWSVM(C=10, pooling="max").fit(bags[:6], y[:6])
    known = ProportionSVM(granularities=(1,), pooling="max").fit(bags[:40], proportions=y[:40] / 2)
    assert min(model.score(bags[40:], y[40:]) for model in (few, known)) > 0.85


@pytest.mark.parametrize("estimator", [ProportionSVM(), MISVM(), MISVM("bag"), VideoBoWSVM()], ids=repr)
@pytest.mark.parametrize("constant", [0, 0.3])
def test_long_frames_take_no_more_work_than_a_high_cost(estimator, constant, monkeypatch):
    visits, descend = [], linear_solver.LinearSolver._descend
    monkeypatch.setattr(linear_solver.LinearSolver, "_descend", lambda *a: visits.append(descend(*a)) or visits[-1])
    bags, y = manuals_bags(240)
    bags = np.pad(bags, [(0, 0), (0, 0), (0, 1)], constant_values=constant)  # such a column has no scale to keep
    with pytest.warns(UserWarning, match="as if divided by"):
        model = clone(estimator).fit(1e4 * bags[:40], y[:40])
    assert sum(visits) < 10**6
    assert average_precision_score(y[40:], model.decision_function(1e4 * bags[40:])) > 0.9


@pytest.mark.parametrize(
    ("offset", "scales"), [(100, 1), (0, [1] * 15 + [1e4]), (0, [1] * 15 + [500])], ids=["offset", "1e4", "500"]
)
@pytest.mark.parametrize("estimator", [ProportionSVM(), VideoBoWSVM()], ids=repr)
def test_an_offset_or_one_large_column_does_not_drown_the_others(estimator, offset, scales):
    bags, y = manuals_bags(240)
    bags = bags * scales + offset
    assert clone(estimator).fit(bags[:40], y[:40]).score(bags[40:], y[40:]) > 0.95


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_k_matters_to_top_k_alone(pooling):
    bags, y = manuals_bags(40)
    model = ProportionSVM(pooling=pooling).fit(bags, y)
    scores = model.decision_function(bags)
    assert np.array_equal(model.set_params(k=5).decision_function(bags), scores)
    assert np.array_equal(model.predict(bags), scores > 0)


@each_estimator
def test_data_frames_are_read_by_their_column_names(estimator):
    bags, y = event_bags()
    tables = [pd.DataFrame(bag).add_prefix("x") for bag in bags]
    turned = [table.iloc[:, ::-1] for table in tables]
    expected = clone(estimator).fit(bags, y).decision_function(bags)
    model = clone(estimator).fit(tables[:5] + turned[5:], y)
    for given in (turned, bags, [pd.DataFrame(bag) for bag in bags]):
        assert np.array_equal(model.decision_function(given), expected)
    with pytest.raises(InputError, match="bag 0: lacks the columns 'x3'\nbag 0: has the unexpected columns 'y'"):
        model.predict([tables[0].rename(columns={"x3": "y"})])


def test_auto_pooling_finds_a_short_event():
    random = np.random.default_rng(0)
    y = np.arange(60) % 2
    bags = random.normal(size=(60, 60, 3))
    bags[:, 0, 0] += 6 * y
    model = MISVM("bag", pooling="auto", k=20).fit(bags, y)
    assert model.pooling_ == "max"
    assert model.decision_function(bags).tolist() == [scores.max() for scores in model.instance_scores(bags)]


def test_of_poolings_that_tie_auto_takes_the_mean_and_then_the_maximum():
    y, bags = np.arange(12) % 2, np.zeros((12, 8, 1))
    bags[y > 0, :3] = 5
    assert MISVM("bag", pooling="auto").fit(bags, y).pooling_ == "mean"
    bags = np.concatenate([bags, np.zeros_like(bags)], axis=2)
    bags[y > 0, 3:, 0], bags[y > 0, :3, 1], bags[y > 0, 3:, 1] = -3, 20, -12  # every bag's mean frame is 0
    assert MISVM("instance", pooling="auto").fit(bags, y).pooling_ == "max"


def test_collapse_an_all_negative_model_and_a_solver_that_gives_up_are_named(monkeypatch):
    bags, y = event_bags()
    with pytest.warns(CollapseWarning, match="Raise Cp"):
        assert ProportionSVM(C=0.01, Cp=0.001).fit(bags, y).collapsed_
    with pytest.warns(UserWarning, match="in one class.*Raise C"):
        assert (MISVM(C=0.001).fit(bags, y).predict(bags) == -1).all()
    monkeypatch.setattr(linear_solver, "_MAX_ROUNDS", 2)
    with pytest.warns(ConvergenceWarning, match="unit length"):
        VideoBoWSVM(C=100, tol=1e-12).fit(bags, y)


def test_known_proportions_recover_the_labels():
    random = np.random.default_rng(0)
    truth = np.arange(20) < random.integers(2, 10, (8, 1))  # no bag is mostly positive
    bags = random.normal(size=(8, 20, 5)) / 2 + 3 * truth[..., None] * np.eye(5)[0]
    for Cp in (100, np.inf):
        model = ProportionSVM(Cp=Cp, granularities=(1,)).fit(bags, proportions=truth.mean(axis=1))
        assert np.array_equal(np.array(model.instance_scores(bags)) > 0, truth)


def test_the_toy_problem_of_yu_et_al_is_solved(data):
    toy = loadmat(data / "proportions/toy.mat", simplify_cells=True)
    split = toy["split"]
    bags = [toy["data"][split["train_bag_idx"] == bag] for bag in (1, 2)]
    model = ProportionSVM(C=1, Cp=10, granularities=(1,)).fit(bags, proportions=split["train_bag_prop"])
    assert np.array_equal(np.sign(model.instance_scores([toy["data"]])[0]), split["train_label"])


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["instance", "bag"])
def test_multiple_instance_accuracy_on_elephant(data, variant):
    elephant = loadmat(data / "mil/elephant_100x100_matlab.mat")
    features, ids = elephant["features"].toarray(), elephant["bag_ids"].ravel()
    labels = sparse.csr_array(elephant["labels"]).toarray().ravel()
    bags = [features[ids == bag] / features.shape[1] ** 0.5 for bag in np.unique(ids)]
    y = [labels[ids == bag].max() for bag in np.unique(ids)]
    search = GridSearchCV(MISVM(variant), {"C": [1, 10]}, cv=3)
    assert cross_val_score(search, bags, y, cv=StratifiedKFold(5, shuffle=True, random_state=0)).mean() > 0.75


TWO = [np.eye(2), -np.eye(2)]


@pytest.mark.parametrize(
    ("estimator", "bags", "targets", "message"),
    [
        (ProportionSVM(), TWO, {"y": [1, 1]}, "only one class"),
        (ProportionSVM(), TWO, {"y": [1]}, "each of the 2 bags"),
        (ProportionSVM(), TWO, {"y": [1, np.nan]}, "no label for bag 1"),
        (ProportionSVM(), TWO, {"y": ["dog", "none"]}, "which class is the event"),
        (ProportionSVM(), TWO * 2, {"y": [1, 0, -1, 0]}, "3 classes"),
        (ProportionSVM(), TWO, {}, "either y"),
        (ProportionSVM(), TWO, {"y": [0, 1], "proportions": [0, 1]}, "either y"),
        (ProportionSVM(), TWO, {"proportions": [40, 0.5]}, "bag 0 has the proportion 40"),
        (ProportionSVM(), TWO, {"proportions": [0, 0]}, "only one class"),
        (ProportionSVM(Cp=None), TWO, {"y": [0, 1]}, "Cp must"),
        (ProportionSVM(C=0, Cp=-1), TWO, {"y": [0, 1]}, "C must.*\nCp must"),
        (ProportionSVM(granularities=(0,)), TWO, {"y": [0, 1]}, "granularities"),
        (ProportionSVM(granularities="video"), TWO, {"y": [0, 1]}, "granularities"),
        (MISVM("mi"), TWO, {"y": [0, 1]}, "variant"),
        (MISVM(pooling="sum"), TWO, {"y": [0, 1]}, "pooling"),
        (MISVM(pooling="auto"), TWO, {"y": [0, 1]}, "3 bags of each class"),
        (MISVM(k=0), TWO, {"y": [0, 1]}, "k must"),
        (MISVM(engine="c"), TWO, {"y": [0, 1]}, "engine"),
        (MISVM(), [], {"y": []}, "no bags"),
        (MISVM(), np.eye(2), {"y": [0, 1]}, "not one matrix"),
        (MISVM(), [np.eye(2), np.eye(3), np.ones((0, 2))], {"y": [0, 1, 1]}, "bag 1 has 3 dim.*\nbag 2 has shape"),
        (MISVM(), [np.eye(2), np.full((1, 2), np.nan)], {"y": [0, 1]}, "bag 1 holds NaN"),
        (MISVM(), [np.eye(2), np.full((1, 2), 1e30)], {"y": [0, 1]}, "too large"),
    ],
)
def test_bad_input_is_named_and_leaves_no_model(estimator, bags, targets, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(bags, **targets)
    assert not hasattr(estimator, "coef_")


def test_other_dimensions_are_refused_when_scoring():
    with pytest.raises(InputError, match="frames have 3 dimensions, but the model has 2"):
        MISVM().fit(TWO, [1, 0]).predict([np.eye(3)])
