"""What the jobs of event detection hand on, beside the library's `EventDetectors` and `FeatureScores`."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class EventTables:
    detectors: pd.DataFrame
    candidates: pd.DataFrame
    skipped: pd.DataFrame
    published: dict[str, float]
    """The paper's mAP, by run."""
