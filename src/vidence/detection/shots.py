"""From a video's scored shots to a finding per concept."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidence.concepts.model import ScoredShot
from vidence.detection.results import Finding, Moment
from vidence.learn.calibration import Calibration


def concept_findings(
    shots: Sequence[ScoredShot], calibrations: Mapping[str, Calibration], threshold: float | None
) -> list[Finding]:
    """A video is as good as its best shot. `threshold`, a probability, replaces those of the calibrations."""
    by_concept, findings = np.array([shot.scores for shot in shots]).T, []
    for column, (concept, calibration) in enumerate(calibrations.items()):
        scores = by_concept[column]
        probabilities = calibration.probability(scores)
        passing = np.flatnonzero(scores > calibration.threshold if threshold is None else probabilities >= threshold)
        runs = np.split(passing, np.flatnonzero(np.diff(passing) > 1) + 1) if len(passing) else [scores.argmax()[None]]
        moments = []
        for run in runs:
            best = shots[run[scores[run].argmax()]]
            peak = float(best.scores[column]), float(best.keyframe_times[column])
            moments.append(Moment(shots[run[0]].start, shots[run[-1]].end, *peak))
        moments.sort(key=lambda moment: -moment.score)
        findings.append(
            Finding(concept, float(probabilities.max()), len(passing) > 0, moments[0].score, tuple(moments))
        )
    return findings
