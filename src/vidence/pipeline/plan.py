"""The jobs of a run, as Snakemake sees them.

Each job gets an order: a JSON file with every argument of the job and a digest of the code that it runs. An order is
rewritten only when its content changes, and is the job's first input. So Snakemake's plain comparison of dates sees a
changed setting, video or source file, even when `.snakemake/` has been deleted.

Planning writes nothing. A run then calls `save`, and a dry run `rehearse`.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from vidence.errors import InputError
from vidence.fingerprint import code_digest, digest
from vidence.pipeline.folders import OUTDATED, RESULTS, WORK
from vidence.pipeline.progress import say
from vidence.pipeline.receipts import receipt_holds
from vidence.pipeline.result_lists import set_aside_outdated
from vidence.storage import write_text

PLAN_FILE = f"{WORK}/plan.json"
ONLY_JOB = "all"
_CLOCK_SKEW = 86_400  # seconds by which a shared disk's dates may be ahead of ours


@dataclass(frozen=True)
class Resources:
    """What a job asks of a cluster on its first attempt."""

    memory_mb: float = 1000
    minutes: float = 10
    threads: int = 1
    maps: tuple[str, ...] = ()
    """The outputs of the jobs whose data files it maps. Their size is known only when the job is about to start."""
    minutes_per_gb: float = 0
    """Of mapped data."""


@dataclass(frozen=True)
class Job:
    rule: str
    dataset: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def order(self) -> str:
        return f"{WORK}/{self.dataset}/{self.rule}/{self.name}.json"

    @property
    def output(self) -> str:
        return f"{WORK}/{self.dataset}/{self.rule}/{self.name}.npz"


@dataclass(frozen=True)
class Given:
    """A JSON file with facts that several orders share. Like an order, it is rewritten only when it changes."""

    output: str
    text: str = field(repr=False)


def given(dataset: str, name: str, content: Any) -> Given:
    return Given(f"{WORK}/{dataset}/given/{name}.json", json.dumps(content))


@dataclass
class Plan:
    jobs: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """By rule and then "dataset/name": the job's input files and resources."""
    _digests: dict[str, str] = field(default_factory=dict)
    """By input file, a digest of all that it follows from."""
    _changed: dict[str, str] = field(default_factory=dict)
    """The text of the orders and shared facts that are not on disk as planned."""
    _spoilt: list[Job] = field(default_factory=list)
    """Jobs that were done, but have lost a file that they left."""

    def add(
        self, rule: str, dataset: str, name: str = ONLY_JOB, resources: Resources | None = None, /, **arguments: Any
    ) -> Job:
        """Plan a call of `vidence.pipeline.jobs.<rule>.run(**arguments)`.

        A Job or a Given anywhere among the arguments becomes an input, and arrives as a path.
        """
        job, needs = Job(rule, dataset, name, arguments), []

        def plain(value: object) -> str:
            if isinstance(value, Given) and value.output not in self._digests:
                self._digests[value.output] = digest(value.text)
                self._plan_file(value.output, value.text)
            if isinstance(value, Job | Given):
                needs.append(value.output)
                return value.output
            if isinstance(value, Path):
                return str(value)
            raise TypeError(f"cannot put a {type(value).__name__} in an order")

        code, encoded = code_digest(f"vidence.pipeline.jobs.{rule}"), json.dumps(arguments, default=plain)
        inputs = digest([self._digests[need] for need in needs])
        order = f'{{"code": "{code}", "inputs": "{inputs}", "arguments": {encoded}}}'
        self._digests[job.output] = digest(order)
        self._plan_file(job.order, order)
        if Path(job.output).exists() and not receipt_holds(Path(job.order)):
            self._spoilt.append(job)
        entry = {"inputs": [job.order, *dict.fromkeys(needs)], **asdict(resources or Resources())}
        self.jobs.setdefault(rule, {})[f"{dataset}/{name}"] = entry
        return job

    def _plan_file(self, path: str, text: str) -> None:
        if not Path(path).exists() or Path(path).read_bytes() != text.encode():
            self._changed[path] = text

    @contextmanager
    def on_request(self) -> Iterator[None]:
        """The jobs that are added in this block run only for a target that names them."""
        known = {(rule, key) for rule, jobs in self.jobs.items() for key in jobs}
        yield
        for rule, jobs in self.jobs.items():
            for key, entry in jobs.items():
                if (rule, key) not in known:
                    entry["on_request"] = True

    def usual(self, rule: str) -> list[str]:
        return [key for key, entry in self.jobs.get(rule, {}).items() if "on_request" not in entry]

    def requested(self, rule: str, needs: str) -> list[str]:
        """The outputs of the jobs of `rule`, usual or not, and of every job before them."""
        if rule not in self.jobs:
            raise InputError(f"this target needs {needs}")
        return self._with_earlier([_output(rule, key) for key in self.jobs[rule]])

    def save(self) -> None:
        """Write what has changed, and take away the results that no job of this plan would bring up to date."""
        self._plan_file(PLAN_FILE, json.dumps(self.jobs))
        for job in self._spoilt:
            Path(job.output).unlink()
        for path, text in self._changed.items():
            write_text(path, text)
        for dataset in sorted({key.partition("/")[0] for jobs in self.jobs.values() for key in jobs}):
            if moved := set_aside_outdated(dataset, partial(self._is_outdated, dataset)):
                places = sorted({"/".join(Path(name).parts[:2]) for name in moved})
                say(f"No longer up to date, so moved from {RESULTS}/ to {OUTDATED}/{dataset}: {', '.join(places)}")

    def _is_outdated(self, dataset: str, rule: str, order_digest: str) -> bool:
        is_usual = f"{dataset}/{ONLY_JOB}" in self.usual(rule)
        return not is_usual and self._digests.get(Job(rule, dataset, ONLY_JOB).output) != order_digest

    def rehearse(self, scratch: Path) -> None:
        """Let new files in `scratch` stand in for what `save` would write, so that Snakemake finds the same to do."""
        stand_ins = {path: scratch / path for path in (*self._changed, *(job.order for job in self._spoilt))}
        for file in stand_ins.values():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
            os.utime(file, (time.time() + _CLOCK_SKEW,) * 2)
        for jobs in self.jobs.values():
            for entry in jobs.values():
                entry["inputs"] = [str(stand_ins.get(path, path)) for path in entry["inputs"]]

    @classmethod
    def load(cls) -> "Plan":
        return cls(json.loads(Path(PLAN_FILE).read_text(encoding="utf-8")))

    def outputs(self, *rules: str) -> list[str]:
        """Those of the jobs of `rules`, or of all, and of every job before them.

        Snakemake does not remake a missing file that is no target, and a missing output here means unfinished work.
        """
        wanted = [_output(rule, key) for rule in rules or self.jobs for key in self.usual(rule)]
        return self._with_earlier(wanted)

    def _with_earlier(self, wanted: list[str]) -> list[str]:
        inputs = {_output(r, key): job["inputs"] for r in self.jobs for key, job in self.jobs[r].items()}
        found: dict[str, None] = {}
        while wanted:
            if (path := wanted.pop()) in inputs and path not in found:
                found[path] = None
                wanted += inputs[path]
        return list(found)


def _output(rule: str, key: str) -> str:
    dataset, name = key.split("/")
    return Job(rule, dataset, name).output
