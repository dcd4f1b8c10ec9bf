"""Show the best-scoring test frames of each event."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from vidence.errors import VideoError
from vidence.events.scores import FeatureScores, shown_timelines
from vidence.pipeline.facts import Drawing, Listing
from vidence.pipeline.report.figures import save_figures
from vidence.report.event_figures import Evidence, evidence_sheet
from vidence.report.thumbnails import thumbnail
from vidence.storage import safe_name


def run(
    scores: list[FeatureScores], videos: Listing, count: int, folder: Path, drawing: Drawing, output: dict[str, Path]
) -> None:
    def sheets() -> Iterator[tuple[str, Figure]]:
        for event, timelines in shown_timelines(scores).items():
            frames, choice = [], timelines.choice
            for video, time in timelines.best_frames(count):
                with suppress(VideoError):  # precomputed features come without pictures
                    image = thumbnail(videos[video].path, time)
                    frames.append(Evidence(image, video, time, event in videos[video].labels))
            if frames:
                heading = f"{event}: the best test frames of {choice.method} on {choice.features}\n{drawing.title}"
                yield safe_name(event), evidence_sheet(heading, frames)

    save_figures(sheets(), folder, drawing, output["pictures"])
