"""Files that are either whole or absent, and archives of plain arrays with a format version."""

import json
import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vidence.errors import InputError
from vidence.fingerprint import digest

MAX_ARCHIVE_BYTES = 16 * 2**30
_HEADER = "header.json"
_noted: list[set[Path]] = []


@contextmanager
def noting_files() -> Iterator[set[Path]]:
    """Gather the files that are written whole in this block, and those given to `note_file`."""
    _noted.append(set())
    try:
        yield _noted[-1]
    finally:
        _noted.pop()


def note_file(path: str | Path) -> None:
    if _noted:
        _noted[-1].add(Path(path))


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary name, with the same suffix, that becomes `path` once the block has ended well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
        note_file(path)
    finally:
        temporary.unlink(missing_ok=True)


def safe_name(text: str) -> str:
    """`text` as one part of a path. Different texts keep different names."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_-").encode()[:60].decode(errors="ignore")
    return name if name == text != "" else f"{name}_{digest(text)[:8]}"


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def save_archive(
    path: str | Path, kind: str, version: int, metadata: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write an .npz with a JSON header. Equal content gives equal bytes."""
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        header = {"kind": kind, "version": version, "metadata": metadata}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def load_archive(path: str | Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read what `save_archive` wrote. No code is run, and anything else is refused with its cause."""
    with _checked_archive(path) as (archive, header):
        if header["kind"] != kind:
            raise InputError(f"{path}: holds a Vidence {header['kind']}, but a {kind} is needed here")
        if header["version"] != version:
            raise InputError(
                f"{path}: {kind} format version {header['version']} is unknown to this Vidence, "
                f"which reads version {version}. Upgrade Vidence."
            )
        names = [name for name in archive.namelist() if name != _HEADER]
        arrays = {n.removesuffix(".npy"): np.lib.format.read_array(archive.open(n), allow_pickle=False) for n in names}
        return header["metadata"], arrays


def archive_header(path: str | Path) -> dict[str, Any]:
    """The `kind`, `version` and `metadata` of an archive, without its arrays."""
    with _checked_archive(path) as (_, header):
        return {key: header[key] for key in ("kind", "version", "metadata")}


@contextmanager
def _checked_archive(path: str | Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_ARCHIVE_BYTES // 2**30} GiB")
            if any(member.compress_type != zipfile.ZIP_STORED for member in members):
                raise ValueError("it is compressed")
            yield archive, json.loads(archive.read(_HEADER))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{path}: damaged, or not written by Vidence ({error})") from error
