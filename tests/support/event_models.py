"""Event models whose right answers are known, built without training."""

import numpy as np

from vidence.events.detector import Choice, EventDetector, Part
from vidence.events.intervals import Levels
from vidence.events.model import EventModel
from vidence.features.feature import Feature
from vidence.learn.calibration import Calibration
from vidence.learn.scorer import Scorer

ARRAYS = Feature({"name": "precomputed", "interval": 1.0, "key": None}, "none", 2, {})


def detector(event, features, coef, pooling="max"):
    """It says yes above a score of 0.5, which is a probability of 0.5."""
    choice = Choice(event, features, "psvm", 1, 1, pooling, 3, 1, 1, Calibration(4.0, -2.0, 0.5), Levels(0, 1))
    return EventDetector(choice, [Part(features, Scorer(np.asarray(coef, np.float64), 0.0))])


def column_model(path, events=("first", "second")):
    """Event n's frame score is column n of the user's arrays."""
    detectors = [detector(event, "precomputed", np.eye(2)[n]) for n, event in enumerate(events)]
    EventModel({"precomputed": ARRAYS}, detectors).save(path)
    return path


def arrays_with(path, frames, first=(), second=()):
    values = np.zeros((frames, 2), np.float32)
    values[list(first), 0] = values[list(second), 1] = 1
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, values)
    return path
