"""Apply the final model to every video's cached features."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vidence.datasets.sheets import write_table
from vidence.errors import InputError
from vidence.events.model import EventModel
from vidence.events.tracks import Track
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_given
from vidence.pipeline.per_video import check_failures, read_entries, read_records
from vidence.pipeline.progress import Progress

COLUMNS = ("video", "event", "probability", "decision", "start", "end", "split")


def run(trained: str, shards: dict[str, list[str]], videos: str, folder: str, max_failed_share: float) -> Record:
    model, listed = EventModel.load(Path(folder, "model")), read_given(videos)
    found: dict[str, dict[str, tuple]] = defaultdict(dict)
    tracks: dict[str, dict[str, Track]] = defaultdict(dict)
    for name in model.features:
        entries = read_entries(shards[name])
        check_failures(entries, max_failed_share)
        progress = Progress(f"predictions from {name}, videos", sum("key" in entry for entry in entries.values()))
        for video, (facts, rows) in read_records(shards[name]):
            tracker = model.tracker(name)
            try:
                tracker.add(rows, facts["dimensions"])
            except InputError as error:
                raise InputError(f"{video}: {error}") from error
            tracks[video][name] = tracker.finish(facts["duration"])
            progress.advance()
    while tracks:
        video, own_tracks = tracks.popitem()
        for detection in model.conclude(own_tracks):
            start, end = (round(time, 3) for time in detection.intervals[0][:2])
            found[video][detection.event] = detection.probability, "yes" if detection.decision else "no", start, end

    own = list(dict.fromkeys(column for video in listed.values() for column in video["columns"]))
    events = [detector.choice.event for detector in model.detectors]

    def table() -> Iterator[tuple]:
        for video, about in listed.items():
            extra = about["split"], *(about["columns"].get(column) for column in own)
            for event in events:  # a video that could not be read keeps its rows, blank
                yield video, event, *found[video].get(event, (None,) * 4), *extra

    header = [*COLUMNS, *(f"your_{column}" if column.lower() in COLUMNS else column for column in own)]
    write_table(Path(folder, "predictions.csv"), header, table())
    return output()
