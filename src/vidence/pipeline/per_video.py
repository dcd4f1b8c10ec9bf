"""Do something once per video, and find it again by the video's content."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from vidence.datasets.reading import file_state
from vidence.errors import VidenceError, VideoError
from vidence.fingerprint import digest, file_digest
from vidence.pipeline.folders import CACHE
from vidence.pipeline.isolated import Isolated
from vidence.pipeline.journal import Journal, Record, slot_of
from vidence.pipeline.output import output, read_output
from vidence.pipeline.progress import Progress, say
from vidence.pipeline.receipts import distrust
from vidence.storage import note_file

Source = tuple[str, str, int, int, bool]
"""A video's id, path, size and stamp, and whether it may be read."""
Entry = dict[str, Any]
"""A video's `digest` and its record's metadata, with `key` where it has a record and `problem` where it had one."""


def process_videos(
    what: str,
    videos: Sequence[Source],
    cache: str,
    work: Callable[..., Record],
    arguments: Callable[[str], tuple] = lambda video: (),
) -> Record:
    """The output of a job that caches `work(path, *arguments(id))` in the folder `cache`.

    A failure is listed, and is not cached, since its cause may pass.
    """
    slots = [slot_of(size) for _, _, size, _, _ in videos]
    digests, journal = Journal(f"{CACHE}/digests", min(slots), max(slots)), Journal(cache, min(slots), max(slots))
    entries: dict[str, Entry] = {}
    progress = Progress(what, len(videos))
    with Isolated(work) as isolated:
        for video, path, size, *_ in videos:
            entry, record = entries.setdefault(video, {}), None
            try:
                entry["digest"] = _content_digest(digests, path, size)
                key = digest(entry["digest"], arguments(video))
                record = journal.get(key)
                entry |= (record or journal.put(key, *isolated(path, *arguments(video)))).metadata | {"key": key}
            except VideoError as error:
                entry["problem"] = str(error)
            if entry.get("problem"):
                say(f"{path}: {entry['problem']}" + ("" if "key" in entry else "; skipped"))
            progress.advance(reused=record is not None)
    for file in journal.files_of(entry["key"] for entry in entries.values() if "key" in entry):
        note_file(file)
    return output(cache=cache, slots=[min(slots), max(slots)], videos=entries)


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


def read_entries(shards: Iterable[str]) -> dict[str, Entry]:
    """The videos of several such jobs, by id."""
    entries = {video: entry for shard in shards for video, entry in read_output(shard).metadata["videos"].items()}
    return dict(sorted(entries.items()))


def read_records(shards: Iterable[str]) -> Iterator[tuple[str, Record]]:
    """Every readable video's record, in the order that is quickest to read."""
    for shard in shards:
        listing = read_output(shard).metadata
        journal = Journal(listing["cache"], *listing["slots"])
        videos = [(video, entry["key"]) for video, entry in listing["videos"].items() if "key" in entry]
        for position in journal.in_stored_order([key for _, key in videos]):
            video, key = videos[position]
            if (record := journal.get(key)) is None:
                distrust(shard)
                raise VidenceError(f"the cached features of {video} are damaged or gone. Run again to extract them.")
            yield video, record


def check_failures(entries: dict[str, Entry], max_share: float) -> None:
    failed = [f"  {video}: {entry['problem']}" for video, entry in entries.items() if "key" not in entry]
    if len(failed) > max(1, max_share * len(entries)) or (failed and len(failed) == len(entries)):
        headline = f"{len(failed)} of {len(entries)} videos cannot be read (jobs.max_failed_share is {max_share:g}):"
        raise VidenceError("\n".join([headline, *failed[:10]]))
