"""The sections that tune each feature."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from vidence.config.base import ConfigPath, Section, beside_config


class Words(Section):
    words: int = Field(default=5000, ge=2, le=65536)
    """The size of the k-means codebook."""
    samples: int = Field(default=200_000, ge=100, le=20_000_000)
    """How many descriptors of training videos the codebook is trained on."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sample and k-means."""
    normalise: Literal["sqrt", "l1", "l2"] = "sqrt"
    """How word counts become a frame's vector. `sqrt` is the square root of L1-normalised counts."""


class SiftBow(Words):
    step: int = Field(default=10, ge=2, le=100)
    """Pixels between descriptors, on the 320x240 frame."""
    bin_size: int = Field(default=8, ge=2, le=50)
    """The side of one of a descriptor's 4x4 cells, in pixels."""
    window: Literal["flat", "gaussian"] = "flat"
    """VLFeat's flat approximation of the Gaussian window, or the window itself."""
    engine: Literal["fast", "reference"] = "fast"
    """`reference` computes the descriptors with cyvlfeat."""


class MfccBow(Words):
    words: int = Field(default=1000, ge=2, le=65536)
    """The size of the k-means codebook."""


class Encoder(Section):
    model: str | None = None
    """The model behind the feature `encoder`: a Hugging Face name, or a folder."""

    @field_validator("model")
    @classmethod
    def _folder_beside_config(cls, model: str, info: ValidationInfo) -> str:
        folder = beside_config(Path(model), info)
        return str(folder) if folder.is_dir() else model


class Precomputed(Section):
    folder: ConfigPath | None = None
    """Where each video's `.npy` or `.npz` lies, named by its id or as its file is; namesakes lie in folders like the
    videos', as `diving/1.npy`. Without it, each path in the data set is such a file."""
    key: str | None = None
    """The array to take from an .npz that holds several. Default: `features`."""
    normalise: Literal["l2", "standardise", "none"] = "l2"
    """`l2` gives every frame unit length; `standardise` z-scores each column on the training videos."""
