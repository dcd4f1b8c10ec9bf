"""Public names of a package that are imported on first use, so that a job pays only for the libraries it needs."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


def lazy_names(package: str, homes: Mapping[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and the `__dir__` of a package whose names live in the modules `homes`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name]), name)

    def names() -> list[str]:
        """Submodules and dunders too, but not the helpers that the package imports."""
        present = vars(sys.modules[package])
        return [*homes, *(name for name in present if name.startswith("__") or f"{package}.{name}" in sys.modules)]

    return find, names
