"""Train a bundle of concepts on one feature. They share distances, and each is cached by its own labels."""

from dataclasses import dataclass

from vidence.concepts.subshots import LabelledSubshots
from vidence.learn.bank_detector import BankSettings, Detector
from vidence.learn.bank_training import rbf_learner
from vidence.pipeline.concepts.detector_cache import cached_detectors
from vidence.pipeline.engine import current_job


@dataclass(frozen=True)
class TrainedBundle:
    feature: str
    detectors: dict[str, Detector]


def run(
    training: LabelledSubshots, feature: str, concepts: list[str], settings: BankSettings, memory_mb: int
) -> TrainedBundle:
    learner = rbf_learner(training.features[feature], memory_mb * 2**20, current_job.threads)
    return TrainedBundle(feature, cached_detectors(feature, learner, training, concepts, settings))
