"""Score one role's subshots with every detector."""

from pathlib import Path

from vidence.concepts.model import ConceptModel
from vidence.concepts.subshots import LabelledSubshots
from vidence.pipeline.concepts.outputs import RawScores
from vidence.pipeline.engine import current_job


def run(subshots: LabelledSubshots, model: Path) -> RawScores:
    bank = ConceptModel.load(model).bank
    return RawScores(subshots.role, bank.feature_scores(subshots.features, current_job.threads))
