"""Context reranking, reconstructed from the outline in Section 3.2 of the Columbia374 report.

The top of a first ranking s stands in for the relevant shots (y = 1), and a sample of the rest for the others. The
context is the concepts whose binned scores b tell most about y:

    I(y; b) = Σ p(y, b) log(p(y, b) / (p(y) p(b)))

An RBF SVM on their scores gives each shot a value f, from the folds that do not hold it. The new score is
(s + sigmoid((f - μ) / σ)) / 2, with μ and σ over all the shots.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from vidence.errors import InputError
from vidence.learn.bank_detector import BankSettings
from vidence.learn.bank_training import train_detectors
from vidence.learn.concept.fusion import sigmoid
from vidence.learn.kernel_scaling import Scaler, standardise

MIN_POSITIVES, MAX_POSITIVES, NEGATIVES_PER_POSITIVE = 10, 1200, 3
MIN_SHOTS = MIN_POSITIVES * (1 + NEGATIVES_PER_POSITIVE)
_MOST_BINS, _SHOTS_PER_BIN = 20, 10


@dataclass(frozen=True)
class Reranking:
    """The defaults did best on training data in `benchmarks.search_quality`."""

    top_share: float = 0.04
    """The share of the shots that is taken as relevant."""
    concepts: int = 75
    """The size of the context."""
    with_matched: bool = True
    """Whether the concepts that the query matched may be part of it."""


def rerank(
    first: np.ndarray, scores: Sequence[np.ndarray], shots: np.ndarray, matched: Collection[int], settings: Reranking
) -> tuple[np.ndarray, list[int]]:
    """The new scores of `shots`, whose first ones are `first`, and the context, most telling concept first.

    `scores` holds each concept's scores for the whole index.
    """
    if len(first) < MIN_SHOTS:
        raise InputError(f"reranking learns from {MIN_SHOTS} shots or more, and there are {len(first)}")
    labels = _pseudo_labels(first, settings.top_share)
    sample = np.flatnonzero(labels)
    allowed = [concept for concept in range(len(scores)) if settings.with_matched or concept not in matched]
    if not allowed:
        return first, []
    information = np.array([mutual_information(scores[c][shots[sample]], labels[sample] > 0) for c in allowed])
    context = [allowed[place] for place in np.argsort(-information, kind="stable")[: settings.concepts]]

    features = np.stack([scores[concept][shots] for concept in context], axis=1)
    one_cell = BankSettings(C=[1.0], gamma=[1 / len(context)], negatives=1.0, min_positives=MIN_POSITIVES)
    ((_, detector),) = train_detectors(Scaler.fit(features[sample])(features), labels[:, None], one_cell)
    values = detector.out_of_fold.astype(np.float64)
    return (first + sigmoid(standardise(values, values.mean(), values.std()))) / 2, context


def mutual_information(values: np.ndarray, labels: np.ndarray) -> float:
    """In nats, between boolean labels and values in bins of equal count."""
    bins = int(np.clip(len(values) // _SHOTS_PER_BIN, 2, _MOST_BINS))
    edges = np.sort(values)[np.arange(1, bins) * len(values) // bins]
    cells = 2 * np.searchsorted(edges, values, "right") + labels
    joint = np.bincount(cells, minlength=2 * bins).reshape(bins, 2) / len(values)
    independent, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    return float(np.sum(joint[seen] * np.log(joint[seen] / independent[seen])))


def _pseudo_labels(first: np.ndarray, top_share: float) -> np.ndarray:
    count = int(np.clip(round(top_share * len(first)), MIN_POSITIVES, MAX_POSITIVES))
    top, rest = np.split(np.argsort(-first, kind="stable"), [count])
    labels = np.zeros(len(first), np.int8)
    labels[top] = 1
    labels[np.random.default_rng(0).permutation(rest)[: NEGATIVES_PER_POSITIVE * count]] = -1
    return labels
