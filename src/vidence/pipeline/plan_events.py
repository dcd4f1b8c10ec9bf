"""Plan event detection: cross-validation, refits, test scores, the final model and the results."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from vidence.config.events import Events, Variant
from vidence.datasets.collection import TEST, TRAIN, Video
from vidence.datasets.med import trial_indexes
from vidence.datasets.split import TooFewGroupsError, assign_folds
from vidence.errors import InputError
from vidence.pipeline.event_methods import method_of, methods_on
from vidence.pipeline.plan import ONLY_JOB, Given, Job, Plan, Resources, given
from vidence.pipeline.plan_event_training import BEST, JOINT, LATE_FUSION, Training, Truth
from vidence.pipeline.plan_features import FeatureJobs, file_stamps, plan_feature, released_features
from vidence.pipeline.plan_segments import plan_segment_check
from vidence.pipeline.progress import say
from vidence.pipeline.study import Study


@dataclass(frozen=True)
class EventJobs:
    features: dict[str, FeatureJobs]
    tables: Job
    scores: list[Job]


def check_only(config: Events, studies: Iterable[Study]) -> list[str]:
    known = {event for study in studies if "events" in study.settings.tasks for event in study.collection.events}
    problems = []
    for event in (event for event in config.only or () if known and event not in known):
        nearest = difflib.get_close_matches(event, known, n=1)
        problems.append(
            f"`events.only`: no video has the label `{event}`" + "".join(f"; did you mean `{n}`?" for n in nearest)
        )
    return problems


def plan_events(plan: Plan, study: Study) -> EventJobs:
    config, name, folder = study.config.events, study.name, study.results("events")
    truth, skipped = _trainable(study)
    released = released_features(study)  # one vector a video: there are no frames to label, show or detect in
    features = {feature: plan_feature(plan, study, feature) for feature in released or config.features}
    if config.fusion and len(features) < 2:
        raise InputError(f"{name}: `events.fusion` needs two or more of `events.features`")
    groups = {feature: [feature] for feature in features} | (
        {JOINT: list(features)} if "joint" in config.fusion else {}
    )
    methods = {
        group: {"video_bow": method_of(study.config, Variant(method="video_bow"), group)}
        if released
        else methods_on(study.config, members)
        for group, members in groups.items()
    }
    training, test = Training(plan, study, truth), _test_truth(study)
    by_group = {g: training.refits(g, [features[f].train for f in groups[g]], methods[g]) for g in groups}
    names = ["video_bow"] if released else [*config.methods, *config.variants]
    if "late" in config.fusion:
        groups[LATE_FUSION] = list(features)
        shared = [method for method in names if sum(method in methods[feature] for feature in features) > 1]
        packs = [jobs.train for jobs in features.values()]
        by_group[LATE_FUSION] = training.fusions(packs, [by_group[feature] for feature in features], shared)
        names.append(BEST)
    refits = [job for jobs in by_group.values() for job in jobs]
    scores = [_plan_score(training, g, [features[f].labelled for f in groups[g]], by_group[g], test) for g in groups]
    if not released:
        shards = [shard for jobs in features.values() for shard in jobs.shards]
        plan_segment_check(
            plan, study, "events", {v.id for v in study.roles[TRAIN] + study.roles[TEST]}, shards, scores
        )

    tables = plan.add(
        "event_tables",
        name,
        ONLY_JOB,
        Resources(_results_memory(study)),
        refits=refits,
        scores=scores,
        test=test,
        methods=names,
        skipped=skipped,
        published=study.settings.published,
        folder=folder,
    )
    tested = {video.id for video in study.present(TEST)}
    if not released and any(s.video in tested and s.label in truth for s in study.collection.segments):
        plan.add("localisation_table", name, tables=tables, path=f"{folder}/localisation.csv")
    if "late" in config.fusion:
        plan.add("fusion_table", name, tables=tables, path=f"{folder}/late_fusion.csv")
    drawing = {"title": study.title, "plots": study.config.plots.model_dump()}
    titles = dict(study.collection.titles)
    plan.add("event_figures", name, tables=tables, event_titles=titles, folder=f"{folder}/figures", **drawing)
    if not released:
        plan.add("evidence", name, scores=scores, videos=study.listing, folder=f"{folder}/evidence", **drawing)
        model = training.final_model(
            {feature: jobs.labelled for feature, jobs in features.items()},
            refits,
            [method for own in methods.values() for method in own.values()],
            _truth(study.present(TRAIN) + study.present(TEST), truth),
        )
        _plan_predictions(plan, study, features, model)
        with plan.on_request():
            _plan_granularity_study(training, *next(iter(features.items())), test, drawing)
    if study.settings.format == "med":
        videos = len(study.present(TRAIN))
        odds = {e: len(t["positive"]) / (videos - len(t["positive"]) - len(t["ignored"])) for e, t in truth.items()}
        arguments: dict[str, Any] = {"scores": scores, "test": test, "prior_odds": odds, "folder": f"{folder}/med"}
        arguments["indexes"] = file_stamps(trial_indexes(study.settings))
        plan.add("med_scores", name, ONLY_JOB, Resources(_results_memory(study)), **arguments, **drawing)
    return EventJobs(features, tables, scores)


def _results_memory(study: Study) -> float:
    return 1000 + len(study.collection.videos) / 20


def _trainable(study: Study) -> tuple[dict[str, Truth], dict[str, str]]:
    """The training videos' truth for each event that can be trained, and the cause for each that cannot."""
    config, train = study.config.events, study.present(TRAIN)
    truth = _truth(train, (event for event in study.collection.events if config.only is None or event in config.only))
    skipped = _too_rare(train, truth, config)
    reasons = [f"{study.name}: {event} is skipped: {cause}" for event, cause in skipped.items()]
    if len(skipped) == len(truth):
        cause = "" if truth else ": no video has a label for one"
        raise InputError([f"{study.name}: no event can be trained{cause}", *reasons])
    for reason in reasons:
        say(reason)
    return {event: videos for event, videos in truth.items() if event not in skipped}, skipped


