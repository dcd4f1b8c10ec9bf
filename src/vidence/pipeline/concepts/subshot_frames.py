"""Cache the features of several frames of each subshot of a bundle of videos."""

from vidence.concepts.table2.pictures import frame_features
from vidence.fingerprint import code_digest
from vidence.pipeline.concepts.subshot_rows import describe_videos
from vidence.pipeline.engine.shards import Shard, Source, read_records


def run(shard: Shard, videos: list[Source]) -> Shard:
    """`shard` has these videos' subshots."""
    spans = {video: (r.arrays["start"].tolist(), r.arrays["end"].tolist()) for video, r in read_records([shard])}
    cache = f"subshot_frames/{code_digest(frame_features.__module__)}"
    return describe_videos("frames of subshots", videos, cache, frame_features, spans)
