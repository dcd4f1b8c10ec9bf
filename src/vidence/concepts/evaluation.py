"""AP and infAP of shots, against an annotation or against NIST's pooled judgements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidence.concepts.runs import Runs
from vidence.concepts.subshots import Subshots
from vidence.datasets.collection import TEST
from vidence.metrics.ranking import UNJUDGED, UNPOOLED, average_precision, inferred_average_precision, trec_order


class Measures(NamedTuple):
    ap: float
    infap: float
    test_positives: int
    unscored_positives: int
    ap_of_scored: float


@dataclass(frozen=True, eq=False)
class Truth:
    """One concept's, on the scored test shots."""

    judgements: np.ndarray
    """Coded as in qrels: 1 relevant, 0 not, UNJUDGED or UNPOOLED."""
    unscored: int
    """Relevant shots of videos that are missing or unreadable. They count as misses."""
    pooled: bool

    @classmethod
    def of_labels(cls, subshots: Subshots, labels: np.ndarray, unscored: int) -> "Truth":
        """A shot is relevant if any of its subshots is positive, and not relevant if all are negative."""
        return cls(np.array([0, UNJUDGED, 1])[subshots.shot_maxima(labels) + 1], unscored, pooled=False)

    @classmethod
    def of_qrels(cls, shots: np.ndarray, qrels: Mapping[str, int]) -> "Truth":
        judgements = np.array([qrels.get(shot, UNPOOLED) for shot in shots.tolist()], np.int64)
        return cls(judgements, sum(value > 0 for value in qrels.values()) - int((judgements > 0).sum()), pooled=True)

    def measures(self, shots: np.ndarray, scores: np.ndarray, depth: int | None) -> Measures:
        """With qrels, AP is trec_eval's: ties go by name, and a shot without a judgement is not relevant.

        With an annotation, AP leaves unlabelled shots out, and tied shots enter together.
        """
        ranked = self.judgements[trec_order(shots, scores, depth)]
        scored = int((self.judgements > 0).sum())
        total, judged = scored + self.unscored, self.judgements >= 0
        relevant, values = (
            (ranked, -np.arange(len(ranked))) if self.pooled else (self.judgements[judged], scores[judged])
        )
        return Measures(
            ap=average_precision(relevant, values, depth=depth, total_relevant=total),
            infap=inferred_average_precision(ranked, total_relevant=total),
            test_positives=total,
            unscored_positives=self.unscored,
            ap_of_scored=average_precision(relevant, values, depth=depth, total_relevant=scored),
        )


class JudgedShots:
    """The test shots, with the truth of each concept. Where there are `qrels`, they alone count."""

    def __init__(self, runs: Runs, qrels: Mapping[str, Mapping[str, int]]) -> None:
        self._runs, self._rows = runs, np.flatnonzero(runs.subshots.split == TEST)
        self.runs, self.qrels, self.subshots = list(runs.scores), qrels, runs.subshots[self._rows]
        self.names = self.subshots.shot[self.subshots.firsts]
        self.columns = {concept: column for column, concept in enumerate(runs.concepts)}
        self.truths = {
            concept: Truth.of_qrels(self.names, qrels[concept])
            if qrels
            else Truth.of_labels(self.subshots, self.subshot_labels(concept), runs.unscored.get(concept, 0))
            for concept in runs.concepts
            if not qrels or concept in qrels
        }

    def subshot_labels(self, concept: str) -> np.ndarray:
        return self._runs.labels[self._rows, self.columns[concept]]

    def subshot_scores(self, run: str, concept: str) -> np.ndarray:
        return self._runs.scores[run][self._rows, self.columns[concept]]

    def scores(self, run: str, concept: str) -> np.ndarray:
        return self.subshots.shot_maxima(self.subshot_scores(run, concept))

    def usual_measure(self) -> str:
        """TRECVID reports infAP where only a sample of the pool was judged."""
        return "infap" if any(UNJUDGED in judgements.values() for judgements in self.qrels.values()) else "ap"
