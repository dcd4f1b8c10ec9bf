"""The whole config: the source of the defaults, the schema and the reference page."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveInt

from vidence.config.base import ConfigPath, Section
from vidence.config.concepts import Concepts
from vidence.config.datasets import Dataset
from vidence.config.events import Events, Several
from vidence.config.features import Encoder, MfccBow, Precomputed, SiftBow
from vidence.features.registry import FEATURES


def _usable_as_folder(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "._-" for letter in name)) or len(name) > 60:
        raise ValueError("a data set's name becomes a folder: use up to 60 letters, digits, '.', '_' and '-'")
    if name.lower() == "published":
        raise ValueError("results/published is never written to: choose another name")
    return name


class Jobs(Section):
    videos_per_job: PositiveInt | Literal["auto"] = "auto"
    """How many videos one job extracts. Results do not depend on it."""
    cells_per_job: PositiveInt | Literal["auto"] = "auto"
    """How many (C, Cp) cells of one event and method one job cross-validates. Results do not depend on it."""
    concepts_per_job: PositiveInt | Literal["auto"] = "auto"
    """How many concepts one job trains on one feature. Results do not depend on it."""
    max_failed_share: float = Field(default=0.1, ge=0, le=1)
    """The run stops when more than this share of the videos, and more than one, cannot be read."""


class Plots(Section):
    formats: Several[Literal["png", "pdf", "svg"]] = Field(default=["png"])
    """The file types of the figures."""
    dpi: int = Field(default=130, ge=50, le=600)
    """The resolution of PNG figures."""
    evidence_frames: int = Field(default=16, ge=0, le=64)
    """How many top frames are shown per event."""


class PublishedTables(Section):
    folder: ConfigPath | None = None
    """The folder that holds `mil/` and `proportions/`. docs/benchmarks.md lists their files."""
    repeats: int = Field(default=1, ge=1, le=100)
    """How often the ∝SVM's cross-validation is repeated with new folds and bags. Yu et al. took 5."""


class Config(Section):
    datasets: dict[Annotated[str, AfterValidator(_usable_as_folder)], Dataset] = Field(min_length=1)
    """The data sets to run, by name. Results go to `results/<name>/`."""
    events: Events = Events()
    """Event detection."""
    concepts: Concepts = Concepts()
    """The bank of concept detectors."""
    sift_bow: SiftBow = SiftBow()
    """Dense SIFT words."""
    mfcc_bow: MfccBow = MfccBow()
    """Audio words."""
    encoder: Encoder = Encoder()
    """A pretrained encoder other than `dinov2` and `siglip`."""
    precomputed: Precomputed = Precomputed()
    """Your own per-frame arrays."""
    published_tables: PublishedTables = PublishedTables()
    """The target `published_tables`, which measures the learners on their authors' benchmarks."""
    jobs: Jobs = Jobs()
    """How work is divided."""
    plots: Plots = Plots()
    """Figures. Changing these only redraws."""

    def feature_keys(self, name: str) -> dict[str, Any]:
        """A feature's `normalise` and `model` from the registry, and over them the keys of its section."""
        kind, section = FEATURES[name], getattr(self, name, None)
        keys = {"normalise": kind.normalise} | ({"model": kind.model} if kind.is_pretrained else {})
        return keys | (section.model_dump() if isinstance(section, Section) else {})
