"""From a data set's settings to its collection."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vidence.config.datasets import (
    CcvDataset,
    Columbia374Dataset,
    Dataset,
    FoldersDataset,
    MedDataset,
    TableDataset,
    TrecvidDataset,
)
from vidence.datasets.collection import TEST, UNLABELLED, Collection, Video
from vidence.datasets.contents import Contents
from vidence.datasets.copies import with_copies_grouped
from vidence.datasets.formats.ccv import read_ccv
from vidence.datasets.formats.columbia374 import read_columbia374
from vidence.datasets.formats.folders import read_folders
from vidence.datasets.formats.med import read_med
from vidence.datasets.formats.table import read_video_table
from vidence.datasets.formats.trecvid import read_trecvid
from vidence.datasets.reading import UNSPLIT, Findings, some
from vidence.datasets.segments import SegmentRow, read_segments, segments_of
from vidence.datasets.shot_tables import labels_of_marks, read_marks, with_tables
from vidence.datasets.split_folders import with_split_of_folders
from vidence.datasets.stored_split import GeneratedSplit, kept_split


def load_collection(
    settings: Dataset, stored_split: Path, contents: Contents
) -> tuple[Collection, GeneratedSplit | None]:
    """Read and check a data set, raising one InputError with all its faults. Nothing is written.

    Where the data set has no split of its own, one is generated, or taken from the CSV file `stored_split`.
    """
    findings = Findings()
    segment_rows: list[SegmentRow] = []
    if settings.segments:
        with findings.gathering():
            segment_rows = read_segments(settings.segments, findings)
    with findings.gathering():
        marks = read_marks(settings.annotations, findings) if settings.annotations else {}
        collection = _read(settings, segment_rows + labels_of_marks(marks), contents, findings)
        collection = with_tables(collection, marks, settings.shots, findings)
        segments = collection.segments + segments_of(collection, segment_rows, findings)
    findings.raise_problems()

    videos = sorted(collection.videos, key=lambda video: video.id)
    videos = [replace(v, content=content) for v, content in zip(videos, contents.fingerprints(videos), strict=True)]
    if isinstance(settings, TableDataset):
        videos = with_split_of_folders(videos, settings.path, stored_split, findings.notes)
    videos, split = with_copies_grouped(videos, contents, findings.notes), None
    if unsplit := [video for video in videos if video.split == UNSPLIT]:
        split = kept_split(unsplit, settings.test_share, settings.seed, stored_split, findings.notes)
        videos = [_on_side(video, split.sides[video.id]) if video.split == UNSPLIT else video for video in videos]
    notes = (*collection.notes, *findings.notes, *_split_notes(videos))
    return replace(collection, videos=tuple(videos), segments=segments, notes=notes), split


def _read(settings: Dataset, segments: Sequence[SegmentRow], contents: Contents, findings: Findings) -> Collection:
    """A reader adds faults to `findings` and goes on, or raises InputError where it cannot."""
    match settings:
        case TableDataset():
            return read_video_table(settings.path, segments, findings)
        case FoldersDataset():
            return read_folders(settings.path, contents, findings)
        case CcvDataset():
            return read_ccv(settings, findings)
        case MedDataset():
            return read_med(settings, findings)
        case TrecvidDataset():
            return read_trecvid(settings, findings)
        case Columbia374Dataset():
            return read_columbia374(settings, findings)


def _on_side(video: Video, side: str) -> Video:
    """Near misses may be kept out of training, but leaving them out of the test would flatter it."""
    return replace(video, split=side, ignored_for=() if side == TEST else video.ignored_for)


def _split_notes(videos: Sequence[Video]) -> list[str]:
    tested = {video.group for video in videos if video.split == TEST}
    trained = {video.group for video in videos if video.split not in (TEST, UNLABELLED)}
    if trained and not tested:
        return ["No video is in the test split, so there will be no test figures."]
    if shared := sorted(trained & tested):
        return [f"Groups lie on both sides of the given split, which flatters the test figures: {some(shared)}."]
    return []
