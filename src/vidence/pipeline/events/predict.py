"""Apply the final model to every video's cached features."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vidence.console import Progress
from vidence.errors import InputError
from vidence.events.model import EventModel
from vidence.events.tracks import Track
from vidence.pipeline.engine.shards import Shard, check_failures, read_entries, read_records
from vidence.pipeline.facts import Listing
from vidence.tables.sheets import write_table

COLUMNS = ("video", "event", "probability", "decision", "start", "end", "split")


def run(trained: Path, shards: list[Shard], videos: Listing, max_failed_share: float, output: dict[str, Path]) -> None:
    model = EventModel.load(trained)
    found: dict[str, dict[str, tuple]] = defaultdict(dict)
    tracks: dict[str, dict[str, Track]] = defaultdict(dict)
    for name in model.features:
        own_shards = [shard for shard in shards if shard.name == name]
        check_failures(entries := read_entries(own_shards), max_failed_share)
        progress = Progress(f"predictions from {name}, videos", sum(bool(entry.key) for entry in entries.values()))
        for video, (facts, rows) in read_records(own_shards):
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

    own = list(dict.fromkeys(column for video in videos.values() for column in video.columns))
    events = [detector.choice.event for detector in model.detectors]

    def table() -> Iterator[tuple]:
        for video, about in videos.items():
            extra = about.split, *(about.columns.get(column) for column in own)
            for event in events:  # a video that could not be read keeps its rows, blank
                yield video, event, *found[video].get(event, (None,) * 4), *extra

    header = [*COLUMNS, *(f"your_{column}" if column.lower() in COLUMNS else column for column in own)]
    write_table(output["predictions"], header, table())  # streamed: MED11's has 700,000 rows
