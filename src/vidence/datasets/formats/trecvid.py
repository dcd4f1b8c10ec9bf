"""The `trecvid` format: NIST's videos or keyframes, with Columbia374's partitions and annotation."""

import math
from pathlib import PurePosixPath

from vidence.config.datasets import TrecvidDataset
from vidence.datasets.collection import Collection
from vidence.datasets.concept_data import ConceptData
from vidence.datasets.formats.columbia374 import Distribution
from vidence.datasets.formats.trecvid_shots import find_keyframes, read_shot_reference
from vidence.datasets.reading import Findings, file_state, video_files
from vidence.errors import InputError


def read_trecvid(settings: TrecvidDataset, findings: Findings) -> Collection:
    """Keyframes are preferred to videos, since they are what the annotators saw."""
    if not (settings.keyframes or (settings.videos and settings.shot_reference)):
        raise InputError(
            f"{settings.path}: `format: trecvid` needs `keyframes`, or `videos` with `shot_reference`. "
            "For the released features, write `format: columbia374`."
        )
    distribution = Distribution.open(settings, findings)
    programs = distribution.programs(findings)
    keyframes = find_keyframes(settings.keyframes, findings) if settings.keyframes else {}
    references = read_shot_reference(settings.shot_reference, findings) if settings.shot_reference else {}
    listed = video_files(settings.videos, findings)[0] if settings.videos else []
    on_disk = {PurePosixPath(name).stem.casefold(): f"{settings.videos}/{name}" for name in listed}

    subshots, files = {}, {}
    for video in distribution.splits:
        media, timed = references.get(video, ("", []))
        path = on_disk.get(PurePosixPath(media).stem.casefold()) or on_disk.get(video.casefold())
        known = {subshot.name: subshot for subshot in (timed if path else ())}
        times = {subshot.name: (subshot.start, subshot.end) for subshot in timed}
        for subshot in keyframes.get(video, ()):
            start, end = times.get(subshot.name, (math.nan, math.nan))
            known[subshot.name] = subshot._replace(start=start, end=end)
        if not known:
            continue
        names = [subshot.name for subshot in programs.get(video) or keyframes.get(video) or timed]
        if absent := [name for name in names if name not in known]:
            findings.problems.append(f"{video}.prg lists {absent[0]}, which has neither a keyframe nor a time")
        else:
            subshots[video] = [known[name] for name in names]
            files[video] = (path, *file_state(path)) if path else ("", 0, 0)
    return distribution.collection(
        settings, ConceptData(subshots, annotation=distribution.annotation()), files, findings
    )
