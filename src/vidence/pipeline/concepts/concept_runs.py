"""Join all roles into a run per feature and their fusion, and write the index."""

from collections.abc import Iterator
from pathlib import Path

from vidence.concepts.index import ConceptIndex
from vidence.concepts.model import ConceptModel
from vidence.concepts.runs import FUSION, Runs
from vidence.concepts.subshots import LabelledSubshots
from vidence.pipeline.concepts.outputs import RawScores
from vidence.pipeline.facts import Listing


def run(
    roles: Iterator[LabelledSubshots],
    scores: list[RawScores],
    out_of_fold: list[RawScores],
    model: Path,
    videos: Listing,
    output: dict[str, Path],
) -> Runs:
    """Released models have no `out_of_fold` scores, so they score the training subshots like any others."""
    runs = Runs.of_model(ConceptModel.load(model), roles, {raw.role: raw.by_feature for raw in scores + out_of_fold})
    paths = {video: about.path for video, about in videos.items()}
    ConceptIndex.build(runs.subshots, runs.concepts, runs.scores[FUSION], paths).save(output["index"].parent)
    return runs
