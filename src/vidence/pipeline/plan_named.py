"""Plan the concepts that are defined by name alone: keyframe embeddings, and their index."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from vidence.concepts.query import words_of
from vidence.concepts.search_indexes import NAMED
from vidence.config.concepts import Concepts
from vidence.errors import InputError
from vidence.features.weights import HUB_NAMES
from vidence.pipeline.plan import ONLY_JOB, Job, Resources
from vidence.pipeline.plan_features import plan_weights
from vidence.pipeline.plan_subshots import Part, Planner, concepts_of, plan_parts
from vidence.pipeline.study import Study

_MODEL, _MODEL_MB, _MINUTES_PER_INPUT = "siglip", 3000, 0.02


def check_names(config: Concepts, studies: Sequence[Study]) -> list[str]:
    spellings = defaultdict(list)
    for name in config.names or ():
        spellings[tuple(words_of(name))].append(f"`{name}`")
    problems = [f"`concepts.names`: {name} has no words" for name in spellings.pop((), ())]
    problems += [f"`concepts.names`: {' and '.join(same)} are the same name" for same in spellings.values() if same[1:]]
    if config.names and not any("concepts" in study.settings.tasks for study in studies):
        problems.append("`concepts.names` is set, but no data set runs concepts: give one `tasks: [concepts]`")
    return problems


def has_only_names(study: Study) -> bool:
    config = study.config.concepts
    annotated = [concept for concept in concepts_of(study.collection) if config.only is None or concept in config.only]
    return bool(config.names) and not annotated


def plan_named(planner: Planner, study: Study, parts: Mapping[str, Part] | None) -> list[Job]:
    """`parts` are those of the trained concepts, if there are any. Returns the jobs that read the videos."""
    names = study.config.concepts.names or []
    if study.collection.concepts.features:
        raise InputError(f"{study.name}: `concepts.names` needs videos or keyframes, and it has released features only")
    parts = parts or plan_parts(planner, study, [])
    weights, embedded = plan_weights(planner.plan, study, _MODEL, HUB_NAMES[_MODEL]), []
    for part in parts.values():
        for shard in part.shards:
            order = shard.arguments  # the same bundle, so that each job reads one shard
            resources = Resources(_MODEL_MB, 10 + _MINUTES_PER_INPUT * part.size / len(part.shards))
            inputs = {"videos": order["videos"], "given": order["given"], "shard": shard, "weights": weights}
            embedded.append(planner.plan.add("embed_keyframes", study.name, shard.name, resources, **inputs))
    size = sum(part.size for part in parts.values())
    planner.plan.add(
        "named_index",
        study.name,
        ONLY_JOB,
        Resources(_MODEL_MB + size * (3000 + 20 * len(names)) / 1e6, 10 + _MINUTES_PER_INPUT * len(names)),
        names=names,
        parts=[part.subshots for part in parts.values()],
        embedded=embedded,
        weights=weights,
        videos=study.listing,
        folder=study.results("concepts", NAMED),
    )
    return [shard for part in parts.values() for shard in part.shards] + embedded
