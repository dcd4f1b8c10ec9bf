"""The start of a run: check everything, say what was found, and plan the jobs."""

import atexit
import fcntl
import gc
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vidence.concepts.annotation import concepts_of
from vidence.config.load import check_config
from vidence.console import counted, say, say_warning
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED
from vidence.datasets.contents import Contents
from vidence.datasets.load import load_collection
from vidence.errors import InputError, VidenceError
from vidence.pipeline.concepts.plan import check_concepts, plan_concepts
from vidence.pipeline.concepts.plan_named import check_names, plan_named
from vidence.pipeline.engine import launching
from vidence.pipeline.engine.folders import STORED, WORK
from vidence.pipeline.engine.plan import Plan
from vidence.pipeline.events.plan import check_only, plan_events
from vidence.pipeline.features.plan import check_arrays
from vidence.pipeline.report.plan import plan_report
from vidence.pipeline.reproduce.plan import plan_published_tables
from vidence.pipeline.study import Study
from vidence.pipeline.wiring import Wiring


def start(workflow: Any, config: Mapping[str, Any], root: Path, wiring: Wiring) -> None:
    """`root` holds the Snakefile. A user's config replaces the default one there, and is never merged into it.

    Unless Snakemake is to run jobs, nothing is locked, and nothing is written outside a temporary folder.
    """
    runs_jobs = workflow.executor_plugin is not None and not workflow.dryrun
    scratch = None if runs_jobs else Path(tempfile.mkdtemp())
    gc.disable()  # planning makes several lasting objects per video, which every collection would walk again
    try:
        if scratch:
            atexit.register(shutil.rmtree, scratch)
        else:
            _lock()
        if launching.on_start:
            launching.on_start(workflow, runs_jobs)
        files, overrides = workflow.config_settings.configfiles, workflow.config_settings.config or {}
        if config is not workflow.config:  # that of a `module`
            files, overrides = [], config
        elif not files and "datasets" not in overrides:
            files = [_with_demo(root / "config" / "config.yaml", scratch)]
        studies = read_studies(files, overrides)
        plan = plan_run(studies)
        if not launching.uses_conda(workflow):
            _check_libraries(plan)
        elif runs_jobs:
            launching.link_package()
            say("Preparing the conda environments, which takes minutes the first time")
        for study in studies if runs_jobs else ():
            study.save()
        wiring.use(plan, scratch)
        gc.freeze()
        gc.enable()
    except (VidenceError, OSError) as error:
        say(f"Error: nothing was run.\n{error}")
        if scratch:
            shutil.rmtree(scratch)
        os._exit(1)  # Snakemake would bury the message under a traceback, even that of a SystemExit


def read_studies(config_files: Sequence[Path], overrides: Mapping[str, Any]) -> list[Study]:
    config, problems = check_config(config_files, overrides)
    if config is None:
        raise InputError(problems)
    studies = []
    for name, settings in config.datasets.items():
        try:
            contents = Contents(Path(WORK, name, "contents.json"))
            collection, split = load_collection(settings, Path(STORED, name, "split.csv"), contents)
            studies.append(Study(name, settings, collection, config, contents, split))
        except InputError as error:
            problems += error.problems
    if len(studies) == len(config.datasets):
        problems += config.events.conflicts() + check_only(config.events, studies) + check_arrays(config, studies)
        problems += check_concepts(config.concepts, studies)
        problems += check_names(config.concepts, studies)
    if problems:
        raise InputError(problems)
    return studies


def plan_run(studies: Sequence[Study]) -> Plan:
    plan = Plan()
    for study in studies:
        say(_counts(study))
        for note in study.collection.notes:
            say_warning(f"{study.name}: {note}")
        if "events" in study.settings.tasks:
            plan_events(plan, study)
        roles, names = {}, study.config.concepts.names
        if "concepts" in study.settings.tasks and (study.concepts or not names):
            roles = plan_concepts(plan, study)
        if "concepts" in study.settings.tasks and names:
            plan_named(plan, study, roles)
        plan_report(plan, study, sum(role.size for role in roles.values()))
    plan_published_tables(plan, studies[0].config.published_tables)
    return plan


def _check_libraries(plan: Plan) -> None:
    for module, (setting, extra) in plan.libraries.items():
        if find_spec(module) is None:
            raise InputError(
                f"{setting} needs {module}, which is not installed: run `make setup-all`, or install Vidence with its "
                f"`{extra}` extra"
            )


def _counts(study: Study) -> str:
    roles, videos = study.roles, study.collection.videos
    without = sum(not video.labels for video in roles[TRAIN] + roles[TEST])
    missing = sum(video.missing for video in videos)
    names = study.config.concepts.names
    found = {
        "events": f"{without:,} labelled `none`; {counted(len(study.collection.events), 'event')}",
        "concepts": counted(len(concepts_of(study.collection)), "concept")
        + (f" and {len(names)} by name" if names else ""),
    }
    return (
        f"{study.title}: {counted(len(videos), 'video')}: {len(roles[TRAIN]):,} train, "
        f"{len(roles[TEST]):,} test, {len(roles[UNLABELLED]):,} unlabelled (scored only); "
        + "; ".join(found[task] for task in study.settings.tasks)
        + (f"; {missing:,} missing" if missing else "")
    )


def _lock() -> None:
    """Unlike Snakemake's lock, this one ends with its process, so a killed run needs no --unlock."""
    Path(WORK).mkdir(exist_ok=True)
    descriptor = os.open(f"{WORK}/lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError) as error:
        raise VidenceError(f"Another run is using {Path.cwd()}. Wait for it, or use --directory.") from error
    except OSError:
        say_warning("This file system has no locks: start only one run at a time in this folder.")


def _with_demo(default_config: Path, scratch: Path | None) -> Path:
    """The default config points at videos that the project generates, unless it has been edited not to."""
    config, _ = check_config([default_config])
    table = default_config.resolve().parent.parent / "demo" / "videos.csv"
    if not config or table.exists() or all(settings.path != table for settings in config.datasets.values()):
        return default_config
    from vidence.demo import write_demo

    if scratch:
        (scratch / "config").mkdir()
        default_config = Path(shutil.copy(default_config, scratch / "config"))
    folder = default_config.resolve().parent.parent / "demo"
    say(f"Generating the synthetic demo videos in {folder}")
    write_demo(folder)
    return default_config
