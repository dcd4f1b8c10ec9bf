"""Concepts that are defined by their name alone, through a model that puts pictures and texts in one space.

With c the cosine between a keyframe and a name, the score is sigmoid((c - μ) / σ), where μ and σ are that name's over
the collection. Cosines of different names are not comparable; this puts them on the scale of trained detectors.
"""

import numpy as np

from vidence.concepts.search.query import words_of
from vidence.learn.concept.fusion import sigmoid
from vidence.learn.kernel_scaling import standardise


def text_of(name: str) -> str:
    """What the model reads: it was trained on plain words in lower case."""
    return " ".join(words_of(name))


def named_scores(cosines: np.ndarray) -> np.ndarray:
    """From keyframes x names to scores from 0 to 1. A name's scores do not depend on the other names."""
    scores = np.empty(cosines.shape, np.float32)
    for name, strided in enumerate(cosines.T):
        column = strided.astype(np.float64)
        scores[:, name] = sigmoid(standardise(column, column.mean(), column.std()))
    return scores
