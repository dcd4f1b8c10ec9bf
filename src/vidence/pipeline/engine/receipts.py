"""The files that a job leaves beside its declared outputs: cached work, packs, a codebook, and folders of results.

Snakemake deletes a declared output before a rerun, a folder with all that users have put in it, so these cannot be
declared. A receipt lets the next plan see that one of them is gone or altered, and do the job again.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from vidence.pipeline.engine.folders import RESULTS
from vidence.storage import write_text


def receipt_path(order: str | Path) -> Path:
    return Path(order).with_suffix(".receipt")


def write_receipt(order: Path, files: Iterable[Path]) -> None:
    write_text(receipt_path(order), json.dumps({str(file): _state(str(file)) for file in sorted(files)}))


def receipt_holds(order: str) -> bool:
    states = _read(order)
    return states is not None and all(_unharmed(file, then) for file, then in states.items())


def bytes_left_by(output: str) -> int:
    return sum(size for size, _ in (_read(output) or {}).values())


def _read(order: str) -> dict[str, list[int]] | None:
    try:
        return dict(json.loads(receipt_path(order).read_bytes()))
    except (OSError, ValueError):
        return None


def distrust(outputs: Iterable[str]) -> None:
    """Have the next run redo the jobs of these outputs, and those beside them, since damage seldom comes alone."""
    for folder in {Path(output).parent for output in outputs}:
        for receipt in folder.glob("*.receipt"):
            receipt.unlink(missing_ok=True)


def _unharmed(file: str, then: list[int]) -> bool:
    """Users may edit a result, and a journal may have been in use by another job."""
    if not (now := _state(file)):
        return False
    return now == then or file.startswith(f"{RESULTS}/") or (file.endswith(".journal") and now[:1] > then[:1])


def _state(file: str) -> list[int]:
    try:
        status = os.stat(file)  # noqa: PTH116 (an export has 200,000 files)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]
