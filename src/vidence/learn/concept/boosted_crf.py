"""Context fusion by a boosted conditional random field: a reconstruction, as Columbia374 only outlines it.

Each concept i has the score H = F + G and the belief b = 1 / (1 + exp(-2H)). F comes from the scores p of all
detectors, and G from the beliefs about all concepts. A round of Real AdaBoost adds a term to each, under the weights
w = exp(-y H) of the learning shots, as a share of half the log-odds of a weighted classifier:

    G   two Gaussians of one variance along u_i = Σ_j R_ij z(b_j), with R the correlation of the labels
    F   a Parzen window: Σ k w over the positive neighbours against that over the negative ones

z standardises. Neighbours are those of the highest cosine between the vectors z(p⁴), which stand in for the first
beliefs; the power keeps what the detectors found and mutes the order of what they did not. k = exp(12 cosine), scaled
to sum to 1. A learning shot has no neighbours in its own group, since a new shot will have none either.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from vidence.learn.concept.fusion import sigmoid
from vidence.learn.concept.samples import number_groups
from vidence.learn.folds import shot_folds
from vidence.learn.kernel_scaling import standardise
from vidence.metrics.ranking import average_precision, mean_average_precision

MAX_ROUNDS = 4
_POWER, _NEIGHBOURS, _SHARPNESS = 4, 64, 12.0
_PRIOR_WEIGHT = 2.0  # of the whole learning set, against 1 for the neighbours
_BELIEF_STEP, _DETECTOR_STEP = 0.25, 0.5
_MAX_LOG_ODDS, _TINY = 8.0, 1e-9
_ENTRIES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Context:
    scores: np.ndarray
    """Shots x concepts, from 0 to 1. Those of the learning shots are out of fold."""
    rounds: int
    gains: np.ndarray
    """By concept: what averaging with these scores adds to the detector's AP, in cross-validation."""


def fuse_context(
    scores: np.ndarray, labels: np.ndarray, learning: np.ndarray, groups: np.ndarray, folds: int
) -> Context:
    """`scores` lie from 0 to 1, and come from detectors that did not see their shot.

    `labels` and `groups` are those of the rows `learning`, which hold two groups or more.
    """
    groups, known = number_groups(groups), scores[learning]
    fold_of = shot_folds(np.ones(len(groups)), groups, folds)
    unseen = np.empty((MAX_ROUNDS, *known.shape), np.float32)
    for fold in np.unique(fold_of):
        held = fold_of == fold
        for number, H in enumerate(_boost(known[~held], labels[~held], groups[~held], known[held], MAX_ROUNDS)):
            unseen[number, held] = H

    def precisions(values: np.ndarray) -> np.ndarray:
        return np.array([average_precision(y[y != 0], v[y != 0]) for y, v in zip(labels.T, values.T, strict=True)])

    fused = [precisions(known + _unit(H, H)) for H in unseen]
    best = int(np.argmax([mean_average_precision(aps) for aps in fused]))
    others = np.setdiff1d(np.arange(len(scores)), learning)
    context = np.empty(scores.shape, np.float32)
    context[learning] = unseen[best]
    for H in _boost(known, labels, groups, scores[others], best + 1):
        context[others] = H
    return Context(_unit(context, unseen[best]), best + 1, fused[best] - precisions(known))


def _unit(H: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    return sigmoid(standardise(H, unseen.mean(axis=0, dtype=np.float64), unseen.std(axis=0, dtype=np.float64)))


def _boost(
    known: np.ndarray, labels: np.ndarray, groups: np.ndarray, new: np.ndarray, rounds: int
) -> Iterator[np.ndarray]:
    """H of the `new` shots after each round, less the classes' prior."""
    size, positive, negative = len(known), labels > 0, labels < 0

    def standardised(values: np.ndarray) -> np.ndarray:
        return (values - values[:size].mean(axis=0)) / (values[:size].std(axis=0) + _TINY)

    def weights() -> tuple[np.ndarray, np.ndarray]:
        w = np.exp(np.clip(-labels * H[:size], -2 * _MAX_LOG_ODDS, 2 * _MAX_LOG_ODDS))
        w /= w.sum(axis=0)
        return w * positive, w * negative

    beliefs = standardised(np.vstack([known, new], dtype=np.float32) ** _POWER)
    window, edges = _parzen_window(beliefs, groups), _correlations(labels)
    prior = (np.log((positive.sum(axis=0) + 0.5) / (negative.sum(axis=0) + 0.5)) / 2).astype(np.float32)
    H = np.tile(prior, (len(beliefs), 1))
    for _ in range(rounds):
        H += _BELIEF_STEP / 2 * _gaussian_log_odds(beliefs @ edges, *weights())
        above, below = (window @ w + _PRIOR_WEIGHT * w.mean(axis=0) + _TINY / size for w in weights())
        H += _DETECTOR_STEP / 2 * np.clip(np.log(above / below), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        beliefs = standardised(expit(2 * H))
        yield H[size:] - prior


def _correlations(labels: np.ndarray) -> np.ndarray:
    """An unlabelled shot counts as the concept's mean."""
    labelled = labels != 0
    centred = ((labels - labels.sum(axis=0) / np.maximum(labelled.sum(axis=0), 1)) * labelled).astype(np.float32)
    centred /= np.linalg.norm(centred, axis=0) + _TINY
    return np.asarray(centred.T @ centred)


def _gaussian_log_odds(u: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """The weights are those of the first rows of `u`."""
    seen, ups, downs = u[: len(positive)], positive.sum(axis=0) + _TINY, negative.sum(axis=0) + _TINY
    high, low = (positive * seen).sum(axis=0) / ups, (negative * seen).sum(axis=0) / downs
    variance = (positive * (seen - high) ** 2 + negative * (seen - low) ** 2).sum(axis=0) / (ups + downs)
    log_odds = (high - low) / (variance + _TINY) * (u - (high + low) / 2) + np.log(ups / downs)
    return np.asarray(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))


def _parzen_window(vectors: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    """All shots x the learning shots, which come first and have the `groups`."""
    size, count = len(groups), min(_NEIGHBOURS, len(groups))
    directions = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY)
    own_group = np.append(groups, np.full(len(vectors) - size, -1))
    neighbours, shares = np.empty((len(vectors), count), np.int32), np.empty((len(vectors), count), np.float32)
    step = max(_ENTRIES_AT_ONCE // size, 64)
    for first in range(0, len(vectors), step):
        rows = slice(first, first + step)
        cosines = directions[rows] @ directions[:size].T
        cosines[own_group[rows, None] == groups] = -np.inf
        neighbours[rows] = np.argpartition(cosines, -count, axis=1)[:, -count:]
        shares[rows] = np.exp(_SHARPNESS * np.take_along_axis(cosines, neighbours[rows], axis=1))
    shares /= shares.sum(axis=1, keepdims=True) + _TINY
    return sparse.csr_array(
        (shares.ravel(), neighbours.ravel(), np.arange(len(vectors) + 1) * count), (len(vectors), size)
    )
