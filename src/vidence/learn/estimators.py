"""The event learners as scikit-learn estimators. A sample is a bag: a (frames x dimensions) array, dense or sparse."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score
from sklearn.utils.validation import check_is_fitted

from vidence.console import counted
from vidence.errors import InputError
from vidence.learn.bags import Bags, starts_of
from vidence.learn.columns import Columns
from vidence.learn.folds import scikit_learn_folds
from vidence.learn.mil.instances import VIDEO, Granularity
from vidence.learn.mil.pooling import POOLINGS, best_threshold, check_pooling, pool
from vidence.learn.scorer import score_frames
from vidence.learn.trainer import MEMORY_MB, Cell, Fit, Trainer

BagsLike = Bags | Iterable[Any]
_POOLING_FOLDS = 3


class CollapseWarning(UserWarning):
    """All instances ended with the same label, so the model separates nothing."""


class _BagClassifier(ClassifierMixin, BaseEstimator):
    """The greater of the two classes is the event, and a higher score always means the event."""

    C: float
    pooling: str
    k: int
    engine: str
    tol: float | None
    kernel: str = "linear"
    gamma: float | None = None
    feature_map: str | None = None
    memory_mb: float = MEMORY_MB
    _trained_pooling = "mean"
    # Pickles of 0.1.0 lack these three.
    columns_: Columns = None
    threshold_ = 0.0
    _threshold_pooling: tuple[str, int] | None = None

    @property
    def coef_(self) -> np.ndarray:
        if self.scorer_.expansion:
            raise AttributeError("a kernel model has no coef_. See scorer_ for its support vectors and their weights.")
        return self.scorer_.coef

    def decision_function(self, bags: BagsLike) -> np.ndarray:
        """A score per bag: its pooled frame scores, less `threshold_`."""
        scores, starts = self._frame_scores(bags)
        pooling = self._current_pooling()
        return pool(scores, starts, *pooling) - (self.threshold_ if pooling == self._threshold_pooling else 0.0)

    def instance_scores(self, bags: BagsLike) -> list[np.ndarray]:
        """An array of frame scores per bag."""
        scores, starts = self._frame_scores(bags)
        return np.split(scores, starts[1:-1])

    def predict(self, bags: BagsLike) -> np.ndarray:
        """A label per bag, from `classes_`."""
        positive, pooling = self.decision_function(bags) > 0, self._current_pooling()
        if pooling[0] != self._trained_pooling and pooling != self._threshold_pooling:
            raise InputError("`fit` learned no threshold for this `pooling` and `k`: fit again")
        return self.classes_[positive.astype(int)]

    def _current_pooling(self) -> tuple[str, int]:
        pooling = self.pooling_ if self.pooling == "auto" else self.pooling
        return pooling, self.k if pooling == "top_k" else 1

    def _frame_scores(self, bags: BagsLike) -> tuple[np.ndarray, np.ndarray]:
        """With where each bag's start."""
        check_is_fitted(self)
        bags = _as_bags(bags, self.columns_)
        return score_frames([self.scorer_], bags)[:, 0], bags.bag_starts

    def _trainer(self, bags: Bags, method: str, **options: Any) -> Trainer:
        check_pooling(self.pooling, self.k, (*POOLINGS, "auto"))
        options |= {name: getattr(self, name) for name in ("kernel", "gamma", "feature_map", "memory_mb")}
        return Trainer(bags, method, engine=self.engine, tolerance=self.tol, **options)

    def _fit_labels(self, bags: BagsLike, y: Any, method: str, Cp: float | None = None, **options: Any) -> Self:
        bags = _as_bags(bags)
        classes, labels = _two_classes(y, len(bags))
        trainer, cell = self._trainer(bags, method, **options), (self.C, Cp)
        can_hold_out = min((labels > 0).sum(), (labels < 0).sum()) >= _POOLING_FOLDS
        if self.pooling == "auto" and not can_hold_out:
            raise InputError(f"pooling='auto' needs {_POOLING_FOLDS} bags of each class to cross-validate")
        ((_, fit),) = trainer.fit_cells(labels, [cell])
        pooling, scores = self.pooling, None
        if pooling != self._trained_pooling and can_hold_out:
            pooling, scores = self._cross_validate(trainer, labels, cell)
        self._keep(trainer, fit, bags, classes, pooling)
        return self._set_threshold(bags, labels > 0, scores)

    def _cross_validate(self, trainer: Trainer, labels: np.ndarray, cell: Cell) -> tuple[str, np.ndarray]:
        """The pooling with the best AP, of those allowed, and the out-of-fold scores that it gives the bags."""
        # The losses are sums over bags, so higher costs give the folds' scores the scale of the whole fit's.
        more, (C, Cp) = _POOLING_FOLDS / (_POOLING_FOLDS - 1), cell
        poolings = POOLINGS if self.pooling == "auto" else (self.pooling,)
        pooled, precision = {pooling: np.empty(len(labels)) for pooling in poolings}, dict.fromkeys(poolings, 0.0)
        for held_out in scikit_learn_folds(labels, _POOLING_FOLDS):
            training = labels.copy()
            training[held_out] = 0
            ((_, fit),) = trainer.fit_cells(training, [(C * more, Cp and Cp * more)])
            scores, starts = trainer.frame_scores([fit], held_out)[:, 0], starts_of(trainer.bags.lengths[held_out])
            for pooling, bag_scores in pooled.items():
                bag_scores[held_out] = pool(scores, starts, pooling, self.k)
                precision[pooling] += average_precision_score(labels[held_out], bag_scores[held_out])
        best = max(poolings, key=lambda pooling: (precision[pooling], pooling != "top_k"))  # a tie needs no `k`
        return best, pooled[best]

    def _set_threshold(self, bags: Bags, positive: np.ndarray, held_out_scores: np.ndarray | None) -> Self:
        """Training puts the boundary at 0 for one pooling only. A bag's best frame lies far above its mean."""
        self.threshold_, self._threshold_pooling = 0.0, self._current_pooling()
        if self.pooling_ != self._trained_pooling and not positive.all():
            scores = pool(*self._frame_scores(bags), self.pooling_, self.k)
            if held_out_scores is not None:
                # The model's own scores count too: with rare positives, the folds' models may lie on another scale.
                positive, scores = np.tile(positive, 2), np.append(scores, held_out_scores)
            self.threshold_ = best_threshold(positive, scores)
        return self

    def _keep(self, trainer: Trainer, fit: Fit, bags: Bags, classes: np.ndarray, pooling: str) -> None:
        if fit.divisor != 1:
            message = f"the frames are too long for this C, so they were trained on as if divided by {fit.divisor:.3g}."
            warnings.warn(f"{message} Scale them to about unit length, or lower C.", UserWarning, stacklevel=2)
        if fit.collapsed:
            message = "training collapsed: all instances ended with the same label. Raise Cp."
            warnings.warn(message, CollapseWarning, stacklevel=2)
        elif fit.one_sided:
            message = "the model puts all training instances in one class, though its scores may rank well. Raise C."
            warnings.warn(message, UserWarning, stacklevel=2)
        if not fit.converged:
            message = "the solver stopped short of its tolerance. Scale the frames to about unit length, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.scorer_, self.intercept_ = trainer.scorer(fit), fit.intercept
        self.classes_, self.pooling_, self.n_features_in_ = classes, pooling, self.scorer_.dimensions
        self.objective_, self.objective_history_, self.n_iter_ = fit.objective, np.array(fit.objectives), fit.iterations
        self.collapsed_, self.positive_share_ = fit.collapsed, fit.positive_share
        self.columns_ = bags.columns


