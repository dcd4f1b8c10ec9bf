"""Write NIST's detection and threshold files for each method, and score them as MED does."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from vidence.datasets.med_trials import read_trial_index, write_detections, write_thresholds
from vidence.datasets.sheets import write_table
from vidence.events.detector import Choice
from vidence.metrics.detection import FALSE_ALARM_WEIGHT, DetCurve, actual_ndc, det_curve, minimum_ndc
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_given, read_output
from vidence.report.det_curves import det_figure
from vidence.report.drawing import save_figure

_COLUMNS = ("features", "method", "event", "actual_ndc", "miss", "false_alarm", "threshold", "minimum_ndc")


def run(
    scores: list[str],
    test: str,
    prior_odds: dict[str, float],
    folder: str,
    title: str,
    plots: dict[str, Any],
    indexes: list[list],
) -> Record:
    """`prior_odds` are each event's among the training clips, on which its probabilities were calibrated.

    `indexes` are the paths of TrialIndex tables, each followed by stamps that change with the file.
    """
    truth = read_given(test)["videos"]
    detections: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    thresholds: dict[str, dict[str, float]] = defaultdict(dict)
    curves: dict[str, dict[str, DetCurve]] = defaultdict(dict)
    rows = []
    for metadata, arrays in map(read_output, scores):
        for detector, column in zip(metadata["detectors"], arrays["scores"].T, strict=True):
            choice = Choice.restore(detector["choice"])
            system, event = f"{choice.features}.{choice.method}", choice.event
            scored = dict(zip(metadata["videos"], choice.calibration.probability(column).tolist(), strict=True))
            # NIST wants every trial answered: a clip that could not be read gets 0.
            trials = {clip: scored.get(clip, 0.0) for clip, about in truth.items() if event not in about["ignored_for"]}
            # The expected NDC is least when yes means a likelihood ratio above the weight of a false alarm.
            odds = FALSE_ALARM_WEIGHT * prior_odds[event]
            detections[system][event], thresholds[system][event] = trials, odds / (1 + odds)
            targets = np.array([event in truth[clip]["labels"] for clip in trials], bool)
            values = np.array(list(trials.values()))
            actual = actual_ndc(targets, values, thresholds[system][event])
            rows.append((choice.features, choice.method, event, *actual, minimum_ndc(targets, values).ndc))
            if targets.any() and not targets.all():
                curves[event][system] = det_curve(targets, values)
    index = {name: trial for path, *_ in indexes for name, trial in read_trial_index(Path(path)).items()}
    for system in detections:
        write_detections(Path(folder, f"{system}.detection.csv"), detections[system], index)
        write_thresholds(Path(folder, f"{system}.threshold.csv"), thresholds[system])
    write_table(Path(folder, "ndc.csv"), _COLUMNS, sorted(rows))
    if curves:
        save_figure(det_figure(f"{title}: DET curves", curves), Path(folder, "det"), plots["formats"], plots["dpi"])
    return output()
