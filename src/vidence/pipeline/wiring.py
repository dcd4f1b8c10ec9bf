"""The functions with which the rules name their inputs, and the step from rules and plan to orders.

Snakemake reads the Snakefile in the same way whether it is to run jobs or only to show them, and says which once it
asks for the first inputs. So the plan is made then, and is written down only for a real run.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vidence.console import say
from vidence.errors import InputError
from vidence.pipeline.engine.folders import OUTDATED, RESULTS, WORK
from vidence.pipeline.engine.orders import Orders, bar_cached_work
from vidence.pipeline.engine.outputs import read_output
from vidence.pipeline.engine.plan import Job, Plan, facts_path, order_path
from vidence.pipeline.engine.receipts import bytes_left_by
from vidence.pipeline.engine.result_lists import set_aside_outdated

_PLAN_FILE = f"{WORK}/plan.json"
_MEMORY_PER_PACK = 1.3  # pooled instances and dual variables come on top of the frames
Inputs = Callable[[Mapping[str, str]], Any]


class Wiring:
    def __init__(self, workflow: Any, rules: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self._rules, self._config = workflow, rules, config
        self._root = Path(str(workflow.current_basedir)).parents[1]  # of workflow/rules
        self._modules: dict[str, str] = {}
        self._stand_ins: dict[str, str] = {}
        self._forced: set[str] = set()
        self._plan: Plan | None = None

    def order(self, module: str) -> Inputs:
        """The file with a job's settings. `module`, under `vidence.pipeline`, is named as its rule."""
        rule = module.rpartition(".")[2]
        self._modules[rule] = f"vidence.pipeline.{module}"

        def path(wildcards: Mapping[str, str]) -> str:
            if (order := order_path(rule, dict(wildcards.items()))) not in self.plan.jobs[rule]:
                raise InputError(f"the config asks for no job `{rule}` with {dict(wildcards.items())}")
            if order in self._forced:  # only now is it known that the targets need this job
                self._forced.remove(order)
                bar_cached_work(order)
            return self._stand_ins.get(order, order)

        return path

    def every(self, *outputs: Any, needs: str = "", **wanted: str | Collection[str]) -> Inputs:
        """These outputs of all jobs that agree with the asking job on the wildcards that they share, and with `wanted`.

        `needs` says what the config lacks if there is none.
        """

        def paths(wildcards: Mapping[str, str]) -> list[str]:
            found = [
                str(pattern).format_map(job.wildcards)
                for output in outputs
                for pattern in (output if isinstance(output, list) else [output])
                for job in self.plan.matching(self._names[pattern.rule], dict(wildcards.items()) | wanted)
            ]
            if needs and not found:
                raise InputError(f"this target needs {needs}")
            return found

        return paths

    def facts(self, name: str) -> Inputs:
        """What the plan has read from a data set's tables."""

        def path(wildcards: Mapping[str, str]) -> list[str]:
            file = facts_path(wildcards["dataset"], name)
            return [self._stand_ins.get(file, file)] if file in self.plan.facts else []

        return path

    def threads(self, wildcards: Any, input: Any) -> int:
        return self._job(input).resources.threads

    def memory_mb(self, wildcards: Any, input: Any, attempt: int) -> int:
        """Memory and time double with each retry. Snakemake asks again once a job's inputs exist."""
        needs = self._job(input).resources
        estimate = needs.memory_mb + _MEMORY_PER_PACK * needs.copies_of_packs * _packs_mb(input)
        return round(estimate * 2 ** (attempt - 1))

    def minutes(self, wildcards: Any, input: Any, attempt: int) -> int:
        needs = self._job(input).resources
        estimate = needs.minutes + needs.minutes_per_gb * needs.copies_of_packs * _packs_mb(input) / 1024
        return round(estimate * 2 ** (attempt - 1))

    @property
    def plan(self) -> Plan:
        if self._plan is None and self._workflow.is_main_process:
            from vidence.pipeline.start import start  # slow to import, and a node needs none of it

            start(self._workflow, self._config, self._root, self)
        if self._plan is None:  # a job on a cluster node keeps to the plan of the run that submitted it
            self._plan = Plan(*read_output(_PLAN_FILE, tuple[list[Job], list[str]]))
        return self._plan

    def use(self, plan: Plan, scratch: Path | None) -> None:
        """Write the orders that have changed: for good, or as stand-ins in the folder `scratch` of a dry run."""
        self._plan, orders = plan, Orders()
        for path, content in plan.facts.items():
            orders.add_facts(path, content)
        for name, module in self._modules.items():  # a rule can name only the rules above it
            rule = getattr(self._rules, name)
            for job in plan.jobs[name].values():
                inputs = {key: _filled(item, job) for key, item in rule.input.items() if key != "order"}
                outputs = {key: _filled(item, job)[0] for key, item in rule.output.items()}
                if not all(path.startswith((f"{WORK}/", f"{RESULTS}/")) for path in outputs.values()):
                    raise InputError("Vidence's rules take no `prefix` and no other paths: use `workdir` instead")
                orders.add(job, module, inputs, outputs)
                if not scratch and self._is_forced(rule.rule.name, *outputs.values()):
                    self._forced.add(job.order)
        if scratch:
            self._stand_ins = orders.stand_ins(scratch)
            return
        jobs = [replace(job, settings={}, watches=None) for own in plan.jobs.values() for job in own.values()]
        orders.add_facts(_PLAN_FILE, (jobs, list(plan.facts)))
        orders.save()
        _set_aside_outdated(plan, orders, dict.fromkeys(job.wildcards["dataset"] for job in jobs))

    @cached_property
    def _names(self) -> dict[Any, str]:
        """A workflow that imports ours as a module may rename its rules."""
        return {getattr(self._rules, name).rule: name for name in self._modules}

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return {self._stand_ins.get(o, o): job for own in self.plan.jobs.values() for o, job in own.items()}

    def _job(self, input: Any) -> Job:
        return self._jobs[input.order]

    def _is_forced(self, *names: str) -> bool:
        """By `-R`, `-f` or `-F`, under its rule's name or an output's."""
        settings = self._workflow.dag_settings
        forced = {*map(str, settings.forcerun), *map(str, settings.targets if settings.forcetargets else ())}
        return bool(settings.forceall or forced.intersection(names))


def _filled(item: Any, job: Job) -> list[str]:
    paths = item(job.wildcards) if callable(item) else str(item).format_map(job.wildcards)
    return [paths] if isinstance(paths, str) else list(paths)


def _set_aside_outdated(plan: Plan, orders: Orders, datasets: Iterable[str]) -> None:
    """Take away the results that no job of this run would bring up to date."""
    for dataset in datasets:

        def is_outdated(rule: str, order_digest: str, dataset: str = dataset) -> bool:
            job = plan.jobs[rule].get(order_path(rule, {"dataset": dataset}))
            return job is None or (job.on_request and orders.digests[job.order] != order_digest)

        if moved := set_aside_outdated(dataset, is_outdated):
            places = sorted({"/".join(Path(name).parts[:2]) for name in moved})
            say(f"No longer up to date, so moved from {RESULTS}/ to {OUTDATED}/{dataset}: {', '.join(places)}")


def _packs_mb(input: Any) -> float:
    return sum(map(bytes_left_by, input.get("packs") or ())) / 2**20
