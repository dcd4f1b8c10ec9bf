"""Event models and concept banks behind one interface.

Each has a `subject`, `labels`, `reads_arrays` and `scan`. `passes` is how often it reads each video.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from vidence.concepts import model as concept_model
from vidence.datasets.array_files import SUFFIXES, find_arrays
from vidence.detection.request import Request
from vidence.detection.results import Finding, Moment
from vidence.detection.shots import concept_findings
from vidence.errors import InputError, VideoError
from vidence.events import model as event_model
from vidence.events.detect import EventScanner
from vidence.features.extractors import open_extractor
from vidence.features.feature import Feature
from vidence.features.registry import FEATURES
from vidence.learn.calibration import Calibration
from vidence.storage import archive_header
from vidence.video.player import picture_start
from vidence.video.source import Coverage


def open_model(request: Request) -> "_Events | _Concepts":
    kind = archive_header(request.model)["kind"]
    try:
        if kind == event_model.KIND:
            return _Events(request)
        if kind == concept_model.KIND:
            return _Concepts(request)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{request.model}: damaged, or its features are unknown to this Vidence ({error!r})"
        ) from error
    raise InputError(f"{request.model}: holds a Vidence {kind}, not an event model or a concept bank")


def _with_encoder(features: dict[str, Feature], request: Request) -> dict[str, Feature]:
    if request.encoder is None:
        return features
    pretrained = [name for name in features if FEATURES[name].is_pretrained]
    if len(pretrained) != 1:
        raise InputError(f"{request.model}: uses {len(pretrained)} pretrained encoders, but --encoder stands for one")
    feature = features[pretrained[0]]
    return features | {pretrained[0]: replace(feature, settings={**feature.settings, "folder": request.encoder})}


class _Events:
    subject = "event"

    def __init__(self, request: Request) -> None:
        model = event_model.EventModel.load(request.model)
        self.labels: Sequence[str] = [detector.choice.event for detector in model.detectors]
        self._model = model.of_events(request.only or self.labels)
        self._features = list(self._model.features)
        self._arrays = request.arrays
        self.passes = len(self._features)
        self._of_arrays = [name for name in self._features if FEATURES[name].reads_arrays]
        self.reads_arrays = self._features == self._of_arrays and not request.arrays
        if request.arrays and not any(FEATURES[name].reads_arrays for name in model.features):
            raise InputError(f"{request.model}: uses no precomputed features, so leave out `arrays`")
        if self._of_arrays and not (self.reads_arrays or request.arrays):
            raise InputError(
                f"{request.model}: needs both videos and precomputed features: name their folder (--arrays)"
            )
        if self.reads_arrays and request.evidence:
            raise InputError("evidence frames need videos: give those, and the folder of their arrays (--arrays)")
        features = _with_encoder(dict(self._model.features), request)
        self._scanner = EventScanner(
            self._model, {name: open_extractor(f.settings, f.arrays) for name, f in features.items()}
        )

    def scan(self, path: str, coverage: Coverage, reached: Callable[[float], None]) -> list[Finding]:
        if self.reads_arrays and Path(path).suffix.lower() not in SUFFIXES:
            raise VideoError("the model reads precomputed features: give an .npy or .npz, or their folder (--arrays)")
        tracks = {}
        for name in self._features:
            source = str(find_arrays(self._arrays, path)) if self._arrays and name in self._of_arrays else path
            reading = Coverage()
            tracks[name] = self._scanner.scan(name, source, reading, reached)
            coverage.include(reading)
        if self._arrays and self._features == self._of_arrays:  # no feature has opened the video
            coverage.picture_start = picture_start(path)
        return [
            Finding(
                found.event, found.probability, found.decision, found.score, tuple(Moment(*i) for i in found.intervals)
            )
            for found in self._model.conclude(tracks)
        ]


class _Concepts:
    subject, reads_arrays, passes = "concept", False, 1

    def __init__(self, request: Request) -> None:
        self._model, self._threshold = concept_model.ConceptModel.load(request.model), request.threshold
        self.labels = self._model.concepts
        if self._model.cuts is None:
            raise InputError(f"{request.model}: made from released features, which cannot be computed for a video")
        if request.arrays or request.encoder:
            raise InputError(f"{request.model}: a concept bank takes neither --arrays nor --encoder")
        stored = zip(self.labels, self._model.calibrations, strict=True)
        self._calibrations = {concept: Calibration(**calibration) for concept, calibration in stored}

    def scan(self, path: str, coverage: Coverage, reached: Callable[[float], None]) -> list[Finding]:
        reached(0.0)
        shots = []
        for shot in self._model.score_video(path, coverage):
            shots.append(shot)
            reached(shot.end)
        return concept_findings(shots, self._calibrations, self._threshold)
