"""Plan the runs of Columbia374's Table 2: further descriptions of the subshots, further detectors, and their fusion."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from vidence.concepts.table2.ingredients import CONCATENATED, EMD, PYRAMID, TEXT, with_ingredients
from vidence.console import counted, say
from vidence.console.text import noun
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings, some
from vidence.datasets.transcripts import find_transcripts, read_transcript
from vidence.fingerprint import digest
from vidence.pipeline.concepts.plan_subshots import RolePlan, bundles_of, keyframe_files
from vidence.pipeline.concepts.plan_training import plan_bundles
from vidence.pipeline.engine.plan import Plan, Resources, file_states
from vidence.pipeline.study import Study, source_of

_LEXICON_VIDEOS = 64
_BYTES_PER_SUBSHOT = {PYRAMID: 20_000, EMD: 35_000}
_PAIRS_PER_MINUTE = 2e7


def check_runs(study: Study) -> list[str]:
    """Which of `concepts.runs` this data set cannot serve."""
    runs, data = study.config.concepts.runs or (), study.collection.concepts

    def refused(ingredient: str, cause: str, remedy: str) -> list[str]:
        names = [run for run in runs if ingredient in with_ingredients([run])]
        return [f"{study.name}: `concepts.runs`: {', '.join(names)} cannot run {cause}. {remedy}."] if names else []

    if data.models:
        return refused(CONCATENATED, "with `models: released`, which trains nothing", "Write `models: train`")
    if data.features:
        return refused(PYRAMID, "on released features, without keyframes or videos", "A_CL6_6 and A_CL5_5 can")
    if stills := [
        video.id
        for video in study.collection.videos
        if video.id in data.subshots and (not video.path or any(math.isnan(s.start) for s in data.subshots[video.id]))
    ]:
        cause = f"without several frames of each subshot, and {some(stills)} have keyframes only"
        return refused(EMD, cause, "Give the videos and their shots' times, or ask for the other runs")
    return []


def plan_chain(plan: Plan, study: Study, roles: Mapping[str, RolePlan]) -> None:
    config = study.config.concepts
    wanted, size = with_ingredients(config.runs or ()), sum(role_plan.size for role_plan in roles.values())
    if PYRAMID in wanted:
        _plan_words(plan, study, roles)
    if EMD in wanted:
        _plan_frames(plan, study, roles)
    further = [method for method in (PYRAMID, TEXT, EMD) if method in wanted]
    for method in (*DIMENSIONS, CONCATENATED, *further):
        negatives = min(1.0, 2 * config.negatives) if method in DIMENSIONS else config.negatives
        training = plan_bundles(study, roles[TRAIN], negatives)
        unused = {"gamma", "engine"} if method in further else set()
        settings = {key: value for key, value in training.settings.items() if key not in unused}
        resources = replace(
            training.resources,
            memory_mb=training.resources.memory_mb + size * _BYTES_PER_SUBSHOT.get(method, 5000) / 1e6,
            minutes=training.resources.minutes + size * roles[TRAIN].size / _PAIRS_PER_MINUTE,
        )
        transcripts = _transcripts(study) if method == TEXT else {}
        shared = {"method": method, "settings": settings, "memory_mb": training.memory_mb, "transcripts": transcripts}
        for number, bundle in enumerate(training.bundles, 1):
            wildcards = study.wildcards(method=method, batch=str(number))
            job = plan.add("chain_detectors", wildcards, resources, concepts=bundle, **shared)
            job.watches = file_states(path for paths in transcripts.values() for path in paths)
    resources = Resources(1000 + size * len(study.concepts) * 200 / 1e6, 10 + size * roles[TRAIN].size / 2e8)
    plan.add(
        "chain_runs", study.wildcards(), resources, wanted=sorted(wanted), fusion=config.fusion, folds=config.folds
    )


def _plan_words(plan: Plan, study: Study, roles: Mapping[str, RolePlan]) -> None:
    # Chosen by a hash, so that a new training video seldom changes the lexicons, and with them every video's words.
    train, seed = roles[TRAIN], study.config.concepts.seed
    chosen = sorted(chain.from_iterable(train.bundles.values()), key=lambda s: digest(s.video, seed))
    paths = {source.video: source.path for source in chosen[:_LEXICON_VIDEOS]}
    train.add(plan, "lexicons", {}, Resources(1000, 20), paths=paths, files=keyframe_files(study, paths), seed=seed)
    for role, wildcards, videos, size in bundles_of(roles):
        files = keyframe_files(study, (source.video for source in videos))
        job = role.add(plan, "keyframe_words", wildcards, Resources(1000, 10 + size / 200), videos=videos, files=files)
        job.serves["method"] = [PYRAMID]


def _plan_frames(plan: Plan, study: Study, roles: Mapping[str, RolePlan]) -> None:
    known = {video.id: video for video in study.collection.videos}
    for role, wildcards, sources, size in bundles_of(roles):
        videos = [source_of(known[source.video]) for source in sources]
        job = role.add(plan, "subshot_frames", wildcards, Resources(1000, 10 + size / 200), videos=videos)
        job.serves["method"] = [EMD]


def _transcripts(study: Study) -> dict[str, list[str]]:
    findings, videos = Findings(), [video for video in study.collection.videos if not video.missing]
    files = find_transcripts(videos, study.settings.transcripts, findings)
    for path in chain.from_iterable(files.values()):
        with findings.gathering():
            read_transcript(path)
    findings.raise_problems()
    listed = study.collection.concepts.subshots
    if untimed := [video for video in files if any(math.isnan(subshot.start) for subshot in listed.get(video, ()))]:
        findings.notes.append(f"The subshots of {some(untimed)} have no times, so their transcripts are not used.")
    if not any(video.split == TRAIN and video.id in files for video in videos):
        findings.notes.append("No training video has one, so A_CL3_3 equals A_CL4_4.")
    found = f"{len(files):,} of {counted(len(videos), 'video')} {noun(len(files), 'has', 'have')} a transcript."
    say("\n  ".join([f"{study.name}: {found}", *findings.notes]))
    return files
