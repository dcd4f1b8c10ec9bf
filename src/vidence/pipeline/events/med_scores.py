"""Write NIST's detection and threshold files for each method, and score them as MED does."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from vidence.datasets.formats.med_trials import read_trial_index, write_detections, write_thresholds
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores
from vidence.events.tables import NAMES
from vidence.metrics.detection import FALSE_ALARM_WEIGHT, DetCurve, actual_ndc, det_curve, minimum_ndc
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.det_curves import det_figure
from vidence.report.tables import write_frame

_COLUMNS = [*NAMES, "actual_ndc", "miss", "false_alarm", "threshold", "minimum_ndc"]


def run(
    scores: list[FeatureScores],
    test: JudgedVideos,
    prior_odds: dict[str, float],
    indexes: list[Path],
    drawing: Drawing,
    output: dict[str, Path],
) -> None:
    """`prior_odds` are each event's among the training clips, on which its probabilities were calibrated."""
    detections: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    thresholds: dict[str, dict[str, float]] = defaultdict(dict)
    curves: dict[str, dict[str, DetCurve]] = defaultdict(dict)
    rows, folder = [], output["ndc"].parent
    for own in scores:
        for detector in own.detectors:
            choice = detector.choice
            system, event, judged = f"{choice.features}.{choice.method}", choice.event, test.of(choice.event)
            scored = dict(zip(own.videos, choice.calibration.probability(detector.videos).tolist(), strict=True))
            # NIST wants every trial answered: a clip that could not be read gets 0.
            trials = {clip: scored.get(clip, 0.0) for clip in judged}
            # The expected NDC is least when yes means a likelihood ratio above the weight of a false alarm.
            odds = FALSE_ALARM_WEIGHT * prior_odds[event]
            detections[system][event], thresholds[system][event] = trials, odds / (1 + odds)
            targets, values = np.array(list(judged.values()), bool), np.array(list(trials.values()))
            actual = actual_ndc(targets, values, thresholds[system][event])
            rows.append((choice.features, choice.method, event, *actual, minimum_ndc(targets, values).ndc))
            if targets.any() and not targets.all():
                curves[event][system] = det_curve(targets, values)
    index = {name: trial for path in indexes for name, trial in read_trial_index(path).items()}
    for system in detections:
        write_detections(folder / f"{system}.detection.csv", detections[system], index)
        write_thresholds(folder / f"{system}.threshold.csv", thresholds[system])
    write_frame(output["ndc"], pd.DataFrame(sorted(rows), columns=_COLUMNS))
    if curves:
        save_figures([("det", det_figure(f"{drawing.title}: DET curves", curves))], folder, drawing)
