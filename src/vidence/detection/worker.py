"""What a scanner's workers do: load a model, and scan the videos that they are sent."""

import difflib
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

import av

from vidence.console.progress import seconds_left
from vidence.detection.evidence import with_evidence
from vidence.detection.models import open_model
from vidence.detection.request import Loaded, Position, Request
from vidence.detection.results import Finding, VideoResult
from vidence.errors import InputError, VideoError
from vidence.video.container import open_container
from vidence.video.source import Coverage
from vidence.video.worker import serve

SECONDS_BETWEEN_REPORTS = 0.2
SECONDS_BEFORE_AN_ESTIMATE = 2


class LoadedModel:
    def __init__(self, request: Request) -> None:
        self._request, self._model = request, open_model(request)
        _check_only(request.only, self._model.labels, self._model.subject)
        labels = tuple(label for label in self._model.labels if label in (request.only or self._model.labels))
        self.loaded = Loaded(self._model.subject, labels, self._model.reads_arrays, _uses_gpu())
        self.passes = self._model.passes

    def scan(self, video: str, reached: Callable[[float], None]) -> VideoResult:
        path, coverage = str(Path(self._request.folder, video)), Coverage()
        try:
            found = {finding.label: finding for finding in self._model.scan(path, coverage, reached)}
            findings = [self._decided(found[label]) for label in self.loaded.labels]
            if self._request.evidence:
                findings = with_evidence(findings, path, Path(self._request.evidence))
        except (VideoError, InputError) as error:
            return VideoResult(video, problem="; ".join(str(error).replace(f"{path}: ", "").splitlines()))
        return VideoResult(video, tuple(findings), **asdict(coverage))

    def _decided(self, finding: Finding) -> Finding:
        threshold = self._request.threshold
        decision = finding.decision if threshold is None else finding.probability >= threshold
        return replace(finding, decision=decision, intervals=finding.intervals[: None if decision else 1])


def _uses_gpu() -> bool:
    torch = sys.modules.get("torch")  # only an encoder imports it
    return torch is not None and torch.cuda.is_initialized()


def _check_only(only: Sequence[str], labels: Sequence[str], subject: str) -> None:
    problems = [
        f"the model has no {subject} {name!r}. The nearest: "
        + ", ".join(map(repr, difflib.get_close_matches(name, labels, 3, cutoff=0)))
        for name in only
        if name not in labels
    ]
    if problems:
        raise InputError(problems)


def _reporter(pipe: Connection, path: Path, passes: int) -> Callable[[float], None]:
    """Sends the Position in a video that is read `passes` times. Sending also ends a worker whose scanner is gone."""
    start, last_report, last_second, passes_done = time.monotonic(), 0.0, 0.0, 0
    length = cache(lambda: _stated_seconds(path))

    def reached(second: float) -> None:
        nonlocal last_report, last_second, passes_done
        passes_done, last_second = passes_done + (second < last_second), second
        if (now := time.monotonic()) - last_report > SECONDS_BETWEEN_REPORTS:
            whole = length() if now - start > SECONDS_BEFORE_AN_ESTIMATE else 0
            read = passes_done * whole + second
            pipe.send(Position(float(second), seconds_left(start, read, max(0, passes * whole - read))))
            last_report = now

    return reached


def _stated_seconds(path: Path) -> float:
    with suppress(VideoError), open_container(path) as container:
        return (container.duration or 0) / av.time_base
    return 0


def main(pipe: Connection) -> None:
    """A request alone is answered with Loaded; one with a video, with Positions and at last a VideoResult."""
    load = cache(LoadedModel)

    def answer(request: Request, video: str | None = None) -> Loaded | VideoResult:
        model = load(request)
        if video is None:
            return model.loaded
        return model.scan(video, _reporter(pipe, Path(request.folder, video), model.passes))

    serve(answer, pipe)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
