"""Frames to vectors."""

from vidence.lazy import lazy_names

_HOMES = {
    "Codebook": "vidence.features.words.codebook",
    "dense_sift": "vidence.features.sift",
    "train_codebook": "vidence.features.words.kmeans",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
