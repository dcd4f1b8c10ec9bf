"""A digest of what a pretrained model computes: its tensors, and the values of the settings that act on them.

The layout of JSON, the split of tensors into files, and notes on who saved the model do not count.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidence.errors import InputError
from vidence.fingerprint import digest

_SETTINGS = (
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
# Models are loaded in float32 without their classifier, and frames are prepared by our own code.
_NOTES = {"transformers_version", "_name_or_path", "name_or_path", "_commit_hash", "architectures", "dtype"}
_NOTES |= {"torch_dtype", "id2label", "label2id", "processor_class", "image_processor_type", "feature_extractor_type"}
_MAX_HEADER_BYTES, _BLOCK_BYTES = 100_000_000, 2**20  # the first is the safetensors format's own limit


def is_part_of_a_model(file: Path) -> bool:
    return file.name in _SETTINGS or ".safetensors" in file.name


def model_identity(files: Iterable[Path]) -> str:
    settings: dict[str, Any] = {}
    tensors: list[tuple] = []
    for file in files:
        try:
            if file.suffix == ".safetensors":
                tensors += _tensors(file)
            elif file.name in _SETTINGS:
                values = json.loads(file.read_bytes(), parse_int=float)
                settings[file.name] = _without_notes(values) if file.name.endswith("config.json") else values
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{file}: damaged ({error})") from error
    return digest(settings, sorted(tensors))


def _without_notes(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: _without_notes(value) for key, value in values.items() if key not in _NOTES}


def _tensors(path: Path) -> Iterator[tuple[str, str, list[int], str]]:
    """A safetensors file is the length of a JSON header, that header, and the bytes that it gives offsets into."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > _MAX_HEADER_BYTES:
            raise ValueError("not a safetensors file")
        header = json.loads(file.read(length))
        header.pop("__metadata__", None)
        for name, tensor in header.items():
            start, end = tensor["data_offsets"]
            if not 0 <= start <= end <= path.stat().st_size - 8 - length:
                raise ValueError("it is cut short")
            file.seek(8 + length + start)
            content = hashlib.sha256()
            for position in range(start, end, _BLOCK_BYTES):
                content.update(file.read(min(_BLOCK_BYTES, end - position)))
            yield name, tensor["dtype"], tensor["shape"], content.hexdigest()
