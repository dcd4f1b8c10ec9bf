"""Plan a bank of concept detectors: training, scoring, the runs and the results."""

from collections.abc import Iterable

from vidence.concepts.annotation import concepts_of
from vidence.config.concepts import Concepts
from vidence.console import say
from vidence.datasets.collection import TRAIN
from vidence.datasets.concept_data import DIMENSIONS
from vidence.errors import InputError
from vidence.pipeline.concepts.plan_chain import check_runs, plan_chain
from vidence.pipeline.concepts.plan_subshots import RolePlan, plan_roles
from vidence.pipeline.concepts.plan_training import plan_bundles, threads_for
from vidence.pipeline.engine.plan import Plan, Resources, file_states
from vidence.pipeline.study import Study, unknown_names


def check_concepts(config: Concepts, studies: Iterable[Study]) -> list[str]:
    studies = [study for study in studies if "concepts" in study.settings.tasks]
    known = {concept for study in studies for concept in concepts_of(study.collection)}
    problems = [problem for study in studies for problem in check_runs(study)]
    if config.runs and not studies:
        problems.append("`concepts.runs` is set, but no data set runs concepts: give one `tasks: [concepts]`")
    return problems + [f"`concepts.only`: no data set has the concept {n}" for n in unknown_names(config.only, known)]


def plan_concepts(plan: Plan, study: Study) -> dict[str, RolePlan]:
    config, data, whole = study.config.concepts, study.collection.concepts, study.wildcards()
    if not (concepts := study.concepts):
        raise InputError(f"{study.name}: it has no concept to detect. Give `segments`, `annotations` or labels.")
    roles = plan_roles(plan, study)
    if data.models:
        _plan_released_models(plan, study)
    else:
        _plan_training(plan, study, roles.get(TRAIN))
    for role, role_plan in roles.items():
        if role != TRAIN or data.models or config.export:  # the runs take the training subshots' out-of-fold scores
            scoring = _sized(role_plan.size, len(concepts), 60, threads_for(role_plan))
            plan.add("score_concepts", study.wildcards(role=role), scoring)
    everything = _sized(sum(role_plan.size for role_plan in roles.values()), len(concepts), 50)
    plan.add("concept_runs", whole, everything)
    if config.runs:
        plan_chain(plan, study, roles)
    if config.export:
        slow, folder = Resources(everything.memory_mb, 4 * everything.minutes), study.results("concepts", "columbia374")
        plan.add("export_columbia374", whole, slow, name=study.name, folder=folder)
    plan.add_facts(study.name, "qrels", data.qrels)
    plan.add("concept_tables", whole, everything, numbers=data.numbers, measure=config.measure, depth=config.depth)
    plan.add("concept_figures", whole, folder=study.results("concepts", "figures"), drawing=study.drawing())
    return roles


def _sized(subshots: int, concepts: int, bytes_per_score: float, threads: int = 1) -> Resources:
    scores = subshots * concepts
    return Resources(1000 + (subshots * 3000 + scores * bytes_per_score) / 1e6, 5 + scores / 2e6, threads)


def _plan_training(plan: Plan, study: Study, train: RolePlan | None) -> None:
    if train is None or len({v.group for v in study.present(TRAIN) if v.split == TRAIN}) < 2:
        raise InputError(f"{study.name}: concepts need training videos in two or more groups")
    config = study.config.concepts
    training = plan_bundles(study, train, config.negatives)
    for feature in DIMENSIONS:
        for number, bundle in enumerate(training.bundles, 1):
            train.add(
                plan,
                "train_concepts",
                {"feature": feature, "batch": str(number)},
                training.resources,
                feature=feature,
                concepts=bundle,
                settings=training.settings,
                memory_mb=training.memory_mb,
            )
    joining = _sized(train.size, len(study.concepts), 80)
    plan.add("concept_model", study.wildcards(), joining, settings=training.settings, fusion=config.fusion)


def _plan_released_models(plan: Plan, study: Study) -> None:
    if study.config.concepts.fusion != "paper":
        say(f"{study.name}: released models have no out-of-fold scores, so they are fused in the paper's form.")
    files = {concept: study.collection.concepts.models[concept] for concept in study.concepts}
    job = plan.add("released_models", study.wildcards(), Resources(2000, 5 + len(files) / 20), files=files)
    job.watches = file_states(path for paths in files.values() for path in paths.values())
