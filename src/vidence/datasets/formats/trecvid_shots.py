"""TRECVID's master shot reference (MPEG-7, a file per video) and its folders of keyframes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from vidence.datasets.concept_data import ListedSubshot, shot_of
from vidence.datasets.reading import Findings, video_files
from vidence.errors import InputError
from vidence.tables.sheets import read_bytes

_POINT = re.compile(r"T(\d+):(\d+):(\d+)(?::(\d+)F([1-9]\d*))?")
_DURATION = re.compile(r"P(?:0D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?(?:(\d+)N)?(?:([1-9]\d*)F)?")
_KEYFRAME = re.compile(r"(shot.+_(\d+)_(?:RKF|NRKF_(\d+)))\.(?i:jpe?g|png)")


class Reference(NamedTuple):
    media: str
    """The name of the video's file."""
    subshots: list[ListedSubshot]


def read_shot_reference(folder: Path, findings: Findings) -> dict[str, Reference]:
    """By video id, from the XML files in any subfolders."""
    references: dict[str, Reference] = {}
    for name in video_files(folder, findings)[1]:
        if name.lower().endswith((".xml", ".mp7")):
            with findings.gathering():
                references |= dict(_read_file(folder / name))
    if not references:
        findings.problems.append(f"{folder}: holds no MPEG-7 shot reference (an .xml file with a Video element)")
    return references


def _read_file(path: Path) -> Iterator[tuple[str, Reference]]:
    try:
        for video in ElementTree.fromstring(read_bytes(path).lstrip()).iterfind(".//{*}Video"):
            media = video.findtext("{*}MediaLocator/{*}MediaUri", "").strip().replace("\\", "/").rpartition("/")[2]
            subshots = [subshot for shot in _timed_segments(video) for subshot in _subshots(*shot)]
            yield video.get("id", path.stem), Reference(media, subshots)
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not a shot reference ({error})") from error


def _subshots(shot: ElementTree.Element, start: float, end: float) -> list[ListedSubshot]:
    """Segments that only point at a keyframe are no subshots."""
    name = shot.get("id", "")
    parts = [(a, b) for inner, a, b in _timed_segments(shot) if b > a and not inner.get("id", "").endswith("_RKF")]
    if len(parts) < 2:
        return [ListedSubshot(f"{name}_RKF", name, start, end)]
    return [ListedSubshot(f"{name}_NRKF_{number}", name, *times) for number, times in enumerate(parts, 1)]


def _timed_segments(parent: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, float, float]]:
    for segment in parent.iterfind("{*}TemporalDecomposition/{*}VideoSegment"):
        if point := segment.findtext("{*}MediaTime/{*}MediaTimePoint"):
            start = _seconds(_POINT, point)
            yield segment, start, start + _seconds(_DURATION, segment.findtext("{*}MediaTime/{*}MediaDuration") or "PT")
        else:
            yield from _timed_segments(segment)


def _seconds(pattern: re.Pattern[str], text: str) -> float:
    match = pattern.fullmatch(text.strip())
    if not match or (match[4] and not match[5]):
        raise ValueError(f"{text.strip()!r} is not an MPEG-7 time")
    hours, minutes, seconds, fractions, per_second = (int(group or 0) for group in match.groups())
    return 3600 * hours + 60 * minutes + seconds + fractions / (per_second or 1)


def find_keyframes(folder: Path, findings: Findings) -> dict[str, list[ListedSubshot]]:
    """By the name of their folder, in order. A shot's RKF counts only when it has no NRKF."""
    found: dict[str, dict[tuple[int, int], ListedSubshot]] = defaultdict(dict)
    for name in video_files(folder, findings)[1]:
        *_, video, file = path = f"{folder}/{name}".rsplit("/", 2)
        if match := _KEYFRAME.fullmatch(file):
            subshot = ListedSubshot(match[1], shot_of(match[1]), math.nan, math.nan, "/".join(path))
            found[video][int(match[2]), int(match[3] or 0)] = subshot
    if not found:
        findings.problems.append(f"{folder}: holds no keyframes such as TRECVID2005_194/shot194_2_RKF.jpg")
    keyframes = {}
    for video, frames in found.items():
        divided = {shot for shot, part in frames if part}
        keyframes[video] = [frames[shot, part] for shot, part in sorted(frames) if part or shot not in divided]
    return keyframes
