"""Detectors as MED's systems: a probability for every trial, a threshold, and the cost of the errors."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from vidence.events.choice import Choice
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores
from vidence.events.tables import NAMES
from vidence.metrics.detection import FALSE_ALARM_WEIGHT, actual_ndc, minimum_ndc


class Answers(NamedTuple):
    """One detector's, to all trials of its event."""

    choice: Choice
    clips: list[str]
    targets: np.ndarray
    probabilities: np.ndarray
    threshold: float


def answer_trials(
    scores: Iterable[FeatureScores], test: JudgedVideos, prior_odds: Mapping[str, float]
) -> Iterator[Answers]:
    """`prior_odds` are each event's among the training clips, on which its probabilities were calibrated."""
    for feature in scores:
        for detector in feature.detectors:
            choice, judged = detector.choice, test.of(detector.choice.event)
            scored = dict(zip(feature.videos, choice.calibration.probability(detector.videos).tolist(), strict=True))
            # NIST wants every trial answered: a clip that could not be read gets 0.
            probabilities = np.array([scored.get(clip, 0.0) for clip in judged])
            # The expected NDC is least when yes means a likelihood ratio above the weight of a false alarm.
            odds = FALSE_ALARM_WEIGHT * prior_odds[choice.event]
            yield Answers(choice, list(judged), np.array(list(judged.values()), bool), probabilities, odds / (1 + odds))


def ndc_table(answers: Iterable[Answers]) -> pd.DataFrame:
    rows = []
    for choice, _, targets, probabilities, threshold in answers:
        actual, least = actual_ndc(targets, probabilities, threshold), minimum_ndc(targets, probabilities).ndc
        rows.append((choice.features, choice.method, choice.event, *actual, least))
    return pd.DataFrame(sorted(rows), columns=[*NAMES, "actual_ndc", "miss", "false_alarm", "threshold", "minimum_ndc"])
