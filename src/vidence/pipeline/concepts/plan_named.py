"""Plan the concepts that are defined by name alone: keyframe embeddings, and their index."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from vidence.concepts.search.query import words_of
from vidence.config.concepts import Concepts
from vidence.errors import InputError
from vidence.features.weights import HUB_NAMES
from vidence.pipeline.concepts.plan_subshots import RolePlan, bundles_of, keyframe_files, plan_roles
from vidence.pipeline.engine.plan import Plan, Resources
from vidence.pipeline.features.plan import plan_weights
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


def plan_named(plan: Plan, study: Study, roles: Mapping[str, RolePlan]) -> None:
    """`roles` are those of the trained concepts, if there are any."""
    names = study.config.concepts.names or []
    if study.collection.concepts.features:
        raise InputError(f"{study.name}: `concepts.names` needs videos or keyframes, and it has released features only")
    roles = roles or plan_roles(plan, study)
    plan_weights(plan, study, _MODEL, HUB_NAMES[_MODEL])
    for _, wildcards, videos, subshots in bundles_of(roles):
        resources = Resources(_MODEL_MB, 10 + _MINUTES_PER_INPUT * subshots)
        files = keyframe_files(study, (source.video for source in videos))
        plan.add("embed_keyframes", study.wildcards(**wildcards), resources, videos=videos, files=files)
    size = sum(role_plan.size for role_plan in roles.values())
    resources = Resources(_MODEL_MB + size * (3000 + 20 * len(names)) / 1e6, 10 + _MINUTES_PER_INPUT * len(names))
    plan.add("named_index", study.wildcards(), resources, names=names)
