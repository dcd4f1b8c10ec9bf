"""The start of a run: check everything, say what was found, and plan the jobs."""

import atexit
import fcntl
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vidence.config.load import check_config
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED
from vidence.datasets.contents import Contents
from vidence.datasets.load import load_collection
from vidence.errors import InputError, VidenceError
from vidence.pipeline.folders import STORED, WORK
from vidence.pipeline.plan import Plan
from vidence.pipeline.plan_concepts import check_concepts, plan_concepts
from vidence.pipeline.plan_events import check_only, plan_events
from vidence.pipeline.plan_features import check_arrays
from vidence.pipeline.plan_named import check_names, has_only_names, plan_named
from vidence.pipeline.plan_published import plan_published_tables
from vidence.pipeline.plan_report import plan_report
from vidence.pipeline.plan_subshots import Planner, concepts_of
from vidence.pipeline.progress import say
from vidence.pipeline.study import Study


def plan_workflow(
    config_files: Sequence[Path], overrides: Mapping[str, Any], default_config: Path, *, runs_jobs: bool
) -> Plan:
    """A user's config replaces the default one, and is never merged into it.

    Unless Snakemake `runs_jobs`, nothing is locked, and nothing is written outside a temporary folder.
    """
    scratch = None if runs_jobs else tempfile.TemporaryDirectory()
    try:
        if scratch is None:
            _lock()
        else:
            atexit.register(scratch.cleanup)
        if not config_files and "datasets" not in overrides:
            config_files = [_with_demo(default_config, Path(scratch.name) if scratch else None)]
        studies = read_studies(config_files, overrides)
        plan = plan_run(studies)
        if scratch is None:
            save_run(studies, plan)
        else:
            plan.rehearse(Path(scratch.name))
        return plan
    except (VidenceError, OSError) as error:
        say(f"Error: nothing was run.\n{error}")
        if scratch is not None:
            scratch.cleanup()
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
    planner = Planner(plan)
    for study in studies:
        say("\n  ".join([_counts(study), *study.collection.notes]))
        shards, events, concepts = [], None, None
        if "events" in study.settings.tasks:
            events = plan_events(plan, study)
            shards += [shard for feature in events.features.values() for shard in feature.shards]
        if "concepts" in study.settings.tasks and has_only_names(study):
            shards += plan_named(planner, study, None)
        elif "concepts" in study.settings.tasks:
            concepts = plan_concepts(planner, study)
            shards += concepts.shards
            if study.config.concepts.names:
                shards += plan_named(planner, study, concepts.parts)
        provenance = plan.add(
            "provenance",
            study.name,
            config=study.config.model_dump(mode="json")
            | {"datasets": {study.name: study.settings.model_dump(mode="json")}},
            videos=study.listing,
            shards=shards,
            stored=f"{STORED}/{study.name}",
            folder=study.results(),
        )
        plan_report(plan, study, provenance, events, concepts)
    plan_published_tables(plan, studies[0].config.published_tables)
    return plan


def save_run(studies: Sequence[Study], plan: Plan) -> None:
    for study in studies:
        study.contents.save()
        if study.generated_split:
            study.generated_split.save()
    plan.save()


def _counts(study: Study) -> str:
    roles, videos = study.roles, study.collection.videos
    without = sum(not video.labels for video in roles[TRAIN] + roles[TEST])
    missing = sum(video.missing for video in videos)
    names = study.config.concepts.names
    found = {
        "events": f"{without:,} labelled `none`; {len(study.collection.events)} events",
        "concepts": f"{len(concepts_of(study.collection))} concepts" + (f" and {len(names)} by name" if names else ""),
    }
    return (
        f"{study.title}: {len(videos):,} videos: {len(roles[TRAIN]):,} train, {len(roles[TEST]):,} test, "
        f"{len(roles[UNLABELLED]):,} unlabelled (scored only); "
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
        say("This file system has no locks: start only one run at a time in this folder.")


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
