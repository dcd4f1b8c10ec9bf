"""Which jobs a run has, and with which settings. Who feeds whom is for the rules to say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from vidence.datasets.reading import file_state
from vidence.pipeline.engine.folders import WORK


@dataclass(frozen=True)
class Resources:
    """What a job asks of a cluster on its first attempt."""

    memory_mb: float = 1000
    minutes: float = 10
    threads: int = 1
    copies_of_packs: int = 0
    """How often it holds its input `packs`, whose size is known only when it is about to start."""
    minutes_per_gb: float = 0
    """Of those copies."""


@dataclass
class Job:
    rule: str
    wildcards: dict[str, str]
    """The values of its rule's wildcards, `dataset` first."""
    resources: Resources = Resources()
    serves: dict[str, list[str]] = field(default_factory=dict)
    """Further values of wildcards under which later jobs find it. A feature's pack also serves `feature: joint`."""
    on_request: bool = False
    """It runs only for a target that names it."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The arguments of its `run`, beside the inputs."""
    watches: Any = None
    """What else it depends on: the states of users' files, or the digest of code that it imports by name."""

    @property
    def order(self) -> str:
        return order_path(self.rule, self.wildcards)


def order_path(rule: str, wildcards: Mapping[str, str]) -> str:
    dataset, *others = wildcards.values()
    return f"{WORK}/{dataset}/{rule}{'/' * bool(others)}{'.'.join(others)}.json"


def facts_path(dataset: str, name: str) -> str:
    return f"{WORK}/{dataset}/facts/{name}.json"


def file_states(paths: Iterable[str | Path]) -> list[tuple[str, int, int]]:
    return [(str(path), *file_state(str(path))) for path in paths]


class Plan:
    def __init__(self, jobs: Iterable[Job] = (), facts: Iterable[str] = ()) -> None:
        self.jobs: dict[str, dict[str, Job]] = defaultdict(dict)
        """By rule and order."""
        self.facts: dict[str, Any] = dict.fromkeys(facts)
        """By path, what several jobs need to know of a data set, such as its test labels."""
        self.libraries: dict[str, tuple[str, str]] = {}
        """The optional modules that the jobs import, each with the setting that needs it and the extra that has it."""
        self._indexes: dict[tuple, dict[tuple, list[Job]]] = {}
        self._first_owners: dict[str, str] = {}
        for job in jobs:
            self.jobs[job.rule][job.order] = job

    def add(self, rule: str, wildcards: dict[str, str], resources: Resources | None = None, /, **settings: Any) -> Job:
        """A job that is planned twice is one job."""
        job = Job(rule, wildcards, resources or Resources(), settings=settings)
        return self.jobs[rule].setdefault(job.order, job)

    def add_facts(self, dataset: str, name: str, content: object) -> None:
        self.facts[facts_path(dataset, name)] = content

    def owner(self, work: str, dataset: str) -> str:
        """The first data set to plan the work of this digest. TRECVID's two test years share their training."""
        return self._first_owners.setdefault(work, dataset)

    def matching(self, rule: str, wanted: Mapping[str, str | Collection[str]]) -> list[Job]:
        """The jobs of `rule` that have or serve a wanted value for each of their wildcards, in planned order."""
        jobs = self.jobs[rule].values()
        if not jobs:
            return []
        first = next(iter(jobs))
        names = tuple(name for name in wanted if name in first.wildcards or name in first.serves)
        if (rule, names) not in self._indexes:
            index = self._indexes[rule, names] = defaultdict(list)
            for job in jobs:
                for key in product(*({job.wildcards.get(name), *job.serves.get(name, ())} for name in names)):
                    index[key].append(job)
        values = ([wanted[name]] if isinstance(wanted[name], str) else wanted[name] for name in names)
        return [job for key in product(*values) for job in self._indexes[rule, names].get(key, ())]
