"""Train a bundle of concepts for one ingredient of Table 2's runs, and score every subshot."""

import numpy as np

from vidence.concepts.subshots import LabelledSubshots
from vidence.concepts.table2.ingredients import IngredientScores
from vidence.concepts.table2.learners import ingredient_learner, unseen_scores
from vidence.learn.bank_detector import BankSettings
from vidence.pipeline.concepts.detector_cache import cached_detectors
from vidence.pipeline.engine import current_job
from vidence.pipeline.engine.shards import Shard, read_records


def run(
    roles: list[LabelledSubshots],
    pictures: list[Shard],
    method: str,
    concepts: list[str],
    settings: BankSettings,
    memory_mb: int,
    transcripts: dict[str, list[str]],
) -> IngredientScores:
    """`method` is a feature or an ingredient. `pictures` hold the words or frames that it may need."""
    rows = ((video, record.arrays["rows"]) for video, record in read_records(pictures))
    learner, inputs = ingredient_learner(method, roles, dict(rows), transcripts, memory_mb * 2**20, current_job.threads)
    detectors = cached_detectors(method, learner, roles[0], concepts, settings)
    scores = unseen_scores(learner, list(detectors.values()), inputs) if detectors else np.empty(0)
    return IngredientScores(method, {concept: (d.mean, d.deviation) for concept, d in detectors.items()}, scores)
