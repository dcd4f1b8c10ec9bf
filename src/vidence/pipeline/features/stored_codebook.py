"""The codebook as a stored input: written once, so that a new video or a corrected label invalidates no feature."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vidence.datasets.collection import TEST, UNLABELLED, Video
from vidence.errors import InputError
from vidence.fingerprint import digest
from vidence.storage import archive_header

KIND, VERSION = "codebook", 1
MAX_SOURCES = 200


def codebook_identity(path: Path, settings: Mapping[str, Any], videos: Sequence[Video]) -> dict[str, Any]:
    """The metadata that the codebook is to have: that of the file at `path`, as long as it holds.

    `sources` gives the size of each video that feeds it, and `contents` its fingerprint, by the id that it had then.
    """
    if path.exists():
        try:
            stored = archive_header(path)["metadata"]
        except InputError as error:
            raise InputError(f"{error}. Delete it to train a new codebook.") from error
        stored = {"contents": _presumed_contents(stored["sources"], videos)} | stored
        if stored["settings"] == settings and _holds(stored["sources"], stored["contents"], videos):
            return {key: stored[key] for key in ("settings", "sources", "contents")}
    training = [video for video in videos if video.split not in (TEST, UNLABELLED) and not video.missing]
    training.sort(key=lambda video: digest(video.id, settings["seed"]))
    chosen = sorted(training[:MAX_SOURCES], key=lambda video: video.id)
    return {
        "settings": settings,
        "sources": {video.id: video.size for video in chosen},
        "contents": {video.id: video.content for video in chosen},
    }


def _presumed_contents(sizes: Mapping[str, int], videos: Sequence[Video]) -> dict[str, str]:
    """For a file without fingerprints, a source is the video of its id and size, or else the only one of its size."""
    alike: dict[int, list[Video]] = {size: [] for size in sizes.values()}
    for video in videos:
        if video.size in alike:
            alike[video.size].append(video)
    matches = {name: [v for v in alike[size] if v.id == name] or alike[size] for name, size in sizes.items()}
    return {name: found[0].content if len(found) == 1 else "" for name, found in matches.items()}


def _holds(sizes: Mapping[str, int], contents: Mapping[str, str], videos: Sequence[Video]) -> bool:
    """No source has become a test video, and it is still the same data set: half of them or more are in it."""
    by_id, present = {video.id: video for video in videos}, {video.content for video in videos} - {""}
    test = [video for video in videos if video.split == TEST]
    test_contents, test_sizes = {video.content for video in test}, {video.size for video in test}

    def leaks(name: str, content: str) -> bool:
        namesake = by_id.get(name)
        if namesake and (namesake.content == content or (content and content not in present)):
            return namesake.split == TEST  # the video itself, or another encoding of it
        return content in test_contents if content else sizes[name] in test_sizes

    remaining = sum(
        content in present or (name in by_id and by_id[name].content == content) for name, content in contents.items()
    )
    return 2 * remaining >= len(contents) and not any(leaks(*source) for source in contents.items())
