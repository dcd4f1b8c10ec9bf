"""One way to train and apply concept detectors, whatever describes the shots."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vidence.fingerprint import array_digest, code_digest, digest
from vidence.learn.bank_detector import BankSettings, Detector
from vidence.learn.bank_training import train_detectors
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm, score_detectors


class Learner(NamedTuple):
    key: str
    """A digest of the numbers that it trains on, and of the code that trains."""
    train: Callable[[np.ndarray, BankSettings, np.ndarray], Iterator[tuple[int, Detector]]]
    """From labels, settings and groups, as `train_detectors`."""
    score: Callable[[Sequence[RbfSvm], Any], np.ndarray]
    """Raw decision values of further shots, shots x detectors."""


def rbf_learner(X: np.ndarray, memory: int, threads: int) -> Learner:
    scaler = Scaler.fit(X)
    scaled = scaler(X)
    return Learner(
        digest(array_digest(scaled), code_digest(train_detectors.__module__)),
        partial(train_detectors, scaled, memory=memory, threads=threads),
        lambda svms, shots: score_detectors(svms, scaled, shots, scaler, threads),
    )
