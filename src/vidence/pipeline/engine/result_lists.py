"""Which job wrote which results, so that none outlives its inputs and no file of a user's is touched.

The lists lie with the results, in `results/<dataset>/.written/<rule>.json`, since `work/` may be deleted.
"""

import json
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from vidence.pipeline.engine.folders import OUTDATED, RESULTS
from vidence.storage import write_text

_LISTS = ".written"


def list_results(dataset: str, rule: str, order_digest: str, files: Iterable[Path]) -> list[Path]:
    """Record a job's results, and set aside those of its last run that it did not write again. Gives its list."""
    folder = Path(RESULTS, dataset)
    listing = folder / _LISTS / f"{rule}.json"
    names = sorted(str(file.relative_to(folder)) for file in files if file.is_relative_to(folder))
    if not names and not listing.exists():
        return []
    _set_aside(dataset, set(_read(listing)[1]) - set(names))
    write_text(listing, json.dumps({"order": order_digest, "files": names}))
    return [listing]


def set_aside_outdated(dataset: str, is_outdated: Callable[[str, str], bool]) -> list[str]:
    """Move the results of each job that `is_outdated(rule, order_digest)` out of results/. Gives their names."""
    moved = []
    for listing in sorted(Path(RESULTS, dataset, _LISTS).glob("[!.]*.json")):
        order_digest, names = _read(listing)
        if is_outdated(listing.stem, order_digest):
            moved += _set_aside(dataset, names)
            listing.unlink()
    return moved


def _read(listing: Path) -> tuple[str, list[str]]:
    try:
        content = json.loads(listing.read_bytes())
    except (OSError, ValueError):
        return "", []
    inside = [name for name in content["files"] if not Path(name).is_absolute() and ".." not in Path(name).parts]
    return content["order"], inside


def _set_aside(dataset: str, names: Iterable[str]) -> list[str]:
    present = [name for name in sorted(names) if Path(RESULTS, dataset, name).is_file()]
    for name in present:
        Path(OUTDATED, dataset, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(Path(RESULTS, dataset, name), Path(OUTDATED, dataset, name))
    for folder in sorted({folder for name in present for folder in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # it holds other files
            Path(RESULTS, dataset, folder).rmdir()
    return present
