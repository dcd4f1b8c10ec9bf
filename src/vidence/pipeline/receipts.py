"""The files that a job leaves beside its declared outputs: cached work, packs, a codebook, and folders of results.

Snakemake deletes a declared output before a rerun, a folder with all that users have put in it, so these cannot be
declared. A receipt lets the next plan see that one of them is gone or altered, and do the job again.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from vidence.pipeline.folders import RESULTS
from vidence.storage import write_text


def write_receipt(order: Path, files: Iterable[Path]) -> None:
    states = {str(file): _state(str(file)) for file in sorted(files)}
    write_text(order.with_suffix(".receipt"), json.dumps(states))


def receipt_holds(order: Path) -> bool:
    try:
        states = json.loads(order.with_suffix(".receipt").read_bytes())
    except (OSError, ValueError):
        return False
    return all(_unharmed(file, then) for file, then in states.items())


def distrust(output: str | Path) -> None:
    """Have the next run redo the job of this output, and the others of its rule, since damage seldom comes alone."""
    for receipt in Path(output).parent.glob("*.receipt"):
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
