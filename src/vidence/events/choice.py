"""What cross-validation weighed and chose for an event. Tables and figures read these without loading a learner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vidence.events.intervals import Levels
from vidence.learn.calibration import Calibration

PER_PART = "per_feature"


@dataclass(frozen=True)
class Choice:
    """How one event is detected, as cross-validation chose it."""

    event: str
    features: str
    method: str
    C: float | None
    """None in late fusion, where each feature has its own."""
    Cp: float | None
    pooling: str
    k: int
    cv_ap: float
    separation: float
    calibration: Calibration
    levels: Levels

    @classmethod
    def restore(cls, stored: Mapping) -> "Choice":
        parts = {"calibration": Calibration(**stored["calibration"]), "levels": Levels(**stored["levels"])}
        return cls(**{**stored, **parts})

    @property
    def merit(self) -> tuple[float, float, str, str]:
        return self.cv_ap, self.separation, self.method, self.features


@dataclass(frozen=True)
class Candidate:
    C: float | None
    Cp: float | None
    pooling: str
    cv_ap: float
    """The mean of the folds' APs."""
    separation: float
    """The gap between the classes' mean scores in standard deviations. It breaks ties, common where AP reaches 1."""
    collapsed: bool
    """In any fold."""


@dataclass(frozen=True)
class Recipe:
    """How to train a detector, or one member of a late fusion, again on more videos."""

    features: list[str]
    settings: dict[str, Any]
    """The arguments of `Trainer`."""
    method: str
    """The name of the method or variant."""
    cell: tuple[float, float | None]
    fold_size: float
    """The number of videos on which a fold's model was trained."""
    positive_share: float
    converged: bool
    weight: float | None = None
    pooling: str | None = None
    """Like `weight`, in late fusion only."""
