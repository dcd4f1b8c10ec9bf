import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import loadmat
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support.shots import rings

from vidence import ConceptBank
from vidence.errors import InputError

X, Y = rings(300, concepts=2)
FEATURES = {"gcm": X[:, :5] * 100 + 3, "edh": X[:, 3:] / 100}


def small_bank(**options):
    return ConceptBank(**{"C": [1, 10], "gamma": [0.1], "folds": 3, **options})


def libsvm_scores(train, labels, test, **options):
    return make_pipeline(StandardScaler(), SVC(**options)).fit(train, labels).decision_function(test)


def test_the_papers_fusion_is_the_mean_of_libsvms_rising_sigmoids():
    scores = small_bank(C=[2], negatives=1, fusion="paper").fit(FEATURES, Y).decision_function(FEATURES)
    for column in range(2):
        raw = [libsvm_scores(matrix, Y[:, column], matrix, C=2, gamma=0.1) for matrix in FEATURES.values()]
        np.testing.assert_allclose(scores[:, column], expit(raw).mean(axis=0), atol=1e-3)


def test_the_default_fusion_standardises_on_out_of_fold_scores():
    bank = small_bank().fit(FEATURES, Y)
    parts = []
    for name, raw in bank.feature_scores(FEATURES).items():
        unseen = np.column_stack([detector.out_of_fold for detector in bank.detectors_[name].values()])
        parts.append(expit((raw - unseen.mean(axis=0)) / unseen.std(axis=0)))
    np.testing.assert_allclose(bank.decision_function(FEATURES), np.mean(parts, axis=0), atol=1e-5)


def test_clones_pickles_label_codes_and_feature_order_give_the_same_scores():
    bank = small_bank().fit(FEATURES, Y)
    expected = bank.decision_function(FEATURES)
    same = [pickle.loads(pickle.dumps(bank)), clone(bank).set_params(n_jobs=2).fit(dict(reversed(FEATURES.items())), Y)]
    same += [clone(bank).fit(FEATURES, labels) for labels in (Y > 0, (Y > 0).astype(np.uint8), Y.tolist())]
    for other in same:
        assert np.array_equal(other.decision_function(FEATURES), expected)


def test_unlabelled_shots_are_not_trained_on():
    labels = np.where(np.arange(300)[:, None] < 200, Y, 0)
    assert len(small_bank(gamma=[50], negatives=1).fit(X, labels).support_vectors_["features"]) == 200


def test_grid_search_prefers_the_kernel_that_fits():
    search = GridSearchCV(small_bank(), {"gamma": [[1000], [0.1]]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"gamma": [0.1]}


def test_constant_columns_change_nothing():
    def scores(train, test):
        return small_bank().fit(train, Y).decision_function(test)

    widened = scores(np.column_stack([X, np.full(300, 0.3)]), np.column_stack([X, np.arange(300)]))
    np.testing.assert_allclose(widened, scores(X, X), atol=1e-3)
    assert np.ptp(scores(np.ones((300, 4)), X[:, :4]), axis=0).max() == 0


def test_a_rare_concept_is_listed_and_scores_nan():
    labels = np.column_stack([np.where(np.arange(300) < 10, 1, -1), Y])
    with pytest.warns(UserWarning, match="concept 0: 10 of the 11 positive"):
        bank = small_bank().fit(FEATURES, labels)
    scores = bank.decision_function(FEATURES)
    assert list(bank.skipped_) == [0] and np.isnan(scores[:, 0]).all()
    assert bank.score(FEATURES, labels) == small_bank().fit(FEATURES, Y).score(FEATURES, Y)


@pytest.mark.parametrize("engine", ["vidence", "reference"])
@pytest.mark.parametrize("groups", [np.zeros(300), np.where(Y[:, 0] > 0, -1, np.arange(300))])
def test_a_concept_within_one_group_is_trained_with_a_warning(groups, engine):
    with pytest.warns(UserWarning, match="cannot be cross-validated"):
        bank = small_bank(C=[1, 3, 9], engine=engine).fit(X, Y[:, :1], groups)
    assert bank.detectors_["features"][0].C == 3 and bank.score(X, Y[:, :1]) > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"gcm": np.where(np.arange(300)[:, None] == 7, np.nan, X)}, Y), "gcm: NaN or infinity in 1 .* row 7"),
        (({"gcm": X, "edh": X[1:]}, Y), "edh has 299, gcm has 300"),
        (({"gcm": X[:, 0]}, Y), "gcm: a matrix of shots x dimensions"),
        (({"gcm": sparse.csr_array(X)}, Y), "gcm: a dense matrix of numbers"),
        (({"gcm": np.full((300, 2), "red")}, Y), "gcm: a dense matrix of numbers"),
        (({}, Y), "no features"),
        ((X, Y.T), "a matrix of 300 shots x concepts"),
        ((X, Y * 2), "row 0, column 0 .* is -?2"),
        ((X, np.full((300, 1), np.nan)), "is nan"),
        ((X, np.zeros((300, 2))), "no concept can be trained\nconcept 0: 0 of the 11"),
        ((X, Y, [1, 2]), "one is needed for each of the 300 shots"),
        ((X, Y, ["a", None] * 150), "give every shot a group"),
    ],
)
def test_bad_training_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        small_bank().fit(*arguments)


