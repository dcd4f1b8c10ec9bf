"""The tables of event detection, from the scores of each feature and fusion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vidence.events.labels import JudgedVideos
from vidence.events.localisation import MEASURES
from vidence.events.scores import FeatureScores
from vidence.metrics.ranking import average_precision

NAMES = ["features", "method", "event"]
CHOICE = ["C", "Cp", "pooling", "cv_ap"]
FIGURES = ["positive_share", "converged", "ap", "test_positives", "unscored_positives", "ap_of_scored"]


def detector_table(scores: Sequence[FeatureScores], test: JudgedVideos, methods: Sequence[str]) -> pd.DataFrame:
    """A row per detector. `run` is its column in a wide table, and `learner` the method behind a variant."""
    rows, compared = [], len(scores) > 1
    for feature in scores:
        for detector in sorted(feature.detectors, key=lambda d: (methods.index(d.choice.method), d.choice.event)):
            choice, recipe = detector.choice, detector.recipes[0]
            row = vars(choice) | _test_figures(feature.by_video(detector), test.of(choice.event))
            row["run"] = f"{choice.features}/{choice.method}" if compared else choice.method
            if recipe.weight is None:
                row |= {"learner": recipe.settings["method"], "converged": recipe.converged}
                row["positive_share"] = recipe.positive_share
            rows.append(row | {"has_intervals": bool(detector.localisation)} | (detector.localisation or {}))
    return pd.DataFrame(rows, columns=[*NAMES, *CHOICE, *FIGURES, "run", "learner", "has_intervals", *MEASURES])


def _test_figures(scores: Mapping[str, float], judged: Mapping[str, bool]) -> dict[str, Any]:
    """A positive that could not be scored counts as never found."""
    scored = [video for video in judged if video in scores]
    relevant, values = np.array([judged[v] for v in scored], bool), np.array([scores[v] for v in scored])
    positives = sum(judged.values())
    return {
        "ap": average_precision(relevant, values, total_relevant=positives),
        "test_positives": positives,
        "unscored_positives": positives - int(relevant.sum()),
        "ap_of_scored": average_precision(relevant, values),
    }


def candidate_table(scores: Sequence[FeatureScores], methods: Sequence[str]) -> pd.DataFrame:
    rows = [
        {"features": feature.features, "method": method, "event": event, **vars(candidate)}
        for feature in scores
        for event, candidates in feature.candidates.items()
        for method in methods
        for candidate in sorted(candidates.get(method, []), key=lambda c: (c.C, c.Cp, c.pooling))
    ]
    return pd.DataFrame(rows, columns=[*NAMES, *CHOICE, "collapsed"])


def skipped_table(scores: Sequence[FeatureScores], rare_events: Mapping[str, str]) -> pd.DataFrame:
    rows = [("", "", event, cause) for event, cause in rare_events.items()] + [
        (feature.features, method, event, cause)
        for feature in scores
        for event, causes in feature.skipped.items()
        for method, cause in causes.items()
    ]
    return pd.DataFrame(rows, columns=[*NAMES, "cause"])


def score_table(scores: Sequence[FeatureScores], test: JudgedVideos) -> pd.DataFrame:
    """A row per test video, and a column per detector."""
    columns = {
        f"{feature.features}/{d.choice.method}/{d.choice.event}": pd.Series(d.videos, index, float)
        for feature in scores
        for index in [pd.Index(feature.videos)]
        for d in feature.detectors
    }
    return pd.DataFrame(columns, pd.Index(test.labels, name="video")).reset_index()


def fusion_table(scores: FeatureScores, methods: Sequence[str]) -> pd.DataFrame:
    """The members of each late fusion."""
    rows = [
        (d.choice.method, d.choice.event, *r.features, r.method, *r.cell, r.pooling, r.weight)
        for d in sorted(scores.detectors, key=lambda d: (methods.index(d.choice.method), d.choice.event))
        for r in d.recipes
    ]
    return pd.DataFrame(rows, columns=["method", "event", "feature", "its_method", "C", "Cp", "pooling", "weight"])
