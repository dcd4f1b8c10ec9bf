"""The learner of each ingredient of Table 2's runs, and its scores for every subshot."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from vidence.concepts.subshots import LabelledSubshots, Subshots
from vidence.concepts.table2.ingredients import CONCATENATED, EMD, PYRAMID, TEXT
from vidence.concepts.table2.pictures import LEXICON_SIZES
from vidence.concepts.table2.spoken import spoken_words
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.transcripts import read_transcript
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bank_detector import Detector
from vidence.learn.bank_training import Learner, rbf_learner
from vidence.learn.concept.pairwise import PairwiseKernel
from vidence.learn.concept.text import score_text, tf_idf, train_text_detectors, word_weights
from vidence.learn.kernel.emd import emd_distances
from vidence.learn.kernel.pyramid import pyramid_distances, spatial_pyramids
from vidence.learn.kernel_scaling import Scaler

_SUBSHOTS_AT_ONCE = 4096


def ingredient_learner(
    method: str,
    roles: Sequence[LabelledSubshots],
    pictures: Mapping[str, np.ndarray],
    transcripts: Mapping[str, Sequence[str]],
    memory: int,
    threads: int,
) -> tuple[Learner, list[Any]]:
    """The learner of a feature or an ingredient, and what it sees of each role's subshots. The first role trains.

    By video, `pictures` has the words for PYRAMID or the frames for EMD, and `transcripts` the files for TEXT.
    """
    roles = [role for role in roles if len(role.subshots)]
    if method == TEXT:
        inputs = _word_vectors([role.subshots for role in roles], transcripts)
        X = inputs[0]
        content = array_digest(X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64))
        key = digest(content, code_digest(train_text_detectors.__module__))
        return Learner(key, partial(train_text_detectors, X), score_text), inputs
    if method in (PYRAMID, EMD):
        inputs = [np.concatenate([pictures[v] for v in dict.fromkeys(role.subshots.video.tolist())]) for role in roles]
        return _pairwise_learner(method, inputs[0], memory, threads), inputs
    features = list(DIMENSIONS) if method == CONCATENATED else [method]
    inputs = [np.hstack([role.features[name] for name in features]) for role in roles]
    return rbf_learner(inputs[0], memory, threads), inputs


def unseen_scores(learner: Learner, detectors: Sequence[Detector], inputs: Sequence[Any]) -> np.ndarray:
    """All subshots x detectors. Those of the training role, which comes first, are out of fold."""
    scores = [np.column_stack([detector.out_of_fold for detector in detectors])]
    for rows in inputs[1:]:
        pieces = range(0, rows.shape[0], _SUBSHOTS_AT_ONCE)
        scores += [learner.score(detectors, rows[first : first + _SUBSHOTS_AT_ONCE]) for first in pieces]
    return np.concatenate(scores)


def _pairwise_learner(method: str, X: np.ndarray, memory: int, threads: int) -> Learner:
    kernel = PairwiseKernel(emd_distances if method == EMD else pyramid_distances, exponential=method == EMD)
    prepare = Scaler.fit(X.reshape(-1, X.shape[2])) if method == EMD else partial(spatial_pyramids, sizes=LEXICON_SIZES)
    prepared, code = prepare(X), code_digest(PairwiseKernel.__module__, kernel.distances.__module__)
    return Learner(
        digest(array_digest(prepared), kernel.exponential, code),
        partial(kernel.train, prepared, memory=memory, threads=threads),
        lambda svms, shots: kernel.score(svms, prepared, prepare(shots), threads),
    )


def _word_vectors(tables: Sequence[Subshots], files: Mapping[str, Sequence[str]]) -> list[Any]:
    """A sparse matrix for each table."""
    subshots = Subshots.join(tables)
    words, _ = spoken_words(subshots, lambda v: [cue for path in files.get(v, ()) for cue in read_transcript(path)])
    X = tf_idf(words, word_weights(words[np.flatnonzero(subshots.split == TRAIN)]))
    return [X[first:end] for first, end in pairwise(np.cumsum([0, *map(len, tables)]).tolist())]
