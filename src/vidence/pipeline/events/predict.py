"""Apply the final model to every video's cached features."""

from collections import defaultdict
from pathlib import Path

from vidence.console.progress import Progress
from vidence.errors import InputError
from vidence.events.model import EventModel
from vidence.events.predictions import prediction_header, prediction_rows
from vidence.events.tracks import Track
from vidence.pipeline.engine.shards import Shard, check_failures, read_entries, read_records
from vidence.pipeline.facts import Listing
from vidence.tables.sheets import write_table


def run(trained: Path, shards: list[Shard], videos: Listing, max_failed_share: float, output: dict[str, Path]) -> None:
    model = EventModel.load(trained)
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
    columns = list(dict.fromkeys(column for video in videos.values() for column in video.columns))
    table = (
        (*row, about.split, *map(about.columns.get, columns))
        for video, about in videos.items()
        for row in prediction_rows(model, video, tracks.pop(video, {}))
    )
    write_table(output["predictions"], prediction_header(columns), table)  # streamed: MED11's has 700,000 rows
