"""Extract one feature from a bundle of videos into the cache."""

from functools import cache
from typing import Any

from vidence.features.extractors import Extractor, extractor_code, open_extractor
from vidence.features.rows import describe_rows, stack_rows
from vidence.fingerprint import array_digest, digest
from vidence.pipeline.engine.journal import Record
from vidence.pipeline.engine.shards import Shard, Source, process_videos
from vidence.pipeline.features.outputs import Preparation


def run(videos: list[Source], settings: dict[str, Any], codebook: Preparation | None) -> Shard:
    return extract(videos, settings, codebook or Preparation())


def extract(videos: list[Source], settings: dict[str, Any], prepared: Preparation) -> Shard:
    settings, name = settings | prepared.settings, settings["name"]

    @cache
    def extractor() -> Extractor:
        return open_extractor(settings | ({"folder": prepared.folder} if prepared.folder else {}), prepared.arrays)

    def rows_of(path: str) -> Record:
        from vidence.video.source import Coverage

        coverage = Coverage()
        rows = stack_rows(extractor().rows(path, coverage))
        about = describe_rows(rows, extractor().dimensions, coverage.duration)
        return Record(about | {"problem": coverage.problem, "note": coverage.note}, rows)

    key = digest(settings, array_digest(*prepared.arrays.values()), extractor_code(name))
    return process_videos(name, videos, f"features/{name}-{key}", rows_of)
