"""Score the test videos with the detectors of one feature or fusion."""

from collections.abc import Iterator

from vidence.events.aligned_packs import AlignedPacks
from vidence.events.labels import JudgedVideos
from vidence.events.packs import Pack
from vidence.events.refit import EventDetectors
from vidence.events.scores import FeatureScores
from vidence.events.scoring import score_test_videos


def run(packs: list[Pack], detectors: Iterator[EventDetectors], test: JudgedVideos, features: str) -> FeatureScores:
    return score_test_videos(features, AlignedPacks(packs), detectors, test)
