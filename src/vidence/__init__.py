"""Detect events in video from one label per video, and train and search banks of concept detectors."""

from vidence.home import settle_caches
from vidence.lazy import lazy_names

__version__ = "0.1.0"

_HOMES = {
    "ConceptBank": "vidence.learn.bank",
    "MISVM": "vidence.learn.estimators",
    "ProportionSVM": "vidence.learn.estimators",
    "Scanner": "vidence.detection.scanner",
    "Searcher": "vidence.concepts.search.searcher",
    "VideoBoWSVM": "vidence.learn.estimators",
    "detect": "vidence.detection.scanner",
    "keyframe_features": "vidence.concepts.keyframes",
    "search": "vidence.concepts.search.searcher",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)

settle_caches()
