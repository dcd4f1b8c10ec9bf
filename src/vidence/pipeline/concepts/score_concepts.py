"""Score one part's subshots with every detector."""

from pathlib import Path

from vidence.concepts.model import ConceptModel
from vidence.pipeline.concepts.outputs import (
    LabelledSubshots,
    RawScores,
)
from vidence.pipeline.engine import current_job


def run(subshots: LabelledSubshots, model: Path) -> RawScores:
    return RawScores(subshots.role, ConceptModel.load(model).feature_scores(subshots.features, current_job.threads))