class ProportionSVM(_BagClassifier):
    """The multi-granular ∝SVM of Lai et al. (2014). `granularities=(1,)` gives the single-granular one.

    `C` weighs the instances' hinge loss, and `Cp` each bag's distance from its target proportion of positives.
    `pooling` is "mean", "max", "top_k" (the mean of the `k` highest frames) or "auto" (cross-validated).
    Unless it is the one that the method trains for, `fit` also learns the `threshold_` that `predict` needs.
    `tol` is the solver's relative duality gap, or LIBLINEAR's tolerance with `engine="reference"`.
    `kernel` is "linear", "rbf", "chi2" or "intersection", and `memory_mb` bounds the cache of its rows. Without
    `gamma`, it is 1 / the mean distance. `feature_map` ("chi2" or "intersection") approximates an additive kernel.
    Known proportions are fitted from `n_init` starts, seeded by `random_state`; `anneal` raises C by steps in each.
    """

    def __init__(
        self,
        C: float = 1.0,
        Cp: float = 10.0,
        granularities: Sequence[Granularity] = (1, VIDEO),
        *,
        pooling: str = "mean",
        k: int = 3,
        engine: str = "fast",
        tol: float | None = None,
        kernel: str = "linear",
        gamma: float | None = None,
        feature_map: str | None = None,
        memory_mb: float = MEMORY_MB,
        anneal: bool = False,
        n_init: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.C, self.Cp, self.granularities = C, Cp, granularities
        self.anneal, self.n_init, self.random_state = anneal, n_init, random_state
        self.kernel, self.gamma, self.feature_map, self.memory_mb = kernel, gamma, feature_map, memory_mb
        self.pooling, self.k, self.engine, self.tol = pooling, k, engine, tol

    def fit(self, bags: BagsLike, y: Any = None, *, proportions: Any = None, cuts: Any = None) -> Self:
        """Learn from a label per bag, or from each bag's known proportion of positive instances.

        For the granularity "shot", `cuts` lists for each bag the numbers of the frames that start a new shot.
        """
        if (y is None) == (proportions is None):
            raise InputError("give either y, a label per bag, or proportions")
        bags = _as_bags(bags)
        instances = {"granularities": self.granularities, "cuts": None if cuts is None else _checked_cuts(cuts, bags)}
        if proportions is None:
            return self._fit_labels(bags, y, "multi_psvm", self.Cp, **instances)
        if self.pooling == "auto":
            raise InputError("pooling='auto' needs a label per bag to cross-validate, not proportions")
        if not isinstance(self.n_init, Integral) or self.n_init < 1:
            raise InputError(f"n_init must be a whole number, at least 1, not {self.n_init!r}")
        proportions, random = _checked_proportions(proportions, len(bags)), _generator(self.random_state)
        trainer = self._trainer(bags, "multi_psvm", **instances)
        fit = trainer.fit_proportions(proportions, self.C, self.Cp, random, self.n_init, self.anneal)
        self._keep(trainer, fit, bags, np.array([0, 1]), self.pooling)
        return self._set_threshold(bags, proportions > 0, None)


class MISVM(_BagClassifier):
    """mi-SVM (`variant="instance"`) or MI-SVM (`variant="bag"`) of Andrews et al. (2002). See `ProportionSVM`."""

    _trained_pooling = "max"

    def __init__(
        self,
        variant: str = "instance",
        C: float = 1.0,
        *,
        pooling: str = "max",
        k: int = 3,
        engine: str = "fast",
        tol: float | None = None,
        kernel: str = "linear",
        gamma: float | None = None,
        feature_map: str | None = None,
        memory_mb: float = MEMORY_MB,
    ) -> None:
        self.variant, self.C = variant, C
        self.kernel, self.gamma, self.feature_map, self.memory_mb = kernel, gamma, feature_map, memory_mb
        self.pooling, self.k, self.engine, self.tol = pooling, k, engine, tol

    def fit(self, bags: BagsLike, y: Any) -> Self:
        if self.variant not in ("instance", "bag"):
            raise InputError(f"variant must be 'instance' (mi-SVM) or 'bag' (MI-SVM), not {self.variant!r}")
        return self._fit_labels(bags, y, f"mi_svm_{self.variant}")


class VideoBoWSVM(_BagClassifier):
    """A linear SVM on each bag's mean frame. See `ProportionSVM`."""

    def __init__(
        self, C: float = 1.0, *, pooling: str = "mean", k: int = 3, engine: str = "fast", tol: float | None = None
    ) -> None:
        self.C = C
        self.pooling, self.k, self.engine, self.tol = pooling, k, engine, tol

    def fit(self, bags: BagsLike, y: Any) -> Self:
        return self._fit_labels(bags, y, "video_bow")


def _as_bags(bags: BagsLike, columns: Columns = None) -> Bags:
    if not isinstance(bags, Bags):
        return Bags.from_list(bags, columns)
    if columns and bags.columns not in (None, columns):
        raise InputError("the bags' columns are not those of training. Give the data frames themselves, as a list.")
    return bags


def _generator(random_state: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InputError(f"random_state must be a seed, a generator or None, not {random_state!r}") from error


def _checked_cuts(cuts: Any, bags: Bags) -> np.ndarray:
    """The cuts as numbers among all the bags' frames."""
    cuts = [np.asarray(frames) for frames in cuts]
    if len(cuts) != len(bags) or any(frames.ndim != 1 for frames in cuts):
        raise InputError(f"cuts must hold a list of frame numbers for each of the {len(bags)} bags")
    problems = [
        f"the cuts of bag {bag} must be frame numbers from 0 to {length - 1}"
        for bag, (frames, length) in enumerate(zip(cuts, bags.lengths, strict=True))
        if len(frames) and (frames.dtype.kind not in "iu" or frames.min() < 0 or frames.max() >= length)
    ]
    if problems:
        raise InputError(problems)
    return np.concatenate(
        [frames.astype(np.int64) + start for frames, start in zip(cuts, bags.bag_starts, strict=False)]
    )


def _two_classes(y: Any, bag_count: int) -> tuple[np.ndarray, np.ndarray]:
    y = np.asarray(y)
    if y.shape != (bag_count,):
        raise InputError(f"y must hold one label for each of the {bag_count} bags, but has shape {y.shape}")
    if y.dtype.kind == "O":
        y = np.array(y.tolist())
    if y.dtype.kind not in "biuf":
        raise InputError("y must be 0/1, -1/1 or boolean, so that it is clear which class is the event")
    if not np.isfinite(y).all():
        raise InputError(f"y has no label for bag {bag}" for bag in np.flatnonzero(~np.isfinite(y)))
    classes = np.unique(y)
    if len(classes) == 1:
        raise InputError(f"training needs both classes, but y holds only one class: {classes[0]}")
    if len(classes) > 2:
        raise InputError(
            f"y holds {counted(len(classes), 'class', 'classes')}, but a detector has two. Fit one per event."
        )
    return classes, np.where(y == classes[1], 1, -1).astype(np.int8)


def _checked_proportions(proportions: Any, bag_count: int) -> np.ndarray:
    proportions = np.asarray(proportions, np.float64)
    if proportions.shape != (bag_count,):
        raise InputError(f"proportions must hold a number for each of the {bag_count} bags, not {proportions.shape}")
    if len(outside := np.flatnonzero(~((proportions >= 0) & (proportions <= 1)))):
        raise InputError(f"bag {bag} has the proportion {proportions[bag]}, outside 0 to 1" for bag in outside)
    if proportions.max() == 0 or proportions.min() == 1:
        raise InputError(f"training needs both classes, but all proportions are {proportions[0]:g}: only one class")
    return proportions
