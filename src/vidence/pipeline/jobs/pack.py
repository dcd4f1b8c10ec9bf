"""Turn the cached rows of many videos into one pack of frame vectors."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from vidence.errors import InputError
from vidence.features.feature import Feature
from vidence.features.vectors import fit_scaler, frame_vectors, moments
from vidence.fingerprint import array_digest, code_digest, digest
from vidence.pipeline.journal import Record
from vidence.pipeline.output import output, read_output
from vidence.pipeline.packs import FEATURE_PREFIX, TYPES, Pack, checksum_of
from vidence.pipeline.per_video import Entry, check_failures, read_entries, read_records
from vidence.storage import atomic_path


def run(
    shards: list[str],
    folder: str,
    settings: dict[str, Any],
    normalise: str,
    prepared: str | None,
    training_pack: str | None,
    max_failed_share: float,
) -> Record:
    """The training pack settles the feature, scaler included, and any other pack takes it from there."""
    entries = read_entries(shards)
    check_failures(entries, max_failed_share)
    entries = {video: entry for video, entry in entries.items() if "key" in entry}
    dimensions = _common_dimensions(entries)
    if training_pack:
        feature = Pack(training_pack).feature
    else:
        preparation = read_output(prepared) if prepared else output(settings={})
        scaler = _scaler(shards, dimensions) if normalise == "standardise" else {}
        settings = settings | preparation.metadata["settings"]
        feature = Feature(settings, normalise, dimensions, preparation.arrays | scaler)

    contents = [(video, entry["content"]) for video, entry in entries.items()]
    key = digest(contents, normalise, array_digest(*feature.arrays.values()), code_digest("vidence.features.vectors"))
    parts = ("values", "indices") if next(iter(entries.values()))["sparse"] else ("values",)
    files = {part: Path(folder, f"{key}.{part}") for part in parts}
    for old in Path(folder).glob("*"):
        old.unlink()
    arrays = _write_vectors(shards, entries, feature, files)
    return output(
        arrays | feature.named_arrays(FEATURE_PREFIX),
        key=key,
        videos=list(entries),
        feature=feature.description(),
        files={part: str(file) for part, file in files.items()},
        checksums={part: checksum_of(file) for part, file in files.items()},
    )


def _common_dimensions(entries: dict[str, Entry]) -> int:
    usual: int = Counter(entry["dimensions"] for entry in entries.values()).most_common(1)[0][0]
    odd = {video: entry["dimensions"] for video, entry in entries.items() if entry["dimensions"] != usual}
    if odd:
        raise InputError(
            f"{video}: its frames have {n} dimensions, the others' have {usual}" for video, n in odd.items()
        )
    return usual


def _scaler(shards: list[str], dimensions: int) -> dict[str, np.ndarray]:
    # Summed in the order of the ids, since the order of the cache depends on how the videos were bundled.
    parts = {video: moments(rows["values"].reshape(-1, dimensions)) for video, (_, rows) in read_records(shards)}
    return fit_scaler([parts[video] for video in sorted(parts)])


def _write_vectors(
    shards: list[str], entries: dict[str, Entry], feature: Feature, files: dict[str, Path]
) -> dict[str, np.ndarray]:
    position = {video: n for n, video in enumerate(entries)}
    bag_starts = np.cumsum([0, *(entry["frames"] for entry in entries.values())])
    entry_starts = np.cumsum([0, *(entry["entries"] for entry in entries.values())])
    times, row_starts = np.empty(bag_starts[-1]), np.zeros(bag_starts[-1] + 1, np.int64)
    with ExitStack() as stack:
        opened = {p: stack.enter_context(stack.enter_context(atomic_path(f)).open("wb")) for p, f in files.items()}
        for video, (_, rows) in read_records(shards):
            n = position[video]
            frames = slice(bag_starts[n], bag_starts[n + 1])
            times[frames], row_starts[1:][frames] = rows["times"], entry_starts[n] + np.cumsum(rows["lengths"])
            rows["values"] = frame_vectors(rows, feature.normalise, feature.arrays)
            for part, file in opened.items():
                file.seek(entry_starts[n] * TYPES[part].itemsize)
                file.write(rows[part].data)
    durations = np.array([entry["duration"] for entry in entries.values()], np.float64)
    return {"bag_starts": bag_starts, "row_starts": row_starts, "times": times, "durations": durations}
