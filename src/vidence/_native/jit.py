"""Numba compilation with a disk cache that the nodes of a cluster can share.

Numba's own cache numbers its files through an index. Two processes that compile at once, for different CPUs or
argument types, can take the same number and later load each other's machine code. It also misses an edit to a function
in another file. Here a file is named by all that its code depends on, and there is no index. This replaces private
attributes of Numba, which is why pyproject.toml caps its version.
"""

import contextlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from vidence.fingerprint import code_digest, digest
from vidence.storage import atomic_path


class _KeyedFiles:
    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        self.folder, self.function = Path(folder), function

    def _path(self, key: object) -> Path:
        module = self.function.__module__
        name = digest(repr(key), code_digest(module), numba.__version__, sys.implementation.cache_tag)
        return self.folder / f"{module}.{self.function.__name__}-{name}.nbc"

    def load(self, key: object) -> object:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: object, code: object) -> None:
        with contextlib.suppress(OSError), atomic_path(self._path(key)) as path:  # a full disk only costs a recompile
            path.write_bytes(dumps(code))


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Use as `@compiled()` in place of `numba.njit(cache=True)`. Compiled functions release the GIL."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            with contextlib.suppress(RuntimeError):  # no folder can be written, so each process compiles anew
                cache: Any = FunctionCache(function)
                cache._cache_file = _KeyedFiles(cache.cache_path, function)
                dispatcher._cache = cache
        return dispatcher

    return compile_lazily
