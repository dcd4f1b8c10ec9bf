"""Refuse segments that end well after their videos do, as frame numbers and milliseconds would."""

from pathlib import Path

from vidence.datasets.reading import Findings
from vidence.datasets.segments import read_segments, video_names
from vidence.errors import InputError
from vidence.pipeline.engine.shards import Shard, read_records

# An end may be rounded up, set late by hand, or taken from a sound track that outlasts the picture.
_SLACK_SECONDS, _SLACK_SHARE = 2.0, 0.05


def run(shards: list[Shard], table: Path, ends: dict[str, float], paths: dict[str, str]) -> dict[str, float]:
    """Gives how late each video's segments may end. Row numbers stay out of `ends`, so moving a row starts no job."""
    lengths = _lengths(shards)
    limits = {
        video: length + step + max(_SLACK_SECONDS, _SLACK_SHARE * length) for video, (length, step) in lengths.items()
    }
    late = {video: limit for video, limit in limits.items() if ends.get(video, 0) > limit}
    if not late:
        return limits
    names = video_names(paths)
    rows = dict.fromkeys(
        f"{where}: ends at {segment.end:g} s, but {segment.video} lasts {lengths[video][0]:.1f} s"
        for where, segment in read_segments(table, Findings())
        if (video := names.get(segment.video)) in late and segment.end > late[video]
    )
    advice = "Give seconds, not frames or milliseconds. Arrays without `times` need the right `events.interval`."
    raise InputError([f"{table}: segments end after their videos. {advice}", *rows])


def _lengths(shards: list[Shard]) -> dict[str, tuple[float, float]]:
    """The seconds of each video that was read whole, and those between samples: of arrays, no exact end is known."""
    lengths: dict[str, tuple[float, float]] = {}
    partial = set()
    for shard in shards:
        entries = {video: entry.about for video, entry in shard.videos.items()}
        partial |= {video for video, entry in shard.videos.items() if entry.problem}
        found = {v: (e["duration"], e["duration"] / e["frames"]) for v, e in entries.items() if "frames" in e}
        if not found:  # a shard of subshots
            found = {v: (float(record.arrays["end"].max(initial=0)), 0.0) for v, record in read_records([shard])}
        lengths |= {video: max(length, lengths.get(video, length)) for video, length in found.items()}
    return {video: length for video, length in lengths.items() if video not in partial}
