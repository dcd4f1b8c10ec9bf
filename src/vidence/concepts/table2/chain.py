"""Fuse detectors' scores into the runs of Columbia374's Table 2. No label of a test shot is read.

A_CL6_6 = (mean of the three features' detectors with more negatives + concatenated) / 2
A_CL5_5 = (A_CL6_6 + context) / 2 for the concepts that cross-validation expects to gain, else A_CL6_6
A_CL4_4 = (A_CL5_5 + pyramid) / 2
A_CL3_3 = (1 - w) A_CL4_4 + w text, with each concept's w chosen on the fusion partition
A_CL2_2, A_CL1_1: each concept's best run on the selection partition
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vidence.concepts.runs import Runs
from vidence.concepts.table2.ingredients import CONCATENATED, CONTEXT, EMD, MADE_OF, PYRAMID, TEXT, IngredientScores
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.learn.concept.boosted_crf import fuse_context
from vidence.learn.concept.fusion import fusion_term
from vidence.metrics.ranking import average_precision

TEXT_WEIGHTS = np.arange(10) / 10


class IngredientChoice(NamedTuple):
    run: str
    concept: str
    chosen: str
    partition: str
    gain: float
    """In AP on that partition, over the run's first ingredient."""


@dataclass
class Chain:
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    choices: list[IngredientChoice] = field(default_factory=list)


def join_ingredients(
    base: Runs, bundles: Iterable[IngredientScores], fusion: str
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The `features` and `detectors` of `chain_runs`."""
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.empty(base.labels.shape))
    for bundle in bundles:
        if columns := [base.concepts.index(concept) for concept in bundle.moments]:
            means, deviations = np.transpose(list(bundle.moments.values()))
            scores[bundle.method][:, columns] = fusion_term(fusion, bundle.scores, means, deviations)
    return np.asarray(sum(scores.pop(name) for name in DIMENSIONS)) / len(DIMENSIONS), dict(scores)


def chain_runs(
    base: Runs, wanted: Collection[str], features: np.ndarray, detectors: Mapping[str, np.ndarray], folds: int
) -> Chain:
    """`wanted` includes all ingredients. `features` is the mean of the detectors with more negatives.

    It and the `detectors` are subshots x concepts, from 0 to 1. Text scores are NaN where nothing is said.
    """
    chain = Chain({CONCATENATED: detectors[CONCATENATED]})
    scores = chain.scores
    scores["A_CL6_6"] = (features + detectors[CONCATENATED]) / 2
    if "A_CL5_5" in wanted:
        _add_context(chain, base, folds)
    if "A_CL4_4" in wanted:
        scores |= {PYRAMID: detectors[PYRAMID], "A_CL4_4": (scores["A_CL5_5"] + detectors[PYRAMID]) / 2}
    if "A_CL3_3" in wanted:
        _add_text(chain, base, detectors[TEXT])
    if "A_CL2_2" in wanted:
        _add_best(chain, base, "A_CL2_2")
    if "A_CL1_1" in wanted:
        scores[EMD] = detectors[EMD]
        _add_best(chain, base, "A_CL1_1")
    return chain


def _add_context(chain: Chain, base: Runs, folds: int) -> None:
    before, split = chain.scores["A_CL6_6"], base.subshots.split
    rows = np.flatnonzero((split == TRAIN) | (split == "validation"))
    context = fuse_context(before, base.labels[rows], rows, base.subshots.group[rows], folds)
    chain.scores[CONTEXT] = context.scores
    chain.scores["A_CL5_5"] = np.where(context.gains > 0, (before + context.scores) / 2, before)
    partition = " and ".join(np.unique(split[rows]).tolist())
    for concept, gain in zip(base.concepts, context.gains.tolist(), strict=True):
        chosen = f"context, rounds: {context.rounds}" if gain > 0 else "no context"
        chain.choices.append(IngredientChoice("A_CL5_5", concept, chosen, partition, max(gain, 0.0)))


def _add_text(chain: Chain, base: Runs, text: np.ndarray) -> None:
    visual, silent = chain.scores["A_CL4_4"], np.isnan(text)
    if not silent.all():
        chain.scores[TEXT] = np.where(silent, 0.5, text)
    pull, weights, judge = np.where(silent, 0, text - visual), [], _Judge(base, "fusion")
    for column, concept in enumerate(base.concepts):
        best, partition, gain = judge.best(column, visual[:, column] + np.outer(TEXT_WEIGHTS, pull[:, column]))
        weights.append(TEXT_WEIGHTS[best])
        chain.choices.append(IngredientChoice("A_CL3_3", concept, f"text weight {weights[-1]:g}", partition, gain))
    chain.scores["A_CL3_3"] = visual + pull * weights


def _add_best(chain: Chain, base: Runs, run: str) -> None:
    names, judge, columns = MADE_OF[run], _Judge(base, "selection"), []
    for column, concept in enumerate(base.concepts):
        candidates = [chain.scores[name][:, column] for name in names]
        best, partition, gain = judge.best(column, candidates)
        columns.append(candidates[best])
        chain.choices.append(IngredientChoice(run, concept, names[best], partition, gain))
    chain.scores[run] = np.column_stack(columns)


class _Judge:
    """Compares by the AP of shots. The train partition stands in for a concept that lacks a class in its own."""

    def __init__(self, base: Runs, partition: str) -> None:
        self._labels = base.labels
        rows = {name: np.flatnonzero(base.subshots.split == name) for name in (partition, TRAIN)}
        self._partitions = [(name, held, base.subshots[held]) for name, held in rows.items() if len(held)]

    def best(self, column: int, candidates: Sequence[np.ndarray] | np.ndarray) -> tuple[int, str, float]:
        """Which is best, the first of equals; on what partition; and by how much it beats the first."""
        for name, rows, subshots in self._partitions:
            truth = subshots.shot_maxima(self._labels[rows, column])
            if (truth > 0).any() and (truth < 0).any():
                judged = truth != 0
                aps = [average_precision(truth[judged], subshots.shot_maxima(c[rows])[judged]) for c in candidates]
                return int(np.argmax(aps)), name, max(aps) - aps[0]
        return 0, "", 0.0
