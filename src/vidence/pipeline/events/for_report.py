"""The outputs of the event jobs, in the form that the report takes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from vidence.events.intervals import frame_edges
from vidence.events.labels import JudgedVideos
from vidence.events.scores import FeatureScores, Timelines, shown_timelines
from vidence.metrics.ranking import mean_average_precision
from vidence.pipeline.events.outputs import EventTables
from vidence.pipeline.facts import Listing
from vidence.report.html.inputs import Place, Subject, Task, Timeline

_LOCALISATION = {
    "frame_ap": "frame AP",
    "top_frame_in_event": "top frame in the event",
    "temporal_ap_0.5": "temporal mAP at IoU 0.5",
}


def event_task(
    listed: Listing, tables: EventTables, scores: Sequence[FeatureScores], test: JudgedVideos, titles: Mapping[str, str]
) -> Task:
    videos, run_of = list(test.labels), tables.detectors.set_index(["features", "method"]).run.to_dict()
    columns: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for feature in scores:
        index = pd.Index(feature.videos)
        for detector in feature.detectors:  # NaN for the test videos that could not be scored
            column = pd.Series(detector.videos, index, float).reindex(videos).to_numpy()
            columns[detector.choice.event][run_of[feature.features, detector.choice.method]] = column

    def subject(event: str, timelines: Timelines) -> Subject:
        choice, position = timelines.choice, {video: n for n, video in enumerate(timelines.of.videos)}

        def place(item: int) -> Place:
            video = videos[item]
            if not listed[video].path:
                return Place("")
            frames = timelines.frames(n := position[video])
            edges = frame_edges(timelines.of.times[frames], timelines.of.durations[n])
            line = Timeline(timelines.scores[frames], edges, test.intervals.get(event, {}).get(video, ()))
            return Place(listed[video].path, timelines.peak_time(n), line)

        costs = "".join(f"{name} {cost:g}, " for name, cost in (("C", choice.C), ("Cp", choice.Cp)) if cost)
        return Subject(
            event,
            np.array([event in labels for labels in test.labels.values()], bool),
            np.array([event not in test.ignored_for.get(video, ()) for video in videos], bool),
            columns[event],
            run_of[choice.features, choice.method],
            place,
            choice.calibration.threshold,
            {
                "chosen on the folds": f"{costs}{choice.pooling} pooling",
                "threshold": f"{choice.calibration.threshold:.3g}",
                "cross-validated AP": f"{choice.cv_ap:.3f}",
            },
            titles.get(event, ""),
        )

    by_event, skipped = shown_timelines(scores), tables.skipped.itertuples(index=False)
    return Task(
        "event",
        "video",
        videos,
        [listed[video].group for video in videos],
        list(tables.detectors.run.unique()),
        len(by_event),
        (subject(event, timelines) for event, timelines in by_event.items()),
        published=tables.published,
        measures=dict(_localisation(tables.detectors.loc[tables.detectors.has_intervals])),
        skipped=[(", ".join(filter(None, (event, features, method))), why) for features, method, event, why in skipped],
    )


def _localisation(located: pd.DataFrame) -> Iterator[tuple[str, dict[str, float]]]:
    """Means over the events, for the runs that have all of them."""
    whole = {str(run): rows for run, rows in located.groupby("run", sort=False) if len(rows) == located.event.nunique()}
    for measure, heading in _LOCALISATION.items() if whole else ():
        yield heading, {run: mean_average_precision(rows[measure].tolist()) for run, rows in whole.items()}