def test_bad_scoring_input_is_named():
    with pytest.raises(NotFittedError):
        small_bank().decision_function(FEATURES)
    bank = small_bank().fit(FEATURES, Y)
    with pytest.raises(InputError, match=r"trained on the features \['edh', 'gcm'\], but \['gcm'\]"):
        bank.decision_function({"gcm": X})
    with pytest.raises(InputError, match=r"edh: 8 dimensions, but .* 5\ngcm: 8 dimensions"):
        bank.decision_function({"gcm": X, "edh": X})
    with pytest.raises(InputError, match="fusion must be standardised or paper"):
        bank.set_params(fusion="mean").decision_function(FEATURES)


@pytest.fixture(scope="module")
def ccv(data):
    content = loadmat(data / "ccv-views" / "CCV.mat")
    labels = content["Y"].reshape(-1, 1) == np.arange(1, 21)
    views = {f"view {number}": view for number, view in enumerate(content["X"].ravel())}
    return [({name: view[rows] for name, view in views.items()}, labels[rows]) for rows in np.s_[:3368, 3368:]]


def test_ccv_with_the_papers_fusion_matches_libsvm(ccv):
    train, test = ccv
    bank = ConceptBank(C=[1], gamma=[1 / 20], negatives=1, fusion="paper").fit(*train)
    assert bank.score(*test) == pytest.approx(0.436, abs=0.003)
    for name, scores in bank.feature_scores(test[0]).items():
        expected = libsvm_scores(train[0][name], train[1][:, 0], test[0][name], C=1, gamma=1 / 20)
        assert np.abs(scores[:, 0] - expected).max() < 1e-2


@pytest.mark.slow
def test_ccv_with_the_default_grid_and_fusion(ccv):
    train, test = ccv
    assert ConceptBank(negatives=1).fit(*train).score(*test) >= 0.42


@pytest.mark.slow
def test_mediamill_runs_and_matches_the_reference_engine(data):
    (train, labels), (test, truth) = (
        np.hsplit(np.loadtxt(data / f"mediamill/mediamill-{part}.arff", delimiter=",", comments=["@", "%"]), [120])
        for part in ("train", "test")
    )
    with pytest.warns(UserWarning, match="get no detector"):
        bank = ConceptBank().fit(train, labels)
    trained = list(bank.detectors_["features"])
    assert len(trained) == 50 and bank.score(test, truth) > 1.5 * truth[:, trained].mean()
    some = trained[::3]
    ours, reference = (
        ConceptBank(engine=engine).fit(train, labels[:, some]).score(test, truth[:, some])
        for engine in ("vidence", "reference")
    )
    assert ours == pytest.approx(reference, abs=0.005)


def test_data_frames_are_read_by_their_column_names():
    shots, labels = pd.DataFrame(X).add_prefix("x"), pd.DataFrame(Y, columns=["inner", "outer"])
    bank = small_bank().fit({"mine": shots}, labels)
    turned = {"mine": shots.iloc[:, ::-1]}
    assert np.array_equal(bank.decision_function(turned), bank.decision_function({"mine": X}))
    assert bank.score(turned, labels[["outer", "inner"]]) == bank.score({"mine": X}, Y)
    with pytest.raises(InputError, match="mine: lacks the columns 'x0'"):
        bank.decision_function({"mine": shots.rename(columns={"x0": "id"})})
