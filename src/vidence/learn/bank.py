"""A bank of concept detectors with scikit-learn's conventions."""

import warnings
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from vidence.console import counted
from vidence.errors import InputError
from vidence.learn.bank_detector import DEFAULT_C, MIN_POSITIVES, BankSettings, Detector, checked_labels, untrainable
from vidence.learn.bank_training import DEFAULT_MEMORY, train_detectors
from vidence.learn.columns import Columns, columns_of, in_order
from vidence.learn.concept.detector_bank import DetectorBank, DetectorSet, trained_set
from vidence.learn.concept.fusion import check_fusion
from vidence.learn.kernel_scaling import Scaler, checked_features
from vidence.metrics.ranking import average_precision

Features = Mapping[str, ArrayLike] | ArrayLike


class ConceptBank(BaseEstimator):
    """Columbia374's detectors: for each concept, an RBF SVM per feature, chosen by cross-validation, and their fusion.

    `vidence.concepts.model.ConceptModel.from_bank` makes of it a model that can be saved for `detect`.

    Parameters
    ----------
    C, gamma : the grid. gamma applies to standardised features; None means 1/4, 1 and 4 over their dimensions.
    folds : of the cross-validation.
    negatives : the share of a concept's negatives to train on, raised if need be to match its positives.
    fusion : "standardised", or "paper" for the plain mean of sigmoids. It can be changed after `fit`.
    min_positives : a concept with fewer gets no detector, and scores of NaN.
    engine : "vidence", or "reference" for LIBSVM on the same samples and folds.
    random_state : the seed of the negative samples and the folds.
    memory, n_jobs : bytes for distances and kernels, and threads (-1: all cores). Neither changes a result.

    Attributes
    ----------
    detectors_ : {feature: {column: Detector}}. `Detector.support` refers to `support_vectors_[feature]`.
    support_vectors_, scalers_ : per feature, the standardised shots that some detector needs, and the `Scaler`.
    columns_, concepts_ : the column names of each feature and of `Y`, or None where it was no data frame.
    labels_ : `Y` as 1, -1 and 0. With the detectors' out-of-fold scores, it calibrates a saved model.
    skipped_ : {column: why it has no detector}.
    """

    # Pickles of 0.1.0 lack these.
    columns_: Mapping[str, Columns] = MappingProxyType({})
    concepts_: Columns = None
    labels_: np.ndarray | None = None

    def __init__(
        self,
        C: Sequence[float] = DEFAULT_C,
        gamma: Sequence[float] | None = None,
        folds: int = 5,
        negatives: float = 0.2,
        fusion: str = "standardised",
        min_positives: int = MIN_POSITIVES,
        engine: str = "vidence",
        random_state: int = 0,
        memory: int = DEFAULT_MEMORY,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.folds = folds
        self.negatives = negatives
        self.fusion = fusion
        self.min_positives = min_positives
        self.engine = engine
        self.random_state = random_state
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Features, Y: ArrayLike, groups: ArrayLike | None = None) -> "ConceptBank":
        """Train on {feature: shots x dimensions}, or on one such matrix.

        In `Y`, shots x concepts, 1 is positive, -1 negative and 0 unlabelled; a matrix with no -1 at all is plain 0/1.
        Shots with the same entry in `groups`, such as those of one video, stay in one fold.
        """
        settings = BankSettings(
            self.C, self.gamma, self.folds, self.negatives, self.min_positives, self.random_state, self.engine
        )
        check_fusion(self.fusion)
        features, concepts = _checked(_by_name(X)), columns_of(Y)
        Y = _signed_labels(Y, features)
        skipped = untrainable(Y, self.min_positives)
        listed = [f"concept {column}: {reason}" for column, reason in skipped.items()]
        if len(skipped) == Y.shape[1]:
            raise InputError(["no concept can be trained", *listed])
        if skipped:
            warnings.warn(f"These concepts get no detector, and score NaN:\n{InputError(listed)}", stacklevel=2)

        sets = []
        for name, matrix in features.items():
            scaler = Scaler.fit(matrix)
            detectors = dict(train_detectors(scaler(matrix), Y, settings, groups, self.memory, self._threads()))
            sets.append(trained_set(name, scaler, matrix, detectors))
        if untested := [column for column, detector in detectors.items() if np.isnan(detector.table).all()]:
            warnings.warn(
                f"Concepts {untested} have all their positives or negatives in one group, so they cannot be "
                "cross-validated. They use the middle of the grid.",
                stacklevel=2,
            )
        self.scalers_ = {group.feature: group.scaler for group in sets}
        self.support_vectors_ = {group.feature: group.vectors for group in sets}
        self.detectors_ = {group.feature: group.detectors for group in sets}
        self.labels_, self.skipped_, self.n_concepts_ = Y.copy(), skipped, Y.shape[1]
        self.columns_, self.concepts_ = {name: columns_of(table) for name, table in _by_name(X).items()}, concepts
        return self

    def detector_sets(self) -> list[DetectorSet[Detector]]:
        check_is_fitted(self)
        return [DetectorSet(n, self.scalers_[n], self.support_vectors_[n], d) for n, d in self.detectors_.items()]

    def feature_scores(self, X: Features) -> dict[str, np.ndarray]:
        """Each feature's raw decision values, shots x concepts."""
        bank = self._bank()
        tables = {name: in_order(table, self.columns_.get(name), name) for name, table in _by_name(X).items()}
        features = _checked(tables, {name: len(scaler.mean) for name, scaler in self.scalers_.items()})
        return bank.feature_scores(features, self._threads())

    def decision_function(self, X: Features) -> np.ndarray:
        """Fused scores from 0 to 1, shots x concepts. They rank shots, and are not probabilities."""
        return self._bank().fuse(self.feature_scores(X))

    def score(self, X: Features, Y: ArrayLike) -> float:
        """Mean AP on the labelled shots, over the concepts that have a detector and a positive."""
        scores = self.decision_function(X)
        Y = _signed_labels(in_order(Y, self.concepts_, "labels"), _checked(_by_name(X)))
        if Y.shape != scores.shape:
            raise InputError(
                f"labels: {counted(Y.shape[1], 'concept')}, but the bank was trained on {self.n_concepts_}"
            )
        columns = [c for c in range(self.n_concepts_) if c not in self.skipped_ and (Y[:, c] > 0).any()]
        return float(np.mean([average_precision(Y[Y[:, c] != 0, c] > 0, scores[Y[:, c] != 0, c]) for c in columns]))

    def _bank(self) -> DetectorBank:
        return DetectorBank.of(self.detector_sets(), self.n_concepts_, self.fusion)

    def _threads(self) -> int:
        return effective_n_jobs(self.n_jobs)


