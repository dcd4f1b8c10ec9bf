"""Extract one feature from a bundle of videos into the cache."""

from functools import cache
from typing import Any

from vidence.features.extractors import Extractor, open_extractor
from vidence.features.rows import describe_rows, stack_rows
from vidence.fingerprint import array_digest, digest
from vidence.pipeline.folders import CACHE
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output
from vidence.pipeline.per_video import Source, process_videos


def run(videos: list[Source], settings: dict[str, Any], prepared: str | None, code: str) -> Record:
    """`prepared` is the output of the job that made the feature's codebook or fetched its weights."""
    preparation = read_output(prepared) if prepared else output(settings={})
    settings = settings | preparation.metadata["settings"]

    @cache
    def extractor() -> Extractor:
        return open_extractor(settings | preparation.metadata.get("local", {}), preparation.arrays)

    def extract(path: str) -> Record:
        from vidence.video.source import Coverage

        coverage = Coverage()
        rows = stack_rows(extractor().rows(path, coverage))
        about = describe_rows(rows, extractor().dimensions, coverage.duration)
        return output(rows, **about, problem=coverage.problem, note=coverage.note)

    key = digest(settings, array_digest(*preparation.arrays.values()), code)
    return process_videos(f"{settings['name']}, videos", videos, f"{CACHE}/features/{settings['name']}-{key}", extract)
