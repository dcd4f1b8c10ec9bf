"""The plan as Snakemake's rules ask for it: inputs, threads, resources and targets.

Snakemake reads the Snakefile in the same way whether it is to run jobs or only to show them, and says which once it
asks for the first inputs. So the plan is made then, and is written down only for a real run.
"""

import re
import signal
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from vidence.pipeline.folders import RESULTS
from vidence.pipeline.plan import ONLY_JOB, Plan

_MEMORY_PER_MAPPED = 1.3  # pooled instances and dual variables come on top of the frames
Inputs = Callable[[Any], list[str]]


class Wiring:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @cached_property
    def _plan(self) -> Plan:
        workflow = self._workflow
        if not workflow.is_main_process:
            return Plan.load()  # a job on a cluster node keeps to the plan of the run that submitted it
        from vidence.pipeline.start import plan_workflow

        return plan_workflow(
            workflow.config_settings.configfiles,
            workflow.config_settings.config or {},
            Path(workflow.basedir, "config", "config.yaml"),
            runs_jobs=workflow.executor_plugin is not None and not workflow.dryrun,
        )

    def everything(self, _: Any) -> list[str]:
        """The usual jobs' outputs, with every file under results/ that their rules declare."""
        declared = [(rule.name, path) for rule in self._workflow.rules for path in rule.output]
        return self._plan.outputs() + [
            re.sub(r"\{dataset.*?\}", key.partition("/")[0], path)
            for rule, path in declared
            if path.startswith(f"{RESULTS}/")
            for key in self._plan.usual(rule)
        ]

    def outputs(self, *rules: str) -> Inputs:
        return lambda _: self._plan.outputs(*rules)

    def requested(self, rule: str, needs: str) -> Inputs:
        return lambda _: self._plan.requested(rule, needs)

    def inputs(self, rule: str) -> Inputs:
        return lambda wildcards: self._entry(rule, wildcards)["inputs"]

    @staticmethod
    def command(wildcards: Any, input: Any) -> list[str]:
        return [sys.executable, "-m", "vidence.pipeline", input[0]]

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: self._entry(rule, wildcards)["threads"]

    def resources(self, rule: str) -> dict[str, Callable[..., int]]:
        """Memory and time double with each retry. Snakemake asks again once a job's inputs exist."""

        def memory(wildcards: Any, input: Any, attempt: int) -> int:
            entry = self._entry(rule, wildcards)
            return round((entry["memory_mb"] + _MEMORY_PER_MAPPED * _mapped_mb(entry)) * 2 ** (attempt - 1))

        def minutes(wildcards: Any, input: Any, attempt: int) -> int:
            entry = self._entry(rule, wildcards)
            estimate = entry["minutes"] + entry["minutes_per_gb"] * _mapped_mb(entry) / 1024
            return round(estimate * 2 ** (attempt - 1))

        return {"mem_mb": memory, "runtime": minutes}

    def _entry(self, rule: str, wildcards: Any) -> dict[str, Any]:
        return self._plan.jobs[rule][f"{wildcards.dataset}/{wildcards.get('job', ONLY_JOB)}"]


def handle_sigterm_in_a_thread() -> None:
    """Snakemake's handler takes a lock that the main thread, which it interrupts, holds whenever a job ends."""
    if callable(handler := signal.getsignal(signal.SIGTERM)):
        signal.signal(signal.SIGTERM, lambda *signalled: threading.Thread(target=handler, args=signalled).start())


def _mapped_mb(entry: dict[str, Any]) -> float:
    """A job's data files lie in a folder named as its output is."""
    folders = (Path(output).with_suffix("") for output in entry["maps"])
    return sum(file.stat().st_size for folder in folders for file in folder.glob("[!.]*")) / 2**20
