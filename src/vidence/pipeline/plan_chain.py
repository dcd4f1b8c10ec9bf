"""Plan the runs of Columbia374's Table 2: further descriptions of the subshots, further detectors, and their fusion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from vidence.concepts.table2 import CONCATENATED, EMD, PYRAMID, TEXT, with_ingredients
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings, some
from vidence.datasets.transcripts import find_transcripts, read_transcript
from vidence.fingerprint import digest
from vidence.pipeline.plan import ONLY_JOB, Job, Resources
from vidence.pipeline.plan_subshots import Part, Planner, stamp_of
from vidence.pipeline.plan_training import plan_bundles
from vidence.pipeline.progress import say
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


def plan_chain(planner: Planner, study: Study, concepts: Sequence[str], parts: Mapping[str, Part], base: Job) -> Job:
    config, add = study.config.concepts, planner.plan.add
    wanted, size = with_ingredients(config.runs or ()), sum(part.size for part in parts.values())
    methods: dict[str, dict[str, Any]] = {name: {} for name in (*DIMENSIONS, CONCATENATED)}
    if PYRAMID in wanted:
        methods[PYRAMID] = {"described": _plan_words(planner, study, parts)}
    if TEXT in wanted:
        methods[TEXT] = _transcripts(study)
    if EMD in wanted:
        methods[EMD] = {"described": _plan_frames(planner, study, parts)}

    bundles = []
    for method, inputs in methods.items():
        negatives = min(1.0, 2 * config.negatives) if method in DIMENSIONS else config.negatives
        training = plan_bundles(study, concepts, parts[TRAIN], negatives)
        unused = {"gamma", "engine"} if inputs else set()
        settings = {key: value for key, value in training.settings.items() if key not in unused}
        resources = replace(
            training.resources,
            memory_mb=training.resources.memory_mb + size * _BYTES_PER_SUBSHOT.get(method, 5000) / 1e6,
            minutes=training.resources.minutes + size * parts[TRAIN].size / _PAIRS_PER_MINUTE,
        )
        inputs |= {"method": method, "settings": settings, "memory_mb": training.memory_mb}
        inputs["parts"] = {key: part.subshots for key, part in parts.items()}
        for number, bundle in enumerate(training.bundles, 1):
            bundles.append(
                add("chain_detectors", study.name, f"{method}.{number}", resources, concepts=bundle, **inputs)
            )
    resources = Resources(1000 + size * len(concepts) * 200 / 1e6, 10 + size * parts[TRAIN].size / 2e8)
    fusion = {"wanted": sorted(wanted), "fusion": config.fusion, "folds": config.folds}
    folder = study.results("concepts")
    return add("chain_runs", study.name, ONLY_JOB, resources, base=base, bundles=bundles, folder=folder, **fusion)


def _sources(shard: Job) -> list[list[Any]]:
    """Further jobs keep the bundles of the keyframes, so that each reads one shard."""
    return list(shard.arguments["videos"])


def _keyframe_files(study: Study, videos: Sequence[str]) -> dict[str, list[str]]:
    given = study.collection.concepts.subshots
    return {video: [subshot.keyframe for subshot in given[video]] for video in videos if video in given}


def _plan_words(planner: Planner, study: Study, parts: Mapping[str, Part]) -> dict[str, list[Job]]:
    # Chosen by a hash, so that a new training video seldom changes the lexicons, and with them every video's words.
    train, seed = parts[TRAIN].shards, study.config.concepts.seed
    chosen = sorted((source for shard in train for source in _sources(shard)), key=lambda s: digest(s[0], seed))
    paths = {video: path for video, path, *_ in chosen[:_LEXICON_VIDEOS]}
    sampled = {"paths": paths, "files": _keyframe_files(study, list(paths)), "shards": train, "seed": seed}
    lexicons = planner.add("lexicons", study.name, ONLY_JOB, Resources(1000, 20), **sampled)

    def words(shard: Job, resources: Resources) -> Job:
        videos = _sources(shard)
        inputs = {"videos": videos, "files": _keyframe_files(study, [source[0] for source in videos]), "shard": shard}
        return planner.add("keyframe_words", study.name, shard.name, resources, lexicons=lexicons, **inputs)

    return {key: [words(shard, _decoding(part)) for shard in part.shards] for key, part in parts.items()}


def _plan_frames(planner: Planner, study: Study, parts: Mapping[str, Part]) -> dict[str, list[Job]]:
    known = {video.id: video for video in study.collection.videos}

    def frames(shard: Job, resources: Resources) -> Job:
        videos = [source_of(known[source[0]]) for source in _sources(shard)]
        return planner.add("subshot_frames", study.name, shard.name, resources, videos=videos, shard=shard)

    return {key: [frames(shard, _decoding(part)) for shard in part.shards] for key, part in parts.items()}


def _decoding(part: Part) -> Resources:
    return Resources(1000, 10 + part.size / len(part.shards) / 200)


def _transcripts(study: Study) -> dict[str, Any]:
    findings, videos = Findings(), [video for video in study.collection.videos if not video.missing]
    files = find_transcripts(videos, study.settings.transcripts, findings)
    paths = [path for own in files.values() for path in own]
    for path in paths:
        with findings.gathering():
            read_transcript(path)
    findings.raise_problems()
    given = study.collection.concepts.subshots
    if untimed := [video for video in files if any(math.isnan(subshot.start) for subshot in given.get(video, ()))]:
        findings.notes.append(f"The subshots of {some(untimed)} have no times, so their transcripts are not used.")
    if not any(video.split == TRAIN and video.id in files for video in videos):
        findings.notes.append("No training video has one, so A_CL3_3 equals A_CL4_4.")
    say("\n  ".join([f"{study.name}: {len(files):,} of {len(videos):,} videos have a transcript.", *findings.notes]))
    return {"transcripts": files, "stamp": stamp_of(paths)}
