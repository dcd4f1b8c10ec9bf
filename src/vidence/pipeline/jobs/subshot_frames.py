"""Cache the features of several frames of each subshot of a bundle of videos."""

from vidence.concepts.pictures import frame_features
from vidence.fingerprint import code_digest
from vidence.pipeline.described import describe_videos
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.per_video import Source, read_records


def run(videos: list[Source], shard: str) -> Record:
    """`shard` is the output of the job that found these videos' subshots."""
    spans = {video: (r.arrays["start"].tolist(), r.arrays["end"].tolist()) for video, r in read_records([shard])}
    cache = f"{CACHE}/subshot_frames/{code_digest(__name__)}"
    return describe_videos("frames of subshots, videos", videos, cache, frame_features, spans)
