"""Record what a data set's results came from, and what became of every video."""

import json
import platform
from collections import Counter, defaultdict
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from vidence import __version__
from vidence.console import counted, say_warning
from vidence.datasets.collection import TEST, UNLABELLED
from vidence.fingerprint import digest, file_digest
from vidence.pipeline.engine.shards import Shard
from vidence.pipeline.facts import Listing
from vidence.pipeline.features.outputs import Preparation
from vidence.storage import write_text
from vidence.tables.sheets import write_table

# `engine: reference` runs the copies of LIBLINEAR and LIBSVM in scikit-learn, and cyvlfeat for SIFT.
_LIBRARIES = ("snakemake", "numpy", "scipy", "pandas", "numba", "scikit-learn", "av", "opencv-python-headless")
_OPTIONAL_LIBRARIES = ("cyvlfeat", "torch", "transformers")


def run(
    videos: Listing,
    shards: list[Shard],
    weights: list[Preparation],
    config: dict[str, Any],
    stored: Path,
    output: dict[str, Path],
) -> None:
    rows = {
        video: {"split": about.split, "status": "missing" if about.missing else "ok", "cause": "", "digest": ""}
        for video, about in videos.items()
    }
    notes, table = {}, output["videos"]
    for shard in shards:
        for video, entry in shard.videos.items():
            row = rows[video]
            row["digest"] = row["digest"] or entry.digest
            if entry.problem and row["status"] != "skipped":
                row |= {"status": "partial" if entry.key else "skipped", "cause": entry.problem}
            if entry.note:
                notes[video] = entry.note
    for video, note in notes.items():
        _add_cause(rows[video], note)
    if notes:
        say_warning(f"Something had to be assumed or chosen to read {len(notes)} of the videos. See {table}.")
    twins = _mark_twins(rows)
    _mark_conflicts(rows, {video: about.labels for video, about in videos.items()})
    header = ("video", "split", "status", "cause", "digest")
    write_table(table, header, ((video, *row.values()) for video, row in rows.items()))

    counts = dict(sorted(Counter(row["status"] for row in rows.values()).items()))
    if set(counts) != {"ok"}:
        say_warning(f"Videos: {', '.join(f'{n} {status}' for status, n in counts.items())}. See {table}.")
    if twins:
        say_warning(f"Identical to a training video, which flatters AP: {counted(twins, 'test video')}. See {table}.")
    package = Path(__file__).parents[2]
    record = {
        "config": config,
        "videos": counts | {"test videos identical to a training video": twins},
        "input_digest": digest([(v, row["digest"], row["split"], videos[v].labels) for v, row in rows.items()]),
        "stored_inputs": {str(path): file_digest(path) for path in sorted(stored.glob("[!.]*.*"))},
        "encoders": {own.model: own.settings for own in weights},
        "source_digest": digest([file_digest(path) for path in sorted(package.rglob("*.py"))]),
        "versions": {"python": platform.python_version(), "machine": platform.machine(), **_versions()},
    }
    write_text(output["provenance"], json.dumps(record, indent=2, ensure_ascii=False) + "\n")


def _mark_twins(rows: dict[str, dict[str, str]]) -> int:
    trained_on = defaultdict(list)
    for video, row in rows.items():
        if row["digest"] and row["split"] not in (TEST, UNLABELLED):
            trained_on[row["digest"]].append(video)
    twins = [row for row in rows.values() if row["split"] == TEST and row["digest"] in trained_on]
    for row in twins:
        _add_cause(row, f"identical to the training video {trained_on[row['digest']][0]}")
    return len(twins)


def _mark_conflicts(rows: dict[str, dict[str, str]], labels: dict[str, tuple[str, ...]]) -> None:
    labelled = {video: row for video, row in rows.items() if row["digest"] and row["split"] != UNLABELLED}
    first_with: dict[str, dict[tuple, str]] = defaultdict(dict)
    for video, row in labelled.items():
        first_with[row["digest"]].setdefault(labels[video], video)
    for video, row in labelled.items():
        if others := [other for other in first_with[row["digest"]].values() if labels[other] != labels[video]]:
            _add_cause(row, f"identical to {others[0]}, which has other labels")


def _add_cause(row: dict[str, str], cause: str) -> None:
    row["cause"] = f"{row['cause']}; {cause}" if row["cause"] else cause


def _versions() -> dict[str, str]:
    versions = {"vidence": __version__}
    for library in _LIBRARIES + _OPTIONAL_LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
