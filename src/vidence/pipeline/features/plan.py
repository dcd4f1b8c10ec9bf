"""Plan the jobs from video files to packs of frame vectors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidence.config.features import Words
from vidence.config.run import Config
from vidence.datasets.array_files import SUFFIXES, shared_arrays
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Video
from vidence.datasets.formats.ccv import ccv_feature_files
from vidence.datasets.reading import Findings, file_state
from vidence.errors import InputError
from vidence.features.extractors import extractor_code
from vidence.features.weights import HUB_NAMES
from vidence.pipeline.engine.folders import STORED
from vidence.pipeline.engine.plan import Job, Plan, Resources, file_states
from vidence.pipeline.engine.shards import Source
from vidence.pipeline.features.stored_codebook import codebook_identity
from vidence.pipeline.study import Study, source_of

_CODEBOOK_ONLY = {"words", "samples", "seed"}
_STANDARDISED = ("gcm", "edh", "gbr")
_PRETRAINED = (*HUB_NAMES, "encoder")
_RELEASED = "ccv_"


def released_features(study: Study) -> list[str]:
    """The video-level features that stand in for a data set's videos, if any."""
    return [_RELEASED + name for name in getattr(study.settings, "released_features", ())]


def check_arrays(config: Config, studies: Iterable[Study]) -> list[str]:
    """All data sets share `precomputed.folder`."""
    if "precomputed" not in config.events.features or not config.precomputed.folder:
        return []
    claims, findings = [], Findings()
    for study in (study for study in studies if "events" in study.settings.tasks and not released_features(study)):
        with findings.gathering():
            claims += [(study.arrays[v.id], v.path, v.content) for v in study.collection.videos if not v.missing]
    return findings.problems + shared_arrays(claims)


def plan_feature(plan: Plan, study: Study, name: str, fusions: list[str]) -> None:
    """`fusions` are the further values of `feature` that read this one's packs."""
    settings, normalise = _settings(study.config, name)
    _plan_preparation(plan, study, name, settings)
    for role in (TRAIN, TEST, UNLABELLED):
        for job in _plan_extraction(plan, study, role, settings):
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


def _settings(config: Config, name: str) -> tuple[dict[str, Any], str]:
    """What the extractor is built from, and how its rows are normalised."""
    settings, section = {"name": name, "interval": config.events.interval}, getattr(config, name, None)
    if isinstance(section, Words):
        return settings | section.model_dump(exclude=_CODEBOOK_ONLY | {"normalise"}), section.normalise
    if name == "precomputed":
        return settings | {"key": config.precomputed.key}, config.precomputed.normalise
    if name in _PRETRAINED:
        if (model := HUB_NAMES.get(name, config.encoder.model)) is None:
            raise InputError("the feature `encoder` needs `encoder.model`: a Hugging Face name, or a folder")
        return settings | {"model": model}, "none"
    if name.startswith(_RELEASED):
        return {"name": name}, "sqrt"
    return settings, "standardise" if name in _STANDARDISED else "none"


def _plan_extraction(plan: Plan, study: Study, role: str, settings: dict[str, Any]) -> Iterator[Job]:
    name, videos = settings["name"], study.present(role)
    if videos and name.startswith(_RELEASED):
        folder, released = study.settings.path, name.removeprefix(_RELEASED)
        ids = [video.id for video in videos]
        job = plan.add("import_ccv", study.wildcards(feature=name, role=role), folder=folder, name=released, videos=ids)
        job.watches = file_states(file for file in ccv_feature_files(folder, released) if file.is_file())
        yield job
        return
    rule = "encode" if name in _PRETRAINED else "extract"
    for bundle, sources in study.bundle(_sources(study, name, videos)).items():
        sizes = [source.size / 2**20 for source in sources]
        # Decoding streams, so memory goes to the libraries and to one video's rows. Low bit rates cost most per byte.
        memory, minutes_per_mb = (3000, 0.3) if rule == "encode" else (1000, 0.02)
        resources = Resources(memory + min(max(sizes), 1000), 10 + minutes_per_mb * sum(sizes))
        wildcards = study.wildcards(feature=name, role=role, bundle=bundle)
        job = plan.add(rule, wildcards, resources, videos=sources, settings=settings)
        job.watches = extractor_code(name)
        yield job


def _plan_preparation(plan: Plan, study: Study, name: str, settings: dict[str, Any]) -> None:
    if settings.get("engine") == "reference":
        plan.libraries["cyvlfeat"] = f"`{name}.engine: reference`", "reference"
    if isinstance(section := getattr(study.config, name, None), Words):
        _plan_codebook(plan, study, name, section)
    if name in _PRETRAINED:
        plan_weights(plan, study, name, settings["model"])


def plan_weights(plan: Plan, study: Study, name: str, model: str) -> None:
    plan.libraries |= dict.fromkeys(("torch", "transformers"), (f"`{name}`", "encoders"))
    job = plan.add("weights", study.wildcards(feature=name), model=model)
    job.watches = file_states(sorted(file for file in Path(model).glob("*") if file.is_file()))


def _plan_codebook(plan: Plan, study: Study, name: str, section: Words) -> None:
    stored = Path(STORED, study.name, f"{name}.codebook.npz")
    settings = {"name": name} | section.model_dump(exclude={"normalise", "engine"})
    identity = codebook_identity(stored, settings, study.collection.videos)
    sources = identity["sources"]
    paths = {video.id: video.path for video in study.collection.videos if video.id in sources}
    resources = Resources(1000 + section.samples / 1000, 15 + sum(sources.values()) / 2**20 * 0.01, threads=4)
    how = {"paths": paths, "engine": getattr(section, "engine", "fast")}
    plan.add("codebook", study.wildcards(feature=name), resources, stored=stored, identity=identity, **how)


def _sources(study: Study, name: str, videos: list[Video]) -> list[Source]:
    if name == "precomputed" and study.config.precomputed.folder:
        files = {video.id: str(study.arrays[video.id]) for video in videos}
        return [Source(video, file, *file_state(file)) for video, file in files.items()]
    odd = [video.path for video in videos if video.path.lower().endswith(SUFFIXES) != (name == "precomputed")]
    if odd and name == "precomputed":
        raise InputError(f"{odd[0]} is no .npy or .npz file: set `precomputed.folder` to where the arrays lie")
    if odd:
        raise InputError(f"{odd[0]} holds arrays, and `{name}` needs videos: set `events.features: [precomputed]`")
    return [source_of(video) for video in videos]
