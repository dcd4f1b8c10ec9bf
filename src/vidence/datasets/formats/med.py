"""The `med` format: NIST's tables for MED11 and MED12, and videos named HVC<ClipID>.mp4 in any subfolder.

The tables come in sets that share the start of their names, such as EVENTS_20110615_{ClipMD,EventDB,JudgementMD}.csv.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vidence.config.datasets import MedDataset
from vidence.console import counted
from vidence.datasets.collection import TEST, TRAIN, Collection, Video
from vidence.datasets.formats.med_trials import read_reference, read_trial_index
from vidence.datasets.reading import (
    UNSPLIT,
    Findings,
    found_videos,
    report_unknown_videos,
    some,
    video_files,
)
from vidence.datasets.split_names import SPLIT_NAMES
from vidence.errors import InputError
from vidence.tables.sheets import place, read_table

_CLIPS = "_clipmd.csv"
_NEAR = ("near_miss", "related", "not_sure")
_INSTANCE_TYPES = ("positive", *_NEAR, "miss", "null", "")


@dataclass
class _Tables:
    """What the sets say, by clip id."""

    splits: dict[str, str] = field(default_factory=dict)
    media: dict[str, str] = field(default_factory=dict)
    event_names: dict[str, str] = field(default_factory=dict)
    positive: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    near: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    untried: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def read_med(settings: MedDataset, findings: Findings) -> Collection:
    paths, files = _videos_and_tables(settings.path, findings)
    tables = _Tables()
    for prefixes, split in ((settings.train, TRAIN if settings.test else UNSPLIT), (settings.test, TEST)):
        for prefix in prefixes:
            with findings.gathering():
                for name in _sets_named(prefix, files, settings.path):
                    _read_set(name, split, files, tables, findings)
    if not tables.splits:
        raise InputError(findings.problems or f"{settings.path}: the ClipMD tables list no clips")
    if settings.split:
        tables.splits = _own_split(settings.split, tables.splits, findings)
    events = _reported_events(settings, tables, findings)

    folder = settings.videos or settings.path
    by_stem = {_stem(path): path for path in reversed(video_files(folder, findings)[0] if settings.videos else paths)}
    located = {
        clip: by_stem.get(tables.media.get(clip, "")) or by_stem.get(f"hvc{clip.lower()}") for clip in tables.splits
    }
    states = found_videos(folder, located, "HVC<ClipID>.mp4", findings)
    videos = []
    for clip, split in tables.splits.items():
        positive, ignored = tables.positive[clip] & events, tables.untried[clip]
        if settings.near_misses == "ignore" and split != TEST:
            ignored = ignored | tables.near[clip]
        path, size, stamp = states.get(clip, ("", 0, 0))
        labels, ignored_for = tuple(sorted(positive)), tuple(sorted(ignored & events - positive))
        videos.append(Video(clip, path, split, labels, clip, size, stamp, not path, ignored_for))
    titles = {event: tables.event_names[event] for event in sorted(events) if tables.event_names[event]}
    return Collection(tuple(videos), tuple(sorted(events)), titles=titles)


def trial_indexes(settings: MedDataset) -> list[Path]:
    """The test sets' TrialIndex tables, on whose ids NIST's scorer joins the detections."""
    _, files = _videos_and_tables(settings.path, Findings())
    names = (f"{name}_trialindex.csv" for prefix in settings.test for name in _sets_named(prefix, files, settings.path))
    return [files[name] for name in names if name in files]


def _videos_and_tables(folder: Path, findings: Findings) -> tuple[list[str], dict[str, Path]]:
    videos, others = video_files(folder, findings)
    return videos, {path.rpartition("/")[2].lower(): folder / path for path in others}


def _stem(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].partition(".")[0].lower()


def _sets_named(prefix: str, files: Mapping[str, Path], folder: Path) -> list[str]:
    sets = {
        name.removesuffix(_CLIPS): path.name[: -len(_CLIPS)] for name, path in files.items() if name.endswith(_CLIPS)
    }
    wanted = prefix.lower().removesuffix(_CLIPS)
    named = sorted(name for name in sets if f"{name}_".startswith(f"{wanted}_"))
    if not named:
        raise InputError(
            f"{folder}: holds no {prefix}_*ClipMD.csv. Its sets of tables: {some(sets.values(), 9) or 'none'}."
        )
    return named


def _read_set(name: str, split: str, files: Mapping[str, Path], tables: _Tables, findings: Findings) -> None:
    table = read_table(files[name + _CLIPS], ("ClipID",), ("MEDIA_FILE",))
    ids = table.columns["ClipID"]
    for line, clip in zip(table.lines, ids, strict=True):
        if not clip:
            findings.problems.append(f"{place(table.path, line)}: the ClipID is blank")
        elif tables.splits.setdefault(clip, split) != split:
            findings.problems.append(f"{place(table.path, line)}: {clip!r} is in a training set and in a test set")
    tables.media.update(zip(ids, map(_stem, table.columns.get("MEDIA_FILE", ())), strict=False))
    clips = set(ids)
    events, judgements, reference, index = (
        files.get(f"{name}_{kind}.csv") for kind in ("eventdb", "judgementmd", "ref", "trialindex")
    )
    for _, cells in read_table(events, ("EventID", "EventName")).rows if events else ():
        if cells["EventID"].upper() not in ("NULL", ""):
            tables.event_names[cells["EventID"]] = cells["EventName"]
    if judgements:
        _read_judgements(judgements, clips, tables, findings)
    if reference:
        _read_targets(reference, index, clips, tables, findings)
    if not judgements and not reference:
        lack = f"{table.path}: has no JudgementMD or Ref table"
        if split == TEST:
            raise InputError(f"{lack}, so its clips cannot be evaluated")
        findings.notes.append(f"{lack}, so its clips count as showing no event.")


def _read_judgements(path: Path, clips: set[str], tables: _Tables, findings: Findings) -> None:
    table = read_table(path, ("ClipID", "EventID", "INSTANCE_TYPE"))
    unknown: dict[str, str] = {}
    for row in table.rows:
        clip, event = row.cells["ClipID"], row.cells["EventID"]
        kind = row.cells["INSTANCE_TYPE"].lower().replace(" ", "_")
        if kind not in _INSTANCE_TYPES:
            known = ", ".join(filter(None, _INSTANCE_TYPES))
            findings.problems.append(f"{table.at(row)}: the INSTANCE_TYPE {kind!r} is not one of {known}")
        elif clip not in clips:
            unknown.setdefault(clip, table.at(row))
        elif event.upper() not in ("NULL", "") and kind in ("positive", *_NEAR):
            (tables.positive if kind == "positive" else tables.near)[clip].add(event)
            tables.event_names.setdefault(event, "")
    report_unknown_videos(unknown, clips, any(row.cells["ClipID"] in clips for row in table.rows), findings)


def _read_targets(path: Path, index: Path | None, clips: set[str], tables: _Tables, findings: Findings) -> None:
    tried: set[str] = set()
    for event, targets in _reference(path, index, clips).items():
        tables.event_names.setdefault(event, "")
        tried.update(targets)
        for clip in filter(targets.get, targets):
            tables.positive[clip].add(event)
        if not all(targets.values()):  # a table of targets alone leaves the rest negative
            for clip in clips - targets.keys():
                tables.untried[clip].add(event)
    report_unknown_videos(dict.fromkeys(sorted(tried - clips), str(path)), clips, bool(tried & clips), findings)


def _reference(path: Path, index: Path | None, clips: set[str]) -> dict[str, dict[str, bool]]:
    """The index has half a million rows, and is not needed where the trial ids name their clips."""
    if index:
        with suppress(InputError):
            reference = read_reference(path)
            if all(targets.keys() <= clips for targets in reference.values()):
                return reference
    return read_reference(path, read_trial_index(index) if index else None)


def _own_split(path: Path, clips: Mapping[str, str], findings: Findings) -> dict[str, str]:
    table = read_table(path, ("ClipID", "split"), aliases={"video": "ClipID"})
    if not table.rows:
        raise InputError(f"{path}: lists no clips")
    splits: dict[str, str] = {}
    unknown = {}
    for row in table.rows:
        clip, split = row.cells["ClipID"], SPLIT_NAMES.get(row.cells["split"].lower(), "")
        if split not in (TRAIN, TEST):
            findings.problems.append(f"{table.at(row)}: the split {row.cells['split']!r} is neither train nor test")
        elif clip not in clips:
            unknown[clip] = table.at(row)
        elif splits.setdefault(clip, split) != split:
            findings.problems.append(f"{table.at(row)}: the clip {clip!r} is listed for both train and test")
    report_unknown_videos(unknown, clips, bool(splits), findings)
    if len(splits) < len(clips):
        findings.notes.append(f"{path}: left out {counted(len(clips) - len(splits), 'clip')} that it does not list.")
    return splits


def _reported_events(settings: MedDataset, tables: _Tables, findings: Findings) -> set[str]:
    if not settings.events:
        return {event for clip in tables.splits for event in tables.positive[clip]}
    ids = {_loosely(name): event for event, title in tables.event_names.items() for name in (title, event) if name}
    unknown = [name for name in settings.events if _loosely(name) not in ids]
    if unknown:
        known = some(sorted(tables.event_names), 30)
        findings.problems.append(f"{settings.path}: the tables have no event {some(unknown, 30)}, only {known}")
    return {ids[_loosely(name)] for name in settings.events if name not in unknown}


def _loosely(name: str) -> str:
    return name.casefold().replace("_", " ")
