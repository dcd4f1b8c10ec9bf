"""Put the page together. Tables are plain HTML; the script draws one event or concept at a time."""

import base64
import hashlib
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from vidence.console.text import counted, noun
from vidence.report.html.analysis import RESAMPLES, analyse
from vidence.report.html.inputs import Task
from vidence.report.html.media import Media
from vidence.storage import write_text

PROBLEMS_LISTED = 200


def write_page(
    path: Path,
    name: str,
    caption: str,
    tasks: Sequence[Task],
    videos: Sequence[Mapping[str, str]],
    provenance: Mapping[str, Any],
    seed: int,
) -> None:
    """`videos` are the rows of videos.csv. The same inputs give the same bytes."""
    media = Media(path.parent)
    analyses = [analyse(task, media, seed) for task in tasks]
    data = {
        "tasks": [
            {"kind": a.task.kind, "unit": a.task.unit, "runs": a.task.runs, "subjects": a.details} for a in analyses
        ],
        "videos": media.addresses(),
        "pictureStarts": media.picture_starts(),
        "pictures": media.pictures(),
    }
    # Faults come before the missing videos, of which a benchmark can have thousands.
    problems = sorted((v for v in videos if v["status"] != "ok" or v["cause"]), key=lambda v: v["status"] == "missing")
    script = _asset("page.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"decimal": _decimal, "thousands": "{:,}".format, "counted": counted, "noun": noun}
    page = environment.from_string(_asset("page.html")).render(
        name=name,
        caption=caption,
        analyses=analyses,
        resamples=RESAMPLES,
        video_count=len(videos),
        splits=sorted(Counter(video["split"] for video in videos).items(), key=lambda split: (-split[1], split[0])),
        statuses=sorted(Counter(video["status"] for video in problems if video["status"] != "ok").items()),
        twins=provenance["videos"].get("test videos identical to a training video", 0),
        problems=problems[:PROBLEMS_LISTED],
        problem_count=len(problems),
        provenance=provenance,
        config=json.dumps(provenance["config"], indent=2, ensure_ascii=False),
        data=data,
        style=_asset("page.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page.encode(errors="backslashreplace").decode())


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _decimal(value: float, sign: str = "") -> str:
    return "–" if math.isnan(value) else f"{value:{sign}.3f}".replace("-", "−")
