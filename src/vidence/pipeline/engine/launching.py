"""How Snakemake starts and stops the jobs' processes."""

import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vidence.pipeline.engine.folders import WORK

_IMPORTED_FROM = Path(WORK, "_package")
on_start: Callable[[Any, bool], None] | None = None
"""Set by `vidence run`, and called with the workflow and whether it is to run jobs."""


def uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def job_command(workflow: Any) -> list[str]:
    """With `--sdm conda`, Python and the libraries are the environment's, and Vidence is the one that made the plan."""
    python = ["env", f"PYTHONPATH={_IMPORTED_FROM}", "python"] if uses_conda(workflow) else [sys.executable]
    return [*python, "-m", "vidence.pipeline"]


def link_package() -> None:
    """The package's own folder may be `site-packages`, whose libraries would hide the environment's."""
    _IMPORTED_FROM.mkdir(parents=True, exist_ok=True)
    (_IMPORTED_FROM / "vidence").unlink(missing_ok=True)
    (_IMPORTED_FROM / "vidence").symlink_to(Path(__file__).parents[2])


def handle_sigterm_in_a_thread() -> None:
    """Snakemake's handler takes a lock that the main thread, which it interrupts, holds whenever a job ends."""
    if callable(handler := signal.getsignal(signal.SIGTERM)):
        signal.signal(signal.SIGTERM, lambda *signalled: threading.Thread(target=handler, args=signalled).start())
