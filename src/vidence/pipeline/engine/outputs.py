"""What jobs hand on: any dataclass of plain values, arrays, tables and further dataclasses, as one archive."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from vidence.errors import DamagedWorkError, InputError
from vidence.pipeline.engine.journal import Record
from vidence.storage import load_archive, save_archive

_KIND, _VERSION = "job output", 2
Result = TypeVar("Result")


def as_record(result: object) -> Record:
    arrays: dict[str, np.ndarray] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return name
        return value.item() if isinstance(value, np.generic) else value.to_dict("split")  # a DataFrame

    return Record({"result": msgspec.to_builtins(result, enc_hook=plain)}, arrays)


def from_record(record: Record, kind: type[Result]) -> Result:
    def whole(wanted: type, plain: Any) -> Any:
        return record.arrays[plain] if wanted is np.ndarray else wanted(**plain)

    return msgspec.convert(record.metadata["result"], kind, dec_hook=whole)


def write_output(path: str | Path, result: object) -> None:
    save_archive(path, _KIND, _VERSION, *as_record(result))


def read_output(path: str | Path, kind: type[Result]) -> Result:
    """Also reads a data set's facts, which are JSON."""
    if str(path).endswith(".json"):
        return converted(json.loads(Path(path).read_bytes()), kind)
    try:
        return from_record(Record(*load_archive(path, _KIND, _VERSION)), kind)
    except InputError as error:
        raise DamagedWorkError(f"{error}. Run again to rebuild it.") from error


def converted(value: object, kind: type[Result]) -> Result:
    return msgspec.convert(value, kind, dec_hook=lambda of, text: of(text))  # a Path
