"""The outputs of the concept jobs, in the form that the report takes."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from vidence.concepts.evaluation import Truth
from vidence.concepts.runs import FUSION, Runs
from vidence.concepts.subshots import Subshots
from vidence.datasets.collection import TEST
from vidence.metrics.ranking import mean_average_precision
from vidence.pipeline.concepts.outputs import (
    BankSummary,
    ConceptTables,
)
from vidence.pipeline.facts import Listing
from vidence.report.html.inputs import Place, Subject, Task, Timeline


def concept_task(
    listed: Listing,
    tables: ConceptTables,
    table: Runs,
    bank: BankSummary,
    qrels: Mapping[str, Mapping[str, int]],
    keyframes: Mapping[str, Mapping[str, str]],
    depth: int | None,
) -> Task:
    """`keyframes` are those of the test subshots that have a picture file."""
    rows = np.flatnonzero(table.subshots.split == TEST)
    test = table.subshots[rows]
    shots, places = test.shot[test.firsts], _Places(test, listed, keyframes)
    figures = {(result["run"], result["concept"]): result for result in tables.results}
    columns = {concept: n for n, concept in enumerate(table.concepts) if (FUSION, concept) in figures}
    # Relevant shots of unreadable videos count as misses, so items without a score stand in for them.
    spare = max((result["unscored_positives"] for result in figures.values()), default=0)
    trained: dict[str, dict[str, str]] = defaultdict(dict)
    for detector in bank.detectors:
        cell = f"C {detector['C']:g}, gamma {detector['gamma']:.3g}, {detector['support_vectors']:,} support vectors"
        trained[detector["concept"]][detector["feature"]] = cell

    def subject(concept: str, column: int) -> Subject:
        labels, unscored = table.labels[rows, column], figures[FUSION, concept]["unscored_positives"]
        truth = Truth.of_qrels(shots, qrels[concept]) if qrels else Truth.of_labels(test, labels, unscored)
        missed, fused = np.arange(spare) < unscored, table.scores[FUSION][rows, column]
        positive = np.repeat(truth.judgements > 0, places.lengths) if qrels else labels > 0
        inferred = {"infAP": f"{figures[FUSION, concept]['infap']:.3f}"} if qrels else {}
        return Subject(
            concept,
            np.append(truth.judgements > 0, missed),
            np.append(truth.pooled | (truth.judgements >= 0), missed),
            {
                run: np.append(test.shot_maxima(matrix[rows, column]), np.full(spare, np.nan))
                for run, matrix in table.scores.items()
            },
            FUSION,
            lambda shot: places.of(shot, fused, positive),
            facts=inferred | trained[concept],
            unjudged=np.append(truth.judgements < 0, np.zeros(spare, bool)),
        )

    inferred = {run: mean_average_precision([figures[run, c]["infap"] for c in columns]) for run in table.scores}
    return Task(
        "concept",
        "shot",
        shots.tolist(),
        [*test.group[test.firsts].tolist(), *(f"\tunscored {n}" for n in range(spare))],
        list(table.scores),
        len(columns),
        (subject(concept, column) for concept, column in columns.items()),
        depth,
        measures={"mean infAP": inferred} if qrels else {},
        skipped=list(tables.skipped.items()),
    )


class _Places:
    def __init__(self, test: Subshots, listed: Listing, keyframes: Mapping[str, Mapping[str, str]]) -> None:
        self._test, self._listed, self._keyframes, self._rows_of = test, listed, keyframes, test.by_video()
        self.lengths = np.diff(test.firsts, append=len(test))

    def of(self, shot: int, scores: np.ndarray, positive: np.ndarray) -> Place:
        """The shot's best subshot, with a timeline of all the subshots of its video."""
        test, first = self._test, self._test.firsts[shot]
        row = first + scores[first : first + self.lengths[shot]].argmax()
        video = str(test.video[row])
        path, image = self._listed[video].path, self._keyframes.get(video, {}).get(str(test.name[row]), "")
        rows = self._rows_of[video]
        edges = np.append(test.start[rows], test.end[rows][-1])
        if np.isnan(edges).any():
            return Place(path, image=image)
        changes = np.flatnonzero(np.diff(positive[rows], prepend=False, append=False))
        truth = [(start, end) for start, end in edges[changes].reshape(-1, 2).tolist()]
        return Place(path, float(test.keyframe_time[row]), Timeline(scores[rows], edges, truth), image)
