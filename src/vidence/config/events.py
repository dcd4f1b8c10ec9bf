"""The `events` section."""

from typing import TYPE_CHECKING, Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from vidence.config.base import OneOrMore, Section
from vidence.features.registry import FEATURES
from vidence.learn.methods.registry import METHODS, method_named

T = TypeVar("T")


def _distinct(values: list) -> list:
    return [value for position, value in enumerate(values) if value not in values[:position]]


Several = Annotated[list[T], OneOrMore, AfterValidator(_distinct), Field(min_length=1)]
Cost = Annotated[float, Field(gt=0, le=1e6)]
if TYPE_CHECKING:
    FeatureName = str
    MethodName = str
else:
    FeatureName = Literal[*FEATURES]
    MethodName = Literal[METHODS]
PAPER_GRID = [0.01, 0.1, 1.0, 10.0, 100.0]
Granularities = Several[PositiveInt | Literal["shot", "video"]]
_HISTOGRAM_KERNELS = ("chi2", "intersection")


def _usable_as_variant(name: str) -> str:
    if not (name.isascii() and name.replace("_", "").isalnum()) or len(name) > 40:
        raise ValueError("a variant's name becomes part of file names: use up to 40 letters, digits and '_'")
    if name in (*METHODS, "best"):
        raise ValueError(f"`{name}` already names an entry of the tables: choose another name")
    return name


class Variant(Section):
    """A method with settings of its own, as an entry of `events.variants`."""

    method: MethodName
    """The learner."""
    kernel: Literal["linear", "rbf", "chi2", "intersection"] = "linear"
    """`chi2` and `intersection` are for histograms. Time grows with the square of the number of frames."""
    gamma: Annotated[PositiveFloat, Field(allow_inf_nan=False)] = 1.0
    """The γ of `rbf` and `chi2`. The default suits frames of unit length, as all normalised features have."""
    feature_map: Literal["chi2", "intersection"] | None = None
    """Approximate an additive kernel for histograms with a linear model."""
    granularities: Granularities | None = None
    """Default: `events.granularities`."""
    features: Several[FeatureName] | None = None
    """Run it on just these of `events.features`."""
    C: Several[Cost] | None = None
    """Default: `events.C`."""
    Cp: Several[Cost] | None = None
    """Default: `events.Cp`."""

    @property
    def needs_histograms(self) -> bool:
        return self.kernel in _HISTOGRAM_KERNELS or self.feature_map is not None

    @model_validator(mode="after")
    def _settings_suit_the_method(self) -> Self:
        if self.kernel != "linear" and self.feature_map:
            raise ValueError("give either a `kernel` or a `feature_map`")
        method = method_named(self.method)
        if self.kernel != "linear" and not method.sees_frames:
            raise ValueError(f"a kernel scores frames, and `{self.method}` never sees one: use a `feature_map`")
        if self.granularities and method.granularities:
            raise ValueError(f"`{self.method}` takes no `granularities`: its instances are fixed")
        if self.Cp and not method.has_Cp:
            raise ValueError(f"`{self.method}` takes no `Cp`")
        if self.gamma != 1 and self.kernel not in ("rbf", "chi2"):
            raise ValueError("only the kernels `rbf` and `chi2` take `gamma`")
        return self


class Events(Section):
    interval: Annotated[PositiveFloat, Field(allow_inf_nan=False)] = 2.0
    """Seconds between sampled frames."""
    features: Several[FeatureName] = Field(default=["sift_bow"])
    """What describes a frame. Every method is run on each."""
    methods: Several[MethodName] = Field(default=["video_bow", "mi_svm_instance", "mi_svm_bag", "psvm", "multi_psvm"])
    """The learners to compare. mi-SVM is `mi_svm_instance` and MI-SVM is `mi_svm_bag`."""
    variants: dict[Annotated[str, AfterValidator(_usable_as_variant)], Variant] = Field(default={})
    """Further entries of the tables: methods with a kernel, a feature map or granularities of their own."""
    fusion: Annotated[list[Literal["late", "joint"]], OneOrMore] = Field(default=[])
    """With several features: `late` weighs their detectors' scores, and `joint` trains one model on all of them."""
    granularities: Granularities = Field(default=[1, "video"])
    """The instances of `multi_psvm`: window lengths in frames, `shot` for the frames between two cuts, and `video`
    for the whole video."""
    granularity_study: Several[Granularities] = Field(
        default=[[1], ["video"], [1, "video"], [1, 3, "video"], [1, 3, 5, "video"]]
    )
    """The sets of granularities that the target `granularity_study` compares, on the first feature."""
    C: Several[Cost] = Field(default=PAPER_GRID)
    """The costs of the hinge loss to cross-validate."""
    Cp: Several[Cost] = Field(default=PAPER_GRID)
    """The costs of the proportion loss to cross-validate, for `psvm` and `multi_psvm`."""
    folds: int = Field(default=3, ge=2)
    """Cross-validation folds. An event with positives in fewer groups than this is skipped and listed."""
    pooling: Literal["auto", "paper", "mean", "max", "top_k"] = "auto"
    """How frame scores become a video's score. `auto` takes whichever cross-validates best; `paper` is `max` for
    mi-SVM and MI-SVM, and the weighted mean for the rest."""
    k: PositiveInt = 3
    """The number of best frames that `top_k` averages."""
    only: Several[str] | None = None
    """Train just these events."""
    engine: Literal["fast", "reference"] = "fast"
    """`reference` solves every SVM with LIBLINEAR."""
    kernel_memory_mb: PositiveInt = 1024
    """The memory in which a job keeps kernel rows. Results do not depend on it."""
    seed: int = Field(default=0, ge=0)
    """Seeds the folds and the bootstrap."""

    def conflicts(self) -> list[str]:
        """What is wrong between keys."""
        problems = []
        for name, variant in self.variants.items():
            for feature in variant.features or self.features:
                if feature not in self.features:
                    problems.append(f"`events.variants.{name}.features`: `{feature}` is not in `events.features`")
                elif variant.needs_histograms and not FEATURES[feature].may_be_histogram:
                    problems.append(
                        f"`events.variants.{name}` is for histograms, and `{feature}` is none: "
                        "list the others under the variant's `features`"
                    )
        return problems
