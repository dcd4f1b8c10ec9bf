"""Train a bundle of concepts for one ingredient of Table 2's runs, and score every subshot."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vidence.concepts.subshots import Subshots
from vidence.concepts.table2.ingredients import CONCATENATED, EMD, PYRAMID, TEXT
from vidence.concepts.table2.pictures import LEXICON_SIZES
from vidence.concepts.table2.spoken import spoken_words
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.transcripts import read_transcript
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bank_detector import BankSettings, Detector, untrainable
from vidence.learn.bank_training import train_detectors
from vidence.learn.concept.pairwise import PairwiseKernel
from vidence.learn.concept.text import score_text, tf_idf, train_text_detectors, word_weights
from vidence.learn.kernel.emd import emd_distances
from vidence.learn.kernel.pyramid import pyramid_distances, spatial_pyramids
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm, score_detectors
from vidence.pipeline.concepts.detector_cache import cached_detectors
from vidence.pipeline.concepts.outputs import IngredientScores, LabelledSubshots
from vidence.pipeline.concepts.subshot_rows import gather
from vidence.pipeline.engine import current_job
from vidence.pipeline.engine.shards import Shard

_SUBSHOTS_AT_ONCE = 4096


class _Learner(NamedTuple):
    content: str
    """A digest of what it trains on."""
    train: Callable[[np.ndarray, BankSettings, np.ndarray], Iterator[tuple[int, Detector]]]
    score: Callable[[Sequence[RbfSvm], Any], np.ndarray]


def run(
    parts: list[LabelledSubshots],
    descriptions: list[Shard],
    method: str,
    concepts: list[str],
    settings: dict[str, Any],
    memory_mb: int,
    transcripts: dict[str, list[str]],
) -> IngredientScores:
    """`method` is a feature or an ingredient. `descriptions` hold the words or frames that it may need."""
    stored = {part.role: part for part in parts}
    tables = {role: part.subshots for role, part in stored.items() if len(part.subshots)}
    limits = memory_mb * 2**20, current_job.threads
    if method == TEXT:
        inputs, learner = _text(tables, transcripts)
    elif method in (PYRAMID, EMD):
        inputs = {part: gather(descriptions, table) for part, table in tables.items()}
        learner = {PYRAMID: _pyramids, EMD: _frames}[method](inputs[TRAIN], *limits)
    else:
        features = list(DIMENSIONS) if method == CONCATENATED else [method]
        inputs = {part: np.hstack([stored[part].features[name] for name in features]) for part in tables}
        learner = _vectors(inputs[TRAIN], *limits)

    Y, groups, bank = stored[TRAIN].labels_of(concepts), tables[TRAIN].group, BankSettings(**settings)
    columns = sorted(set(range(len(concepts))) - set(untrainable(Y, bank.min_positives)))
    if not columns:
        return IngredientScores(method, [], *[np.empty(0)] * 3)
    key = digest(learner.content, groups.tolist(), settings | {"min_positives": 1}, code_digest(__name__))
    detectors = list(cached_detectors(method, key, Y, columns, lambda y: learner.train(y, bank, groups)).values())
    scores = []
    for part, rows in inputs.items():
        if part == TRAIN:
            scores.append(np.column_stack([detector.out_of_fold for detector in detectors]))
        else:
            pieces = range(0, rows.shape[0], _SUBSHOTS_AT_ONCE)
            scores += [learner.score(detectors, rows[first : first + _SUBSHOTS_AT_ONCE]) for first in pieces]
    means, deviations = np.array([(detector.mean, detector.deviation) for detector in detectors]).T
    return IngredientScores(method, [concepts[c] for c in columns], np.concatenate(scores), means, deviations)


def _vectors(X: np.ndarray, memory: int, threads: int) -> _Learner:
    scaler = Scaler.fit(X)
    scaled = scaler(X)
    return _Learner(
        array_digest(X),
        partial(train_detectors, scaled, memory=memory, threads=threads),
        lambda machines, rows: score_detectors(machines, scaled, rows, scaler, threads),
    )


def _pairwise(
    kernel: PairwiseKernel, prepare: Callable[[np.ndarray], np.ndarray], X: np.ndarray, memory: int, threads: int
) -> _Learner:
    prepared = prepare(X)
    return _Learner(
        array_digest(X),
        partial(kernel.train, prepared, memory=memory, threads=threads),
        lambda machines, rows: kernel.score(machines, prepared, prepare(rows), threads),
    )


def _pyramids(words: np.ndarray, memory: int, threads: int) -> _Learner:
    kernel = PairwiseKernel(pyramid_distances, exponential=False)
    return _pairwise(kernel, partial(spatial_pyramids, sizes=LEXICON_SIZES), words, memory, threads)


def _frames(frames: np.ndarray, memory: int, threads: int) -> _Learner:
    scaler = Scaler.fit(frames.reshape(-1, frames.shape[2]))
    return _pairwise(PairwiseKernel(emd_distances, exponential=True), scaler, frames, memory, threads)


def _text(tables: dict[str, Subshots], files: dict[str, list[str]]) -> tuple[dict[str, Any], _Learner]:
    everything, inputs, first = Subshots.join(list(tables.values())), {}, 0
    words, _ = spoken_words(everything, lambda v: [cue for path in files.get(v, ()) for cue in read_transcript(path)])
    X = tf_idf(words, word_weights(words[np.flatnonzero(everything.split == TRAIN)]))
    for part, table in tables.items():
        inputs[part], first = X[first : first + len(table)], first + len(table)
    train = inputs[TRAIN]
    content = array_digest(train.data, train.indices.astype(np.int64), train.indptr.astype(np.int64))
    return inputs, _Learner(content, partial(train_text_detectors, train), score_text)