def _test_truth(study: Study) -> Given:
    videos = {video.id: {"labels": video.labels, "ignored_for": video.ignored_for} for video in study.roles[TEST]}
    segments = [(s.video, s.label, s.start, s.end) for s in study.collection.segments if s.video in videos]
    return given(study.name, "test", {"videos": videos, "segments": segments})


def _plan_score(training: Training, name: str, packs: list[Job], refits: list[Job], test: Given) -> Job:
    memory, maps = _results_memory(training.study), tuple(pack.output for pack in packs)
    resources = Resources(memory, maps=maps, minutes_per_gb=0.1 * len(refits))
    return training.plan.add("score", training.study.name, name, resources, packs=packs, refits=refits, test=test)


def _plan_granularity_study(training: Training, feature: str, jobs: FeatureJobs, test: Given, drawing: dict) -> None:
    study, prefix = training.study, "granularities."
    variants = (Variant(method="multi_psvm", granularities=own) for own in study.config.events.granularity_study)
    methods = (method_of(study.config, variant, feature) for variant in variants)
    named = {"+".join(map(str, method.settings["granularities"])): method for method in methods}
    refits = training.refits(feature, [jobs.train], named, prefix)
    scores = [_plan_score(training, prefix + feature, [jobs.labelled], refits, test)]
    folder = study.results("events", "granularities")
    training.plan.add(
        "granularity_table", study.name, scores=scores, test=test, sets=list(named), folder=folder, **drawing
    )


def _plan_predictions(plan: Plan, study: Study, features: dict[str, FeatureJobs], model: Job) -> None:
    plan.add(
        "predict",
        study.name,
        ONLY_JOB,
        Resources(_results_memory(study), 10 + len(study.collection.videos) / 1000),
        trained=model,
        shards={feature: jobs.shards for feature, jobs in features.items()},
        videos=study.listing,
        folder=study.results("events"),
        max_failed_share=study.config.jobs.max_failed_share,
    )


def _truth(videos: Sequence[Video], events: Iterable[str]) -> dict[str, Truth]:
    truth: dict[str, Truth] = defaultdict(lambda: {"positive": [], "ignored": []})
    for video in videos:
        for event in video.labels:
            truth[event]["positive"].append(video.id)
        for event in video.ignored_for:
            truth[event]["ignored"].append(video.id)
    return {event: truth[event] for event in events}


def _too_rare(train: Sequence[Video], truth: dict[str, Truth], config: Events) -> dict[str, str]:
    skipped = {}
    for event, videos in truth.items():
        positive, ignored = set(videos["positive"]), set(videos["ignored"])
        used = [video for video in train if video.id not in ignored]
        try:
            assign_folds([v.group for v in used], [v.id in positive for v in used], config.folds, config.seed)
        except TooFewGroupsError as error:
            skipped[event] = str(error)
    return skipped
