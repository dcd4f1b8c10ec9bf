"""The methods and variants that a config asks for on some features, as the training jobs take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vidence.config.events import Variant
from vidence.config.run import Config
from vidence.learn.methods.registry import method_code, method_named

_COPIES_FOR_A_MAP = 6  # up to five values for each, and the squares


@dataclass(frozen=True)
class PlannedMethod:
    settings: dict[str, Any]
    """The arguments of `Trainer`, and only those that this method reads, so that no other edit retrains it."""
    cells: list[tuple[float, float | None]]

    @property
    def code(self) -> str:
        return method_code(self.settings["method"])

    @property
    def needs_cuts(self) -> bool:
        return "shot" in self.settings["granularities"]

    @property
    def copies(self) -> int:
        """Roughly how many copies of its frames it holds in memory, beside the mapped one."""
        return _COPIES_FOR_A_MAP if "feature_map" in self.settings else 2 * ("kernel" in self.settings)


def methods_on(config: Config, features: Sequence[str]) -> dict[str, PlannedMethod]:
    """Several features stand for the joint model, which takes the variants that are linear in the frames."""
    variants = {method: Variant(method=method) for method in config.events.methods} | config.events.variants
    return {
        name: method_of(config, variant, features[0])
        for name, variant in variants.items()
        if set(features) <= set(variant.features or features)
        and (len(features) == 1 or (variant.kernel == "linear" and variant.feature_map is None))
    }


def method_of(config: Config, variant: Variant, feature: str) -> PlannedMethod:
    events, method = config.events, method_named(variant.method)
    settings: dict[str, Any] = {"method": variant.method}
    if variant.kernel == "linear":
        settings["engine"] = events.engine
    else:
        settings |= {"kernel": variant.kernel, "gamma": variant.gamma, "memory_mb": events.kernel_memory_mb}
    if variant.feature_map:
        settings["feature_map"] = variant.feature_map
    if variant.needs_histograms and config.feature_keys(feature)["normalise"] == "sqrt":
        settings["square"] = True
    wanted = method.granularities or variant.granularities or events.granularities
    settings["granularities"] = sorted(wanted, key=lambda g: (isinstance(g, str), g))
    proportion_costs = sorted(variant.Cp or events.Cp) if method.has_Cp else [None]
    return PlannedMethod(settings, [(C, Cp) for C in sorted(variant.C or events.C) for Cp in proportion_costs])
