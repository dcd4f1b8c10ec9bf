"""Plan the jobs from video files to packs of frame vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidence.config.features import Words
from vidence.config.run import Config
from vidence.datasets.array_files import SUFFIXES, shared_arrays
from vidence.datasets.ccv import ccv_feature_files
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED, Video
from vidence.datasets.reading import Findings, file_state
from vidence.errors import InputError
from vidence.features.extractors import extractor_module
from vidence.features.weights import HUB_NAMES
from vidence.fingerprint import code_digest
from vidence.pipeline.folders import STORED, WORK
from vidence.pipeline.per_video import Source
from vidence.pipeline.plan import Job, Plan, Resources, given
from vidence.pipeline.requirements import require
from vidence.pipeline.stored_codebook import codebook_identity
from vidence.pipeline.study import Study, source_of

_CODEBOOK_ONLY = {"words", "samples", "seed"}
_STANDARDISED = ("gcm", "edh", "gbr")
_PRETRAINED = (*HUB_NAMES, "encoder")
_RELEASED = "ccv_"


@dataclass(frozen=True)
class FeatureJobs:
    shards: list[Job]
    """The extraction of all videos."""
    train: Job
    labelled: Job
    """The pack of training and test videos."""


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


def plan_feature(plan: Plan, study: Study, name: str) -> FeatureJobs:
    settings, normalise = _settings(study.config, name)
    prepared = _plan_preparation(plan, study, name, settings)
    shards = {role: _plan_shards(plan, study, role, settings, prepared) for role in (TRAIN, TEST, UNLABELLED)}

    def pack(role: str, members: list[Job], training_pack: Job | None) -> Job:
        return plan.add(
            "pack",
            study.name,
            f"{name}.{role}",
            Resources(memory_mb=1000, minutes=10 + len(study.collection.videos) / 1000),
            shards=members,
            folder=f"{WORK}/{study.name}/pack/{name}.{role}",
            settings=settings,
            normalise=normalise,
            prepared=prepared,
            training_pack=training_pack,
            max_failed_share=study.config.jobs.max_failed_share,
        )

    train = pack(TRAIN, shards[TRAIN], None)
    labelled = pack("labelled", shards[TRAIN] + shards[TEST], train) if shards[TEST] else train
    return FeatureJobs([job for jobs in shards.values() for job in jobs], train, labelled)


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


def _plan_shards(plan: Plan, study: Study, role: str, settings: dict[str, Any], prepared: Job | None) -> list[Job]:
    name, videos = settings["name"], study.present(role)
    if videos and name.startswith(_RELEASED):
        folder, released = study.settings.path, name.removeprefix(_RELEASED)
        files = {"folder": folder, "name": released, "stamps": file_stamps(ccv_feature_files(folder, released))}
        return [plan.add("import_ccv", study.name, f"{name}.{role}", videos=[video.id for video in videos], **files)]
    rule, jobs = "encode" if name in _PRETRAINED else "extract", []
    for part, sources in study.bundle(_sources(study, name, videos)).items():
        sizes = [source[2] / 2**20 for source in sources]
        # Decoding streams, so memory goes to the libraries and to one video's rows. Low bit rates cost most per byte.
        memory, minutes_per_mb = (3000, 0.3) if rule == "encode" else (1000, 0.02)
        resources = Resources(memory + min(max(sizes), 1000), 10 + minutes_per_mb * sum(sizes))
        code = code_digest(extractor_module(name), "vidence.features.rows")
        arguments = {"videos": sources, "settings": settings, "prepared": prepared, "code": code}
        jobs.append(plan.add(rule, study.name, f"{name}.{role}.{part}", resources, **arguments))
    return jobs


def _plan_preparation(plan: Plan, study: Study, name: str, settings: dict[str, Any]) -> Job | None:
    if settings.get("engine") == "reference":
        require("cyvlfeat", f"`{name}.engine: reference`", "reference")
    if isinstance(section := getattr(study.config, name, None), Words):
        return _plan_codebook(plan, study, name, section)
    if name in _PRETRAINED:
        return plan_weights(plan, study, name, settings["model"])
    return None


def plan_weights(plan: Plan, study: Study, name: str, model: str) -> Job:
    for module in ("torch", "transformers"):
        require(module, f"`{name}`", "encoders")
    folder, stamps = f"{WORK}/{study.name}/weights/{name}", file_stamps(sorted(Path(model).glob("*")))
    return plan.add("weights", study.name, name, model=model, folder=folder, stamps=stamps)


def _plan_codebook(plan: Plan, study: Study, name: str, section: Words) -> Job:
    stored = Path(STORED, study.name, f"{name}.codebook.npz")
    settings = {"name": name} | section.model_dump(exclude={"normalise", "engine"})
    identity = codebook_identity(stored, settings, study.collection.videos)
    sources = identity["sources"]
    paths = {video.id: video.path for video in study.collection.videos if video.id in sources}
    how = given(study.name, f"{name}.codebook", {"paths": paths, "engine": getattr(section, "engine", "fast")})
    resources = Resources(1000 + section.samples / 1000, 15 + sum(sources.values()) / 2**20 * 0.01, threads=4)
    return plan.add("codebook", study.name, name, resources, stored=stored, identity=identity, how=how)


def file_stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return [(str(file), *file_state(str(file))) for file in files if file.is_file()]


def _sources(study: Study, name: str, videos: list[Video]) -> list[Source]:
    if name == "precomputed" and study.config.precomputed.folder:
        files = {video.id: str(study.arrays[video.id]) for video in videos}
        return [(video, file, *file_state(file), True) for video, file in files.items()]
    odd = [video.path for video in videos if video.path.lower().endswith(SUFFIXES) != (name == "precomputed")]
    if odd and name == "precomputed":
        raise InputError(f"{odd[0]} is no .npy or .npz file: set `precomputed.folder` to where the arrays lie")
    if odd:
        raise InputError(f"{odd[0]} holds arrays, and `{name}` needs videos: set `events.features: [precomputed]`")
    return [source_of(video) for video in videos]
