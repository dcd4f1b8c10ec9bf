"""What a job tells the run that started it, in files beside its order: its progress, its results and its warnings."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from vidence.console import Remarks, remarks, say_warning
from vidence.console.progress import Progress
from vidence.storage import write_text


def progress_path(order: str | Path) -> Path:
    return Path(order).with_suffix(".progress")


@contextmanager
def keeping_remarks(order: Path) -> Iterator[None]:
    """They are kept so that a later run, which need not do this job, ends with the same words."""
    path, Progress.shared_in = order.with_suffix(".remarks"), progress_path(order)
    path.unlink(missing_ok=True)
    warnings.showwarning = lambda message, *_: say_warning(str(message))
    try:
        yield
    finally:
        progress_path(order).unlink(missing_ok=True)
    if remarks != Remarks():
        write_text(path, json.dumps(asdict(remarks)))


def read_remarks(order: str) -> Remarks:
    """None of those that were made under an earlier order."""
    path = Path(order).with_suffix(".remarks")
    try:
        is_current = path.stat().st_mtime >= Path(order).stat().st_mtime
        return Remarks(**json.loads(path.read_bytes())) if is_current else Remarks()
    except (OSError, ValueError):
        return Remarks()
