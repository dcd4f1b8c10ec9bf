"""The keyframes of a search's shots, as picture files."""

from dataclasses import replace
from pathlib import Path

from vidence.concepts.search.searcher import Hit, SearchResult
from vidence.errors import VideoError
from vidence.report.overwriting import check_outputs
from vidence.report.thumbnails import thumbnail, write_jpeg
from vidence.storage import safe_name


def with_thumbnails(result: SearchResult, folder: Path, force: bool) -> SearchResult:
    """A shot whose video cannot be read keeps a `thumbnail` of None. `force` also replaces others' files."""
    files = {
        hit.rank: Path(folder, f"{hit.rank:03d}-{safe_name(hit.video)}-{hit.keyframe_time:.3f}s.jpg")
        for hit in result.hits
        if hit.path and hit.keyframe_time is not None
    }
    check_outputs(files.values(), force=force)
    return replace(result, hits=tuple(replace(hit, thumbnail=_saved(hit, files.get(hit.rank))) for hit in result.hits))


def _saved(hit: Hit, file: Path | None) -> str | None:
    if file is None or hit.keyframe_time is None:
        return None
    try:
        write_jpeg(file, thumbnail(hit.path, hit.keyframe_time))
    except VideoError:
        return None
    return str(file)
