"""Late fusion of one event's detectors: for each method, and for each feature's best method."""

from vidence.events.aligned_packs import AlignedPacks
from vidence.events.labels import EventLabels
from vidence.events.late_fusion import fuse_features
from vidence.events.packs import Pack
from vidence.events.refit import EventDetectors


def run(packs: list[Pack], detectors: list[EventDetectors], truth: EventLabels, methods: list[str]) -> EventDetectors:
    videos = AlignedPacks(packs)
    single = [event for event in detectors if event.features in videos.names]
    return fuse_features(videos, videos.labels(truth), single, methods)
