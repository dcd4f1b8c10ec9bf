"""From cross-validation to detectors: the best cell on all training videos, and then on all labelled ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from vidence.events.choice import Candidate, Recipe
from vidence.events.detector import EventDetector, Part
from vidence.events.joint import split_scorer
from vidence.events.learner import Learner, Trained
from vidence.events.selection import settle_choice
from vidence.events.validation import SUMMARIES, HeldOut
from vidence.learn.trainer import Cell


@dataclass(frozen=True)
class Refitted:
    detector: EventDetector
    recipes: list[Recipe]
    held_out: np.ndarray | None = None
    """The chosen cell's out-of-fold scores, videos x SUMMARIES, on which a late fusion can be built."""


@dataclass(frozen=True)
class EventDetectors:
    """One event's detectors on one feature or fusion, by method. They have seen training videos only."""

    event: str
    features: str
    folds: np.ndarray | None = None
    detectors: dict[str, Refitted] = field(default_factory=dict)
    candidates: dict[str, list[Candidate]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a method has no detector."""


def refit_best(
    names: Mapping[str, str],
    learner: Learner,
    labels: np.ndarray,
    folds: np.ndarray,
    ranked: Iterable[Candidate],
    results: Mapping[Cell, HeldOut],
    k: int,
) -> Refitted | None:
    """The first candidate that collapses neither in a fold nor now. `names` has its event, features and method."""
    used = labels != 0
    fold_size = float(np.count_nonzero(labels) * folds.max() / (folds.max() + 1))
    for best in (candidate for candidate in ranked if not candidate.collapsed):
        cell = cast(Cell, (best.C, best.Cp))
        if not (trained := learner.fit(labels, cell)).collapsed:
            held_out = results[cell].scores
            choice = settle_choice(
                names, best, dict(zip(SUMMARIES, held_out[used].T, strict=True)), labels[used] > 0, k
            )
            how = learner.packs.names, dict(learner.settings), choice.method, cell, fold_size
            recipe = Recipe(*how, trained.positive_share, trained.converged)
            return Refitted(EventDetector(choice, _parts(learner, trained)), [recipe], held_out)
    return None


def final_detector(
    options: Iterable[Refitted], on_all_videos: Callable[[Recipe], tuple[Learner, np.ndarray]]
) -> EventDetector | None:
    """The option that cross-validated best and does not collapse on the learner and labels of `on_all_videos`."""
    for option in sorted(options, key=lambda option: option.detector.choice.merit, reverse=True):
        parts = []
        for recipe in option.recipes:
            learner, labels = on_all_videos(recipe)
            # The losses are sums over videos. Keeping the cost per data set keeps the scale of the scores, on which
            # the probabilities, the threshold and the intervals were calibrated in the folds.
            share, (C, Cp) = float(recipe.fold_size / np.count_nonzero(labels)), recipe.cell
            if (trained := learner.fit(labels, (C * share, Cp and Cp * share))).collapsed:
                break
            weight = 1.0 if recipe.weight is None else recipe.weight
            parts += [
                replace(p, scorer=p.scorer.scaled(weight), pooling=recipe.pooling) for p in _parts(learner, trained)
            ]
        else:
            return EventDetector(option.detector.choice, parts)
    return None


def _parts(learner: Learner, trained: Trained) -> list[Part]:
    scorers = split_scorer(trained.scorer, [pack.feature.dimensions for pack in learner.packs.members])
    return [
        Part(name, replace(scorer, pooled=pooled))
        for name, scorer, pooled in zip(learner.packs.names, scorers, learner.pooled, strict=True)
    ]
