"""Write NIST's detection and threshold files for each method, and score them as MED does."""

from collections import defaultdict
from pathlib import Path

from vidence.datasets.formats.med_trials import read_trial_index, write_detections, write_thresholds
from vidence.events.labels import JudgedVideos
from vidence.events.med import answer_trials, ndc_table
from vidence.events.scores import FeatureScores
from vidence.metrics.detection import DetCurve, det_curve
from vidence.pipeline.facts import Drawing
from vidence.pipeline.report.figures import save_figures
from vidence.report.det_curves import det_figure
from vidence.report.tables import write_frame


def run(
    scores: list[FeatureScores],
    test: JudgedVideos,
    prior_odds: dict[str, float],
    indexes: list[Path],
    drawing: Drawing,
    output: dict[str, Path],
) -> None:
    detections: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    thresholds: dict[str, dict[str, float]] = defaultdict(dict)
    curves: dict[str, dict[str, DetCurve]] = defaultdict(dict)
    answers, folder = list(answer_trials(scores, test, prior_odds)), output["ndc"].parent
    for choice, clips, targets, probabilities, threshold in answers:
        system = f"{choice.features}.{choice.method}"
        detections[system][choice.event] = dict(zip(clips, probabilities.tolist(), strict=True))
        thresholds[system][choice.event] = threshold
        if targets.any() and not targets.all():
            curves[choice.event][system] = det_curve(targets, probabilities)
    index = {name: trial for path in indexes for name, trial in read_trial_index(path).items()}
    for system in detections:
        write_detections(folder / f"{system}.detection.csv", detections[system], index)
        write_thresholds(folder / f"{system}.threshold.csv", thresholds[system])
    write_frame(output["ndc"], ndc_table(answers))
    if curves:
        save_figures([("det", det_figure(f"{drawing.title}: DET curves", curves))], folder, drawing)
