import numpy as np
from scipy.special import expit

from vidence.concepts.model import ScoredShot
from vidence.detection.results import Finding, Moment
from vidence.detection.shots import concept_findings
from vidence.learn.calibration import Calibration

SCORES = [(0.625, 0.125), (0.75, 0.25), (0.125, 0.375), (0.875, 0.125)]
SHOTS = [
    ScoredShot(n + 1, 2.0 * n, 2.0 * n + 2, np.array(s), 2 * n + np.array([0.5, 1.5])) for n, s in enumerate(SCORES)
]
CALIBRATIONS = dict.fromkeys(("boat", "sky"), Calibration(8, -4, 0.5))


def test_neighbouring_shots_join_and_a_no_keeps_its_best_shot():
    assert concept_findings(SHOTS, CALIBRATIONS, None) == [
        Finding("boat", expit(3), True, 0.875, (Moment(6, 8, 0.875, 6.5), Moment(0, 4, 0.75, 2.5))),
        Finding("sky", expit(-1), False, 0.375, (Moment(4, 6, 0.375, 5.5),)),
    ]


def test_a_users_threshold_also_decides_the_intervals():
    boat, sky = concept_findings(SHOTS, CALIBRATIONS, 0.1)
    assert sky.decision and sky.intervals == (Moment(2, 6, 0.375, 5.5),) and len(boat.intervals) == 2
