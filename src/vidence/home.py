"""A place for the libraries' caches where nothing can be made in the home folder, as in many containers."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def settle_caches() -> None:
    """Numba, Snakemake, matplotlib and Hugging Face read these variables, here and in every child process."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    if usual.name != _spare_name() and usual.is_absolute() and _can_write(usual):
        return
    with suppress(OSError):  # without a temporary folder either, the loops are compiled on each start
        spare = _private_folder()
        os.environ["XDG_CACHE_HOME"] = str(spare)
        os.environ.setdefault("MPLCONFIGDIR", str(spare / "matplotlib"))
        if (usual / "huggingface").is_dir():  # a read-only image may come with its models
            os.environ.setdefault("HF_HOME", str(usual / "huggingface"))


def _spare_name() -> str:
    return f"vidence-cache-{os.getuid()}"


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _private_folder() -> Path:
    """Compiled code is loaded from it, so nobody else may be able to write there."""
    folder = Path(tempfile.gettempdir(), _spare_name())
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o022
    return folder if is_private else Path(tempfile.mkdtemp(prefix=f"{folder.name}-"))
