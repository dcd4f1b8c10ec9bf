"""The files of a pretrained encoder: where they are, a copy that needs no network, and their identity."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vidence.errors import InputError, VidenceError
from vidence.features.model_identity import is_part_of_a_model, model_identity
from vidence.features.registry import FEATURES
from vidence.fingerprint import digest, file_digest
from vidence.storage import atomic_path, note_file, write_text

HUB_NAMES = {name: kind.model for name, kind in FEATURES.items() if kind.model}
# Nothing that holds code or a pickle.
_FILES = ("*.json", "model*.safetensors")
_ORIGIN, _REVISION, _IDENTITY = "fetched-from", "fetched-revision", "fetched-digest"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


@contextmanager
def needs_encoders_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise VidenceError(
            "pretrained encoders need the `encoders` extra: run `make setup-all` in a checkout, or "
            f"`pip install 'vidence[encoders]'` ({' '.join(str(error).split())})"
        ) from error


def locate_weights(name: str | Path, revision: str | None = None) -> Path:
    """The folder itself, or the model's place in Hugging Face's cache, which is filled if need be."""
    return _checked(Path(name) if _is_folder(name) else _download(HUB_NAMES.get(str(name), str(name)), revision), name)


def locate_trained_weights(name: str | Path, identity: str, revision: str | None) -> Path:
    """The weights that a detector was trained with, and no others."""
    folder = None
    if revision:
        with suppress(InputError):  # a mirror or an offline cache may hold the same weights under a later commit only
            folder = locate_weights(name, revision)
    folder = folder or locate_weights(name)
    if identity != (found := weights_digest(folder)) and identity != _digest_of_files(folder):
        trained = f"{identity}, revision {revision}" if revision else identity
        raise InputError(
            f"{name}: these weights ({found}) are not the ones that the detector was trained with "
            f"({trained}). Name the folder that holds those, or train again."
        )
    return folder


def fetch_weights(name: str | Path, folder: str | Path, revision: str | None = None) -> str:
    """Put a model's files in `folder`, unless an earlier call left them whole, and return their `weights_digest`."""
    folder = Path(folder)
    origin = folder / _ORIGIN
    if origin.exists():
        is_same = origin.read_text(encoding="utf-8") == name and revision in (None, fetched_revision(folder))
        if is_same and not _is_folder(name):
            if identity := _identity_if_whole(folder):
                return identity
            revision = fetched_revision(folder)  # the same weights again, though the hub may have moved on
    elif _model_files(folder) and folder.resolve() != Path(name).resolve():
        raise InputError(f"{folder}: holds other files of the kind that a model has; choose an empty folder")
    source = locate_weights(name, revision)
    if source.resolve() != folder.resolve():
        commit = fetched_revision(source) if _is_folder(name) else source.name  # a snapshot is named by its commit
        write_text(origin, "")  # ours, but not yet whole
        for stale in filter(is_part_of_a_model, _model_files(folder)):  # other JSON files may be the user's
            stale.unlink()
        for file in _model_files(source):
            with atomic_path(folder / file.name) as temporary:
                shutil.copyfile(file, temporary)
        write_text(folder / _REVISION, commit or "")
        write_text(folder / _IDENTITY, identity := weights_digest(folder))
        write_text(origin, str(name))
        return identity
    return weights_digest(folder)


def _identity_if_whole(folder: Path) -> str | None:
    with suppress(InputError, FileNotFoundError):
        if (identity := weights_digest(folder)) == (folder / _IDENTITY).read_text(encoding="utf-8"):
            for file in _model_files(folder):
                note_file(file)
            return identity
    return None


def fetched_revision(folder: str | Path) -> str | None:
    """The hub's commit that `fetch_weights` put in `folder`, where it is known."""
    file = Path(folder, _REVISION)
    return (file.exists() and file.read_text(encoding="utf-8")) or None


def weights_digest(folder: str | Path) -> str:
    """The identity of a model's weights, settings and vocabulary, wherever they lie."""
    return model_identity(_model_files(_checked(Path(folder), folder)))


def _digest_of_files(folder: Path) -> str:
    """What the detectors of Vidence 0.1.0 know their weights by."""
    return digest({file.name: file_digest(file) for file in _model_files(folder)})


def _is_folder(name: str | Path) -> bool:
    return isinstance(name, Path) or (name not in HUB_NAMES and (Path(name).is_dir() or not _HUB_NAME.fullmatch(name)))


def _model_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in _FILES for file in folder.glob(pattern) if not file.name.startswith(".")})


def _checked(folder: Path, name: str | Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{name}: no such folder of encoder weights")
    needed = {
        "config.json": "it is not a Hugging Face model",
        "preprocessor_config.json": "it is not a model of images",
        "model*.safetensors": "weights in other formats are not read, because pickles can run code",
    }
    if problems := [f"{name}: has no {file}: {why}" for file, why in needed.items() if not any(folder.glob(file))]:
        raise InputError(problems)
    return folder


def _download(name: str, revision: str | None) -> Path:
    with needs_encoders_extra():
        from huggingface_hub import snapshot_download
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(_FILES), ignore_patterns="*/*"))
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: not a folder, and it could not be downloaded from Hugging Face ({cause}). "
            "Check the name; without a network, name a folder that holds the model."
        ) from error
