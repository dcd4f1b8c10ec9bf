"""The best frame of each interval, as a picture file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vidence.detection.evidence_files import evidence_file
from vidence.detection.results import Finding
from vidence.report.thumbnails import write_jpeg
from vidence.video.frames import frames_at

INTERVALS_SHOWN = 5


def with_evidence(findings: Sequence[Finding], video: str, folder: Path) -> list[Finding]:
    """Write the very frames that were scored, as a player shows them, for the best intervals of each yes."""
    files = {
        (moment.peak_time, finding.label): evidence_file(folder, video, number, finding.label, moment.peak_time)
        for number, finding in enumerate(findings, 1)  # labels may differ only in letters that a file name loses
        if finding.decision
        for moment in finding.intervals[:INTERVALS_SHOWN]
    }
    in_order = sorted(files)
    for key, frame in zip(in_order, frames_at(video, [time for time, _ in in_order], as_shown=True), strict=True):
        write_jpeg(files[key], frame.image)
    names = {key: str(file) for key, file in files.items()}
    return [
        replace(f, intervals=tuple(replace(m, evidence=names.get((m.peak_time, f.label))) for m in f.intervals))
        for f in findings
    ]
