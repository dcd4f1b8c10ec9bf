"""What a job hands to the jobs after it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vidence.errors import InputError
from vidence.pipeline.journal import Record
from vidence.pipeline.receipts import distrust
from vidence.storage import load_archive, save_archive

_KIND, _VERSION = "job output", 1


def output(arrays: Mapping[str, np.ndarray] | None = None, /, **metadata: Any) -> Record:
    return Record(metadata, dict(arrays or {}))


def write_output(path: str | Path, record: Record) -> None:
    save_archive(path, _KIND, _VERSION, record.metadata, record.arrays)


def read_output(path: str | Path) -> Record:
    try:
        return Record(*load_archive(path, _KIND, _VERSION))
    except InputError as error:
        distrust(path)
        raise InputError(f"{error}. Run again to rebuild it.") from error


def read_given(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())
