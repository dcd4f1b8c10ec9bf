"""Every feature that `events.features` can name, and all that is known of it without loading its code.

The config and the planner read this, so it imports nothing. It is part of no cache key: what it says reaches the jobs
as their settings.
"""

from typing import Literal, NamedTuple


class FeatureKind(NamedTuple):
    """A section of the config with the feature's name adds its keys to the extractor's settings."""

    module: str
    """It has an `Extractor`. The feature's cache key covers this module with all that it imports."""
    normalise: Literal["none", "standardise", "l2", "l1", "sqrt"] = "none"
    """How its rows become vectors, unless its section has this key."""
    may_be_histogram: bool = False
    has_codebook: bool = False
    """Its section is a `Words`, and its module has `sample_descriptors`."""
    is_pretrained: bool = False
    model: str | None = None
    """The Hugging Face name of its weights, unless its section has this key."""
    reads_arrays: bool = False
    """It reads .npy and .npz files in place of videos."""
    reference_library: str = ""
    """What `engine: reference` in its section imports."""


_HERE = "vidence.features.extractors."
FEATURES = {
    "sift_bow": FeatureKind(_HERE + "sift_bow", may_be_histogram=True, has_codebook=True, reference_library="cyvlfeat"),
    "gcm": FeatureKind(_HERE + "gcm", "standardise"),
    "edh": FeatureKind(_HERE + "edh", "standardise"),
    "gbr": FeatureKind(_HERE + "gbr", "standardise"),
    "dinov2": FeatureKind(_HERE + "pretrained", is_pretrained=True, model="facebook/dinov2-small"),
    "siglip": FeatureKind(_HERE + "pretrained", is_pretrained=True, model="google/siglip-base-patch16-224"),
    "encoder": FeatureKind(_HERE + "pretrained", is_pretrained=True),
    "precomputed": FeatureKind(_HERE + "arrays", may_be_histogram=True, reads_arrays=True),
    "mfcc_bow": FeatureKind(_HERE + "mfcc_bow", may_be_histogram=True, has_codebook=True),
}
