"""Digests of settings, files and our own code: the keys under which finished work is found again."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

_SOURCE_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*from (vidence[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These carry numbers without changing any, so an edit to them must not invalidate hours of work.
_INERT = tuple(f"vidence.{part}" for part in ("config", "console", "errors", "fingerprint", "_native.jit", "storage"))
_INERT += ("vidence.features.registry", "vidence.learn.methods.registry")
_LENGTH = 32
# Patterns stand in for a parser, which would add half a second to every start. They rely on ruff's layout.
_LONG_STRING = r'"""(?:[^"\\]|\\.|"(?!""))*+"""'
_STRING = "|".join([_LONG_STRING, r'"(?:[^"\\\n]|\\.)*+"', r"'(?:[^'\\\n]|\\.)*+'"])
_NOTE_OR_STRING = re.compile(rf"^ *(?:r?{_LONG_STRING}|#[^\n]*)?\n|  #[^\n]*|({_STRING})", re.MULTILINE | re.DOTALL)
_MESSAGE = re.compile(r"^( +)(?:say\w*|(raise \w+))\(.*(?:\n\1[ )].*)*", re.MULTILINE)


def digest(*parts: object) -> str:
    """A stable key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]


def array_digest(*arrays: "np.ndarray") -> str:
    return digest([(a.dtype.str, a.shape, hashlib.sha256(a.tobytes()).hexdigest()) for a in arrays])


@cache
def code_digest(*modules: str) -> str:
    """A key for what `modules` compute, with all that they import from this package. It imports none of them."""
    sources: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in sources:
            sources[module], imports = _read_module(module)
            pending.extend(imports)
    return digest(sources)


def computing_lines(source: str) -> list[str]:
    """The source without comments, docstrings, lines for the log and the wording of errors."""
    code = _NOTE_OR_STRING.sub(lambda match: match[1] or "", source)
    return _MESSAGE.sub(lambda match: match[1] + (match[2] or "pass"), code).splitlines()


def _source_file(module: str) -> Path:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _read_module(module: str) -> tuple[str, set[str]]:
    source = "\n".join(computing_lines(_source_file(module).read_text(encoding="utf-8")))
    imports = set()
    for origin, names in _IMPORT.findall(source):
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            imports.add(f"{origin}.{name}" if _source_file(f"{origin}.{name}").exists() else origin)
    return digest(source), {name for name in imports if not name.startswith(_INERT)}
