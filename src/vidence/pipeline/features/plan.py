"""Plan the jobs from video files to packs of frame vectors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidence.config.run import Config
from vidence.datasets.array_files import SUFFIXES, shared_arrays
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Video
from vidence.datasets.formats.ccv import ccv_feature_files
from vidence.datasets.reading import Findings, file_state
from vidence.errors import InputError
from vidence.features.extractors import extractor_code
from vidence.features.registry import FEATURES
from vidence.pipeline.engine.folders import STORED
from vidence.pipeline.engine.plan import Job, Plan, Resources, file_states
from vidence.pipeline.engine.shards import Source
from vidence.pipeline.features.stored_codebook import codebook_identity
from vidence.pipeline.study import Study, source_of

_CODEBOOK_KEYS = ("words", "samples", "seed")
_RELEASED = "ccv_"


def released_features(study: Study) -> list[str]:
    """The video-level features that stand in for a data set's videos, if any."""
    return [_RELEASED + name for name in getattr(study.settings, "released_features", ())]


def check_arrays(config: Config, studies: Iterable[Study]) -> list[str]:
    """All data sets share `precomputed.folder`."""
    if not any(FEATURES[name].reads_arrays for name in config.events.features) or not config.precomputed.folder:
        return []
    claims, findings = [], Findings()
    for study in (study for study in studies if "events" in study.settings.tasks and not released_features(study)):
        with findings.gathering():
            claims += [(study.arrays[v.id], v.path, v.content) for v in study.collection.videos if not v.missing]
    return findings.problems + shared_arrays(claims)


def plan_feature(plan: Plan, study: Study, name: str, fusions: list[str]) -> None:
    """`fusions` are the further values of `feature` that read this one's packs."""
    is_released = name in released_features(study)
    settings, normalise = ({"name": name}, "sqrt") if is_released else _plan_preparation(plan, study, name)
    for role in (TRAIN, TEST, UNLABELLED):
        for job in (_plan_import if is_released else _plan_extraction)(plan, study, role, settings):
            job.serves = {"task": ["events"]}
    wildcards, resources = study.wildcards(feature=name), Resources(minutes=10 + len(study.collection.videos) / 1000)
    limit = {"max_failed_share": study.config.jobs.max_failed_share}
    training = plan.add("pack_training", wildcards, resources, settings=settings, normalise=normalise, **limit)
    labelled = plan.add("pack_labelled", wildcards, resources, **limit)
    training.serves = labelled.serves = {"feature": fusions}


def plan_cuts(plan: Plan, study: Study, comparison: str) -> None:
    for role in (TRAIN, TEST):
        videos = study.present(role)
        if arrays := [video.path for video in videos if video.path.lower().endswith(SUFFIXES)]:
            raise InputError(f"{arrays[0]} holds arrays, and the granularity `shot` needs videos")
        for bundle, sources in study.bundle([source_of(video) for video in videos]).items():
            resources = Resources(minutes=10 + 0.05 * sum(source.size for source in sources) / 2**20)
            job = plan.add("cuts", study.wildcards(role=role, bundle=bundle), resources, videos=sources)
            job.serves.setdefault("comparison", []).append(comparison)


def _plan_preparation(plan: Plan, study: Study, name: str) -> tuple[dict[str, Any], str]:
    """Gives what the extractor is built from, and how its rows are normalised."""
    kind, keys = FEATURES[name], study.config.feature_keys(name)
    normalise = keys.pop("normalise")
    if kind.reference_library and keys["engine"] == "reference":
        plan.libraries[kind.reference_library] = f"`{name}.engine: reference`", "reference"
    if kind.has_codebook:
        _plan_codebook(plan, study, {"name": name} | keys)
        keys = {key: value for key, value in keys.items() if key not in _CODEBOOK_KEYS}
    if kind.is_pretrained:
        if keys["model"] is None:
            raise InputError(f"the feature `{name}` needs `{name}.model`: a Hugging Face name, or a folder")
        plan_weights(plan, study, name, keys["model"])
    if kind.reads_arrays:
        del keys["folder"]  # it only says where the sources lie
    return {"name": name, "interval": study.config.events.interval} | keys, normalise


def _plan_import(plan: Plan, study: Study, role: str, settings: dict[str, Any]) -> Iterator[Job]:
    name, folder = settings["name"], study.settings.path
    if ids := [video.id for video in study.present(role)]:
        released = name.removeprefix(_RELEASED)
        job = plan.add("import_ccv", study.wildcards(feature=name, role=role), folder=folder, name=released, videos=ids)
        job.watches = file_states(file for file in ccv_feature_files(folder, released) if file.is_file())
        yield job


def _plan_extraction(plan: Plan, study: Study, role: str, settings: dict[str, Any]) -> Iterator[Job]:
    name, videos = settings["name"], study.present(role)
    rule = "encode" if FEATURES[name].is_pretrained else "extract"
    for bundle, sources in study.bundle(_sources(study, name, videos)).items():
        sizes = [source.size / 2**20 for source in sources]
        # Decoding streams, so memory goes to the libraries and to one video's rows. Low bit rates cost most per byte.
        memory, minutes_per_mb = (3000, 0.3) if rule == "encode" else (1000, 0.02)
        resources = Resources(memory + min(max(sizes), 1000), 10 + minutes_per_mb * sum(sizes))
        wildcards = study.wildcards(feature=name, role=role, bundle=bundle)
        job = plan.add(rule, wildcards, resources, videos=sources, settings=settings)
        job.watches = extractor_code(name)
        yield job


def plan_weights(plan: Plan, study: Study, name: str, model: str) -> None:
    plan.libraries |= dict.fromkeys(("torch", "transformers"), (f"`{name}`", "encoders"))
    job = plan.add("weights", study.wildcards(feature=name), model=model)
    job.watches = file_states(sorted(file for file in Path(model).glob("*") if file.is_file()))


def _plan_codebook(plan: Plan, study: Study, settings: dict[str, Any]) -> None:
    name, engine = settings["name"], settings.pop("engine", "fast")  # either engine serves the same codebook
    stored = Path(STORED, study.name, f"{name}.codebook.npz")
    identity = codebook_identity(stored, settings, study.collection.videos)
    sources = identity["sources"]
    paths = {video.id: video.path for video in study.collection.videos if video.id in sources}
    resources = Resources(1000 + settings["samples"] / 1000, 15 + sum(sources.values()) / 2**20 * 0.01, threads=4)
    how = {"paths": paths, "engine": engine}
    plan.add("codebook", study.wildcards(feature=name), resources, stored=stored, identity=identity, **how)


def _sources(study: Study, name: str, videos: list[Video]) -> list[Source]:
    reads_arrays = FEATURES[name].reads_arrays
    if reads_arrays and study.config.precomputed.folder:
        files = {video.id: str(study.arrays[video.id]) for video in videos}
        return [Source(video, file, *file_state(file)) for video, file in files.items()]
    odd = [video.path for video in videos if video.path.lower().endswith(SUFFIXES) != reads_arrays]
    if odd and reads_arrays:
        raise InputError(f"{odd[0]} is no .npy or .npz file: set `{name}.folder` to where the arrays lie")
    if odd:
        raise InputError(f"{odd[0]} holds arrays, and `{name}` needs videos: set `events.features: [precomputed]`")
    return [source_of(video) for video in videos]
