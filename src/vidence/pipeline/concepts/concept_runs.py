"""Join all parts into a run per feature and their fusion, and write the index and the list of subshots."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidence.concepts.index import ConceptIndex
from vidence.concepts.model import ConceptModel
from vidence.concepts.runs import FUSION, Runs
from vidence.concepts.subshots import Subshots
from vidence.datasets.collection import TEST, TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.pipeline.concepts.outputs import (
    BankSummary,
    BaselineRuns,
    LabelledSubshots,
    RawScores,
)
from vidence.pipeline.facts import Listing
from vidence.tables.sheets import write_table

_ROWS_AT_ONCE = 4096


def run(
    parts: Iterator[LabelledSubshots],
    scores: list[RawScores],
    model: Path,
    summary: BankSummary,
    videos: Listing,
    output: dict[str, Path],
) -> BaselineRuns:
    bank, by_role = ConceptModel.load(model), {own.role: own.by_feature for own in scores}
    if summary.out_of_fold:
        by_role[TRAIN] = summary.out_of_fold
    tables, labels, unscored = [], [], {}
    for part in parts:
        tables.append(part.subshots)
        labels.append(part.labels_of(bank.concepts))
        unscored[part.role] = part.unscored
    subshots = Subshots.join(tables)
    raw = {feature: np.concatenate([by_role[role].pop(feature) for role in unscored]) for feature in DIMENSIONS}
    fused = np.empty((len(subshots), len(bank.concepts)))
    for first in range(0, len(subshots), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        fused[rows] = bank.fuse({feature: matrix[rows] for feature, matrix in raw.items()})

    paths = {video: about.path for video, about in videos.items()}
    ConceptIndex.build(subshots, bank.concepts, fused, paths).save(output["index"].parent)
    columns = ("video", "name", "shot", "split", "start", "end", "keyframe_time")
    cells = zip(*(getattr(subshots, column).tolist() for column in columns), strict=True)
    write_table(output["subshots"], ("video", "subshot", *columns[2:]), cells)
    runs = Runs(subshots, bank.concepts, np.concatenate(labels), raw | {FUSION: fused})
    return BaselineRuns(runs, unscored.get(TEST, {}), BankSummary(summary.detectors, summary.skipped))
