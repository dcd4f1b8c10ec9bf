"""A survey in words, and as a commented config."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import yaml

from vidence.cli.survey import DEFAULTS, LONG, Survey
from vidence.console import counted
from vidence.console.text import format_table, printable_lines
from vidence.datasets.collection import TEST, TRAIN, UNLABELLED
from vidence.datasets.reading import NO_EVENT

LABELS_LISTED = 60


def describe(found: Survey) -> str:
    videos = [video for video in found.collection.videos if not video.missing]
    labelled = [video for video in videos if video.split != UNLABELLED]
    counts = Counter((label, v.split == TEST) for v in labelled for label in v.labels or (NO_EVENT,))
    labels = [*found.collection.events[:LABELS_LISTED], *[NO_EVENT] * any(not v.labels for v in labelled)]
    lines = [
        f"{found.path}: {counted(len(videos), 'video')}, {len(videos) - len(labelled):,} of them unlabelled "
        f"(scored only), and {counted(len(found.collection.events), 'event')}",
        "",
        format_table(("label", TRAIN, TEST), [(label, counts[label, False], counts[label, True]) for label in labels]),
    ]
    if (hidden := len(found.collection.events) - LABELS_LISTED) > 0:
        lines.append(f"... and {counted(hidden, 'more event')}")
    lines.append("")
    if found.generated_split:
        lines.append("No split is given, so a third of each label is set aside for testing.")
    if found.generated_split and all(video.group == video.id for video in labelled):
        lines.append("If some videos are cut from one recording, list them in a table with a common `group`.")
    if found.folds != DEFAULTS.folds and len(found.too_rare) < len(found.collection.events):
        lines.append(f"There are too few videos for {DEFAULTS.folds} folds, so {found.folds} are used.")
    rare = list(found.too_rare.items())
    lines += [f"{event!r} will be skipped: {cause}." for event, cause in rare[:LABELS_LISTED]]
    if found.segments:
        intervals = counted(len(found.collection.segments), "interval")
        lines.append(f"{found.segments}: {intervals}, to measure localisation by.")
    lines.append(_frames(found))
    if found.arrays:
        lines.append(f"{found.arrays} has precomputed features for every video. The config shows how to use them.")
    return printable_lines("\n".join([*lines, *found.notes]))


def _frames(found: Survey) -> str:
    if found.median_seconds is None:
        return "The paths are precomputed features. Unless they hold `times`, set `interval` to the seconds per row."
    length = f"about {found.median_seconds:.1f} s" if found.median_seconds < LONG else f"{LONG:.0f} s or more"
    return f"A typical video lasts {length}, so a frame is taken every {found.interval:g} s."


def config_text(found: Survey, folder: Path) -> str:
    """For a config that lies in `folder`."""

    def relative(path: Path) -> str:
        near = os.path.relpath(path, folder)
        return _scalar(str(path) if near.startswith(("../..", "~")) else near)

    lines = [
        "# Run this with `vidence run`. Paths start at this file's folder. docs/config.md lists every key.",
        "datasets:",
        f"  {_scalar(found.name)}:",
        f"    format: {found.format}",
        f"    path: {relative(found.path)}",
        f"    segments: {relative(found.segments)}  # true intervals, only to measure localisation"
        if found.segments
        else "    # segments: segments.csv  # video, label, start, end: measures how well events are located",
        *["    # test_share: 0.33  # the share of the labelled videos that is kept for testing"]
        * found.generated_split,
        "",
        "events:",
    ]
    if found.median_seconds is None:
        lines += [
            f"  interval: {found.interval:g}  # SET THIS: the seconds between rows, unless the files hold `times`",
            "  features: [precomputed]",
        ]
    else:
        lines += [
            f"  interval: {found.interval:g}  # seconds between frames",
            "  features: [sift_bow]  # [dinov2] is far more accurate, and needs the `encoders` extra",
        ]
    lines += [
        f"  folds: {found.folds}  # an event needs at least this many training videos",
        "  # methods: [multi_psvm]  # quicker than comparing all five",
    ]
    if found.arrays:
        lines += [
            "",
            "precomputed:  # used once `features` is [precomputed]; then set `interval` to the seconds between rows",
            f"  folder: {relative(found.arrays)}",
        ]
    return "\n".join(lines) + "\n"


def _scalar(text: str) -> str:
    """Quoted wherever YAML would read it as anything else."""
    if re.fullmatch(r"[\w./][\w./-]*", text) and yaml.safe_load(text) == text:
        return text
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else json.dumps(text)
