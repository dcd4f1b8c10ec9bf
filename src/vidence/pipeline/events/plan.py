"""Plan event detection: cross-validation, refits, test scores, the final model and the results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from vidence.config.events import Events, Variant
from vidence.console import say_warning
from vidence.datasets.collection import TEST, TRAIN, Video
from vidence.datasets.formats.med import trial_indexes
from vidence.datasets.split import too_rare_events
from vidence.errors import InputError
from vidence.events.labels import EventLabels, JudgedVideos
from vidence.events.names import BEST, JOINT, LATE_FUSION
from vidence.pipeline.engine.plan import Plan, Resources, file_states
from vidence.pipeline.events.plan_methods import PlannedMethod, method_of, methods_on
from vidence.pipeline.events.plan_training import for_fits, plan_training
from vidence.pipeline.features.plan import plan_feature, released_features
from vidence.pipeline.features.plan_segments import plan_segment_check
from vidence.pipeline.study import Study, unknown_names
from vidence.storage import safe_name

METHODS, GRANULARITIES = "methods", "granularities"  # the values of the wildcard `comparison`


def check_only(config: Events, studies: Iterable[Study]) -> list[str]:
    known = {event for study in studies if "events" in study.settings.tasks for event in study.collection.events}
    return [f"`events.only`: no video has the label {name}" for name in unknown_names(config.only, known)]


def plan_events(plan: Plan, study: Study) -> None:
    config = study.config.events
    truths, rare_events = _trainable(study)
    released = released_features(study)  # one vector a video: there are no frames to label, show or detect in
    features = released or config.features
    if config.fusion and len(features) < 2:
        raise InputError(f"{study.name}: `events.fusion` needs two or more of `events.features`")
    fusions = [name for kind, name in (("joint", JOINT), ("late", LATE_FUSION)) if kind in config.fusion]
    members = {feature: [feature] for feature in features} | ({JOINT: features} if JOINT in fusions else {})
    methods = {
        name: {"video_bow": method_of(study.config, Variant(method="video_bow"), name)}
        if released
        else methods_on(study.config, joined)
        for name, joined in members.items()
    }
    test = _test_videos(study)
    plan.add_facts(study.name, "test_labels", test)
    plan.add_facts(study.name, "groups", {video.id: video.group for video in study.present(TRAIN)})
    for feature in features:
        plan_feature(plan, study, feature, fusions)
    for name, planned in methods.items():
        plan_training(plan, study, METHODS, name, planned, truths, is_joined=name == JOINT)
    names = ["video_bow"] if released else [*config.methods, *config.variants]
    if LATE_FUSION in fusions:
        shared = [method for method in names if sum(method in methods[feature] for feature in features) > 1]
        for event, truth in truths.items():
            job = plan.add("fuse", study.wildcards(event=safe_name(event)), truth=truth, methods=shared)
            job.serves = {"comparison": [METHODS], "feature": [LATE_FUSION]}
        names.append(BEST)
        plan.add("fusion_table", study.wildcards(), methods=names)
    for name in (*features, *fusions):
        _plan_score(plan, study, METHODS, name, len(truths))
    _plan_tables(plan, study, names, truths, rare_events)
    if not released:
        tested = {video.id for video in study.present(TEST)}
        if any(tested.intersection(test.intervals.get(event, ())) for event in truths):
            plan.add("localisation_table", study.wildcards())
        all_methods = [method for planned in methods.values() for method in planned.values()]
        _plan_what_needs_frames(plan, study, all_methods, truths)


def _plan_score(plan: Plan, study: Study, comparison: str, feature: str, events: int) -> None:
    resources = Resources(_results_memory(study), copies_of_packs=1, minutes_per_gb=0.1 * events)
    plan.add("score", study.wildcards(comparison=comparison, feature=feature), resources, features=feature)


def _plan_tables(
    plan: Plan, study: Study, methods: list[str], truths: dict[str, EventLabels], rare_events: dict[str, str]
) -> None:
    whole, resources, drawing = study.wildcards(), Resources(_results_memory(study)), study.drawing()
    published, folder = study.settings.published, study.results("events", "figures")
    plan.add("event_tables", whole, resources, methods=methods, rare_events=rare_events, published=published)
    plan.add("event_figures", whole, titles=study.collection.titles, folder=folder, drawing=drawing)
    if study.settings.format == "med":
        videos, indexes = len(study.present(TRAIN)), trial_indexes(study.settings)
        odds = {e: len(t.positive) / (videos - len(t.positive) - len(t.ignored)) for e, t in truths.items()}
        job = plan.add("med_scores", whole, resources, prior_odds=odds, indexes=indexes, drawing=drawing)
        job.watches = file_states(indexes)


def _plan_what_needs_frames(
    plan: Plan, study: Study, methods: list[PlannedMethod], truths: dict[str, EventLabels]
) -> None:
    config, whole, drawing = study.config, study.wildcards(), study.drawing()
    for role in (TRAIN, TEST):
        plan_segment_check(plan, study, "events", role, {video.id for video in study.present(role)})
    folder = study.results("events", "evidence")
    plan.add("evidence", whole, count=config.plots.evidence_frames, folder=folder, drawing=drawing)
    resources = for_fits(methods, len(truths), is_joined=len(config.events.features) > 1)
    plan.add("final_model", whole, resources, truth=_truths(study.present(TRAIN) + study.present(TEST), truths))
    resources = Resources(_results_memory(study), 10 + len(study.collection.videos) / 1000)
    plan.add("predict", whole, resources, max_failed_share=config.jobs.max_failed_share)

    feature = config.events.features[0]
    variants = (Variant(method="multi_psvm", granularities=windows) for windows in config.events.granularity_study)
    studied = [method_of(config, variant, feature) for variant in variants]
    named = {"+".join(map(str, method.settings["granularities"])): method for method in studied}
    plan_training(plan, study, GRANULARITIES, feature, named, truths)
    _plan_score(plan, study, GRANULARITIES, feature, len(truths))
    plan.add("granularity_table", whole, sets=list(named), drawing=drawing).on_request = True


def _results_memory(study: Study) -> float:
    return 1000 + len(study.collection.videos) / 20


def _trainable(study: Study) -> tuple[dict[str, EventLabels], dict[str, str]]:
    """The training videos' truth for each event that can be trained, and the cause for each that cannot."""
    config, train = study.config.events, study.present(TRAIN)
    truth = _truths(train, (event for event in study.collection.events if config.only is None or event in config.only))
    skipped = too_rare_events(train, truth, config.folds)
    reasons = [f"{study.name}: {event} is skipped: {cause}" for event, cause in skipped.items()]
    if len(skipped) == len(truth):
        cause = "" if truth else ": no video has a label for one"
        raise InputError([f"{study.name}: no event can be trained{cause}", *reasons])
    for reason in reasons:
        say_warning(reason)
    return {event: videos for event, videos in truth.items() if event not in skipped}, skipped


def _test_videos(study: Study) -> JudgedVideos:
    videos = study.roles[TEST]
    test = JudgedVideos({v.id: v.labels for v in videos}, {v.id: v.ignored_for for v in videos if v.ignored_for}, {})
    for segment in (segment for segment in study.collection.segments if segment.video in test.labels):
        test.intervals.setdefault(segment.label, {}).setdefault(segment.video, []).append((segment.start, segment.end))
    return test


def _truths(videos: Sequence[Video], events: Iterable[str]) -> dict[str, EventLabels]:
    truths: dict[str, EventLabels] = defaultdict(EventLabels)
    for video in videos:
        for event in video.labels:
            truths[event].positive.append(video.id)
        for event in video.ignored_for:
            truths[event].ignored.append(video.id)
    return {event: truths[event] for event in events}
