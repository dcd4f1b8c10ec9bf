"""Do something once per video, and find it again by the video's content.

A job takes a bundle of videos. It keeps each one's record in a journal, and hands on a `Shard` that lists them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vidence.console import counted, say_warning
from vidence.console.progress import Progress
from vidence.datasets.reading import file_state
from vidence.errors import DamagedWorkError, VidenceError, VideoError
from vidence.fingerprint import digest, file_digest
from vidence.pipeline.engine.current_job import open_cache
from vidence.pipeline.engine.folders import CACHE
from vidence.pipeline.engine.journal import SLOTS, Journal, Record, slot_of
from vidence.storage import note_file
from vidence.video.worker import Worker


class Source(NamedTuple):
    """A video's file, in the state in which the plan found it."""

    video: str
    path: str
    size: int
    stamp: int
    is_readable: bool = True


@dataclass(slots=True)
class Entry:
    """What became of one video."""

    digest: str = ""
    """Of its file."""
    key: str = ""
    """Of its record. Blank where it has none."""
    problem: str = ""
    """Why it has none, or why it was read in part."""
    note: str = ""
    """What had to be assumed to read it."""
    about: dict[str, Any] = field(default_factory=dict)
    """The rest of its record's metadata."""


@dataclass(frozen=True)
class Shard:
    name: str
    """What its records hold, such as a feature's name."""
    cache: str
    videos: dict[str, Entry]
    slots: tuple[int, int] = (0, SLOTS - 1)


def process_videos(
    name: str,
    videos: Sequence[Source],
    cache: str,
    work: Callable[..., Record],
    arguments: Callable[[str], tuple] = lambda video: (),
) -> Shard:
    """Cache `work(path, *arguments(video))`. A failure is listed, and is not cached, since its cause may pass."""
    slots = [slot_of(source.size) for source in videos] or [0]
    span = min(slots), max(slots)
    digests, journal = open_cache("digests", *span), open_cache(cache, *span)
    entries: dict[str, Entry] = {}
    progress = Progress(f"{name}, videos", len(videos))
    with Worker(work) as worker:
        for video, path, size, *_ in videos:
            entry, record = entries.setdefault(video, Entry()), None
            try:
                entry.digest = _content_digest(digests, path, size)
                record = journal.get(key := digest(entry.digest, arguments(video)))
                entry.about = (record or journal.put(key, *worker(path, *arguments(video)))).metadata
                entry.key, entry.problem, entry.note = key, entry.about.pop("problem", ""), entry.about.pop("note", "")
            except VideoError as error:
                entry.problem = str(error)
            if entry.problem:
                say_warning(f"{path}: {entry.problem}" + ("" if entry.key else "; skipped"))
            progress.advance(reused=record is not None)
    for file in journal.files_of(entry.key for entry in entries.values() if entry.key):
        note_file(file)
    return Shard(name, cache, entries, span)


def _content_digest(known: Journal, path: str, planned_size: int) -> str:
    """The stamp is taken here, since another machine may number the files of a shared disk otherwise."""
    try:
        state = file_state(path)
        if record := known.get(digest(path, state)):
            return str(record.metadata["digest"])
        content = file_digest(path)
        unchanged = file_state(path) == state and state[0] == planned_size
    except FileNotFoundError as error:
        raise VidenceError(f"{path} has gone since the run started, or this node cannot see it") from error
    except PermissionError as error:
        raise VideoError("permission denied") from error
    if not unchanged:
        raise VidenceError(f"{path} has changed since the run started; run again")
    known.put(digest(path, state), {"digest": content})
    return content


def read_entries(shards: Iterable[Shard]) -> dict[str, Entry]:
    """The videos of several shards, by id."""
    return dict(sorted({video: entry for shard in shards for video, entry in shard.videos.items()}.items()))


def read_records(shards: Iterable[Shard]) -> Iterator[tuple[str, Record]]:
    """Every readable video's record, in the order that is quickest to read."""
    for shard in shards:
        journal = Journal(f"{CACHE}/{shard.cache}", *shard.slots)
        videos = [(video, entry.key) for video, entry in shard.videos.items() if entry.key]
        for position in journal.in_stored_order([key for _, key in videos]):
            video, key = videos[position]
            if (record := journal.get(key)) is None:
                raise DamagedWorkError(
                    f"the cached features of {video} are damaged or gone. Run again to extract them."
                )
            yield video, record


def failures(entries: dict[str, Entry]) -> list[str]:
    return [f"  {video}: {entry.problem}" for video, entry in entries.items() if not entry.key]


def check_failures(entries: dict[str, Entry], max_share: float) -> None:
    failed = failures(entries)
    if len(failed) > max(1, max_share * len(entries)) or (failed and len(failed) == len(entries)):
        share = f"{len(failed):,} of {counted(len(entries), 'video')}"
        headline = f"{share} cannot be read (jobs.max_failed_share is {max_share:g}):"
        raise VidenceError("\n".join([headline, *failed[:10]]))
