"""A job's order: the JSON file that records all that the job depends on, and is its first input.

An order is rewritten only when the job must run again. So Snakemake's plain comparison of dates sees a changed
setting, video, list of inputs or line of code, even when `.snakemake/` has been deleted.

Its first line is the `Order`. Its second holds the time of writing, since Snakemake overlooks a new file with the old
checksum, and the time before which cached work is not to be used.
"""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from vidence.fingerprint import code_digest, digest
from vidence.pipeline.engine.plan import Job
from vidence.pipeline.engine.receipts import receipt_holds, receipt_path
from vidence.storage import write_text

_CLOCK_SKEW = 86_400  # seconds by which a shared disk's dates may be ahead of ours


@dataclass(frozen=True)
class Order:
    module: str
    """Its `run` does the job."""
    dataset: str
    input: dict[str, list[str]]
    output: dict[str, str]
    settings: dict[str, Any]
    depends_on: dict[str, str]
    """Digests of the code, of users' files, and of the orders behind the inputs."""


def read_order(path: Path) -> tuple[Order, str, int]:
    """With its digest, and the time in nanoseconds before which cached work is not to be used."""
    text, times = path.read_text(encoding="utf-8").split("\n")[:2]
    return Order(**json.loads(text)), digest(text), int(times.split()[1])


def bar_cached_work(path: str) -> None:
    """The job is to compute everything again. If it is interrupted, it resumes from what it has computed since."""
    now = time.time_ns()
    write_text(path, f"{_lines(path)[0]}\n{now} {now}\n")


class Orders:
    """Gathers what is not on disk as planned. Nothing is written before `save`."""

    def __init__(self) -> None:
        self.digests: dict[str, str] = {}
        """By order, output or file of facts, a digest of all that it follows from."""
        self._changed: dict[str, str] = {}

    def add_facts(self, path: str, content: object) -> None:
        text = _encoded(content)
        self.digests[path] = digest(text)
        if _lines(path) != [text]:
            self._changed[path] = text

    def add(self, job: Job, module: str, input: dict[str, list[str]], output: dict[str, str]) -> None:
        """Add jobs after those that feed them."""
        depends_on = {
            "code": code_digest(module),
            "files": digest(job.watches),
            "inputs": digest([self.digests[path] for paths in input.values() for path in paths]),
        }
        text = _encoded(Order(module, job.wildcards["dataset"], input, output, job.settings, depends_on))
        self.digests |= dict.fromkeys((job.order, *output.values()), digest(text))
        stored = _lines(job.order)
        is_same = stored[:1] == [text] and len(stored) == 2
        if not is_same or _is_harmed(job.order, output.values()):
            not_before = stored[1].split()[1] if is_same else 0
            self._changed[job.order] = f"{text}\n{time.time_ns()} {not_before}"

    def save(self) -> None:
        for path, text in self._changed.items():
            write_text(path, text + "\n")

    def stand_ins(self, scratch: Path) -> dict[str, str]:
        """New files in `scratch` for those that `save` would write, so that a dry run finds the same to do."""
        for path in self._changed:
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).touch()
            os.utime(scratch / path, (time.time() + _CLOCK_SKEW,) * 2)
        return {path: str(scratch / path) for path in self._changed}


def _is_harmed(order: str, outputs: Iterable[str]) -> bool:
    """The job has run, and has lost a file since. Snakemake would not remake one that is no target."""
    present = [Path(path).exists() for path in outputs]
    has_run = any(present) or receipt_path(order).exists()
    return has_run and not (all(present) and receipt_holds(order))


def _lines(path: str) -> list[str]:
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
    except FileNotFoundError:
        return []


def _encoded(content: object) -> str:
    return json.dumps(msgspec.to_builtins(content, enc_hook=os.fspath))  # msgspec's own JSON has no NaN or infinity