def _by_name(X: Features) -> dict[str, ArrayLike]:
    """Sorted, so that the order of a sum never depends on the caller's."""
    return dict(sorted(X.items())) if isinstance(X, Mapping) else {"features": X}


def _checked(tables: Mapping[str, ArrayLike], dimensions: Mapping[str, int] | None = None) -> dict[str, np.ndarray]:
    if not tables:
        raise InputError("no features were given")
    if dimensions and tables.keys() != dimensions.keys():
        raise InputError(f"the bank was trained on the features {list(dimensions)}, but {list(tables)} were given")
    features, problems = {}, []
    for name, matrix in tables.items():
        try:
            features[name] = checked_features(matrix, name, dimensions[name] if dimensions else None)
        except InputError as error:
            problems += error.problems
    if len({len(matrix) for matrix in features.values()}) > 1:
        counts = ", ".join(f"{name} has {len(matrix)}" for name, matrix in features.items())
        problems.append(f"every feature needs a row for each shot, but {counts}")
    if problems:
        raise InputError(problems)
    return features


def _signed_labels(Y: ArrayLike, features: Mapping[str, np.ndarray]) -> np.ndarray:
    Y = checked_labels(Y, len(next(iter(features.values()))))
    return Y if (Y < 0).any() else 2 * Y - 1
