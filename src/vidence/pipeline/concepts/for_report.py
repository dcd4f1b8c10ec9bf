"""The outputs of the concept jobs, in the form that the report takes."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from vidence.concepts.evaluation import JudgedShots
from vidence.concepts.runs import FUSION
from vidence.concepts.subshots import Subshots
from vidence.concepts.tables import ConceptTables
from vidence.console import counted
from vidence.metrics.ranking import mean_average_precision
from vidence.pipeline.facts import Listing
from vidence.report.html.inputs import Place, Subject, Task, Timeline
from vidence.report.tables import by_run


def concept_task(
    listed: Listing, tables: ConceptTables, test: JudgedShots, keyframes: Mapping[str, Mapping[str, str]]
) -> Task:
    """`keyframes` are those of the test subshots that have a picture file."""
    places, infaps = _Places(test.subshots, listed, keyframes), by_run(tables.measures, "concept", "infap")
    # Relevant shots of unreadable videos count as misses, so items without a score stand in for them.
    spare = max((truth.unscored for truth in test.truths.values()), default=0)
    trained: dict[str, dict[str, str]] = defaultdict(dict)
    for d in tables.detectors.to_dict("records"):
        cell = f"C {d['C']:g}, gamma {d['gamma']:.3g}, {counted(d['support_vectors'], 'support vector')}"
        trained[d["concept"]][d["feature"]] = cell

    def subject(concept: str) -> Subject:
        truth, fused = test.truths[concept], test.subshot_scores(FUSION, concept)
        missed = np.arange(spare) < truth.unscored
        positive = np.repeat(truth.judgements > 0, places.lengths) if test.qrels else test.subshot_labels(concept) > 0
        inferred = {"infAP": f"{infaps[FUSION][concept]:.3f}"} if test.qrels else {}
        return Subject(
            concept,
            np.append(truth.judgements > 0, missed),
            np.append(truth.pooled | (truth.judgements >= 0), missed),
            {run: np.append(test.scores(run, concept), np.full(spare, np.nan)) for run in test.runs},
            FUSION,
            lambda shot: places.of(shot, fused, positive),
            facts=inferred | trained[concept],
            unjudged=np.append(truth.judgements < 0, np.zeros(spare, bool)),
        )

    inferred = {run: mean_average_precision([infaps[run][c] for c in test.truths]) for run in test.runs}
    return Task(
        "concept",
        "shot",
        test.names.tolist(),
        [*test.subshots.group[test.subshots.firsts].tolist(), *(f"\tunscored {n}" for n in range(spare))],
        test.runs,
        len(test.truths),
        map(subject, test.truths),
        tables.depth,
        measures={"mean infAP": inferred} if test.qrels else {},
        skipped=list(tables.skipped.itertuples(index=False, name=None)),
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
