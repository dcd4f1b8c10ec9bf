"""Given video files, laid out as the CCV and MED distributions. Each `lay_out_*` returns a data set's config."""

import csv
import hashlib
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

CCV_WIDTHS = {"SIFT": 5000, "STIP": 5000, "MFCC": 4000}
MED11_EVENTS = tuple(f"E{number:03}" for number in range(1, 16))
MED12_EVENTS = (*MED11_EVENTS, *(f"E{number:03}" for number in range(21, 31)))


class Clip(NamedTuple):
    id: str
    file: Path | None
    """None for a video that is listed but gone."""
    split: str
    """train or test; for MED11 also devt."""
    labels: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()


def ccv_clips(lists, per_category=2, unlabelled=2):
    """The categories of the real CCV lists, and from each side the first few videos of each, still without files."""
    categories = (lists / "categoryName.txt").read_text().split()
    clips = []
    for split in ("train", "test"):
        ids = (lists / f"{split}VidID.txt").read_text().split()
        flags = np.loadtxt(lists / f"{split}Label.txt", dtype=int)
        chosen = {row for column in flags.T for row in np.flatnonzero(column)[:per_category]}
        chosen.update(np.flatnonzero(~flags.any(axis=1))[:unlabelled])
        for row in sorted(chosen):
            clips.append(Clip(ids[row], None, split, tuple(categories[i] for i in np.flatnonzero(flags[row]))))
    return categories, clips


def lay_out_ccv(folder, clips, categories):
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    (folder / "categoryName.txt").write_text("\n".join(categories))
    for split in ("train", "test"):
        side = [clip for clip in clips if clip.split == split]
        (folder / f"{split}VidID.txt").write_text("".join(f"{clip.id}\n" for clip in side))
        rows = ("".join(f"{int(name in clip.labels)} " for name in categories) + "\n" for clip in side)
        (folder / f"{split}Label.txt").write_text("".join(rows))
    for clip in clips:
        if clip.file:
            shutil.copyfile(clip.file, folder / "videos" / f"{clip.id}{clip.file.suffix}")
    return {"format": "ccv", "path": str(folder)}


def lay_out_ccv_features(folder, clips, categories, widths=CCV_WIDTHS, seed=0):
    """The lists with synthetic histograms, in which each category raises its own words, and no videos."""
    lay_out_ccv(folder, [clip._replace(file=None) for clip in clips], categories)
    generator = np.random.default_rng(seed)
    for name, width in widths.items():
        for split in ("train", "test"):
            side = [clip for clip in clips if clip.split == split]
            rates = np.ones((len(side), width))
            for row, clip in zip(rates, side, strict=True):
                for label in clip.labels:
                    row[categories.index(label) :: len(categories)] += 2
            np.savetxt(folder / f"{name}-{split}Feature.txt", generator.poisson(rates), fmt="%d", newline=" \n")
    return {"format": "ccv", "path": str(folder), "released_features": [name.lower() for name in widths]}


def lay_out_med11(folder, clips, events=MED11_EVENTS, reported=MED11_EVENTS[5:]):
    """Clip ids are digits and labels are event ids. As in MED11, only the reported events have test trials."""
    for name, split in (("EVENTS_20110615", "train"), ("DEVT_20110615", "devt"), ("MED11TEST_20111028", "test")):
        side = [clip for clip in clips if clip.split == split]
        _write_clips(folder, name, side, reported if split == "test" else events)
        if split == "train":
            _write_judgements(folder, name, side)
        elif split == "test":
            trials = [(f"{clip.id}.{event}", clip, event) for clip in side for event in reported]
            index = [(trial, clip.id, event) for trial, clip, event in trials]
            targets = [(trial, "y" if event in clip.labels else "n") for trial, clip, event in trials]
            _write(folder, f"{name}_TrialIndex", ("TrialID", "ClipID", "EventID"), index)
            _write(folder, f"{name}_Ref", ("TrialID", "Targ"), targets)
    return {"format": "med", "path": str(folder), "train": ["EVENTS"], "test": ["MED11TEST"], "events": list(reported)}


def lay_out_med12(folder, clips, events=MED12_EVENTS):
    """One set of event kits, which has no split of its own. The date in its name is made up."""
    _write_clips(folder, "EVENTS_20120405", clips, events)
    _write_judgements(folder, "EVENTS_20120405", clips)
    return {"format": "med", "path": str(folder), "train": ["EVENTS"]}


def _write_clips(folder, name, clips, events):
    rows = []
    for clip in clips:
        media = f"HVC{clip.id}.mp4"
        if clip.file:
            subfolder = folder / "video" / name.partition("_")[0] / clip.id[-1]
            subfolder.mkdir(parents=True, exist_ok=True)
            (subfolder / media).write_bytes(clip.file.read_bytes() + clip.id.encode())  # copies would be one group
        checksum = hashlib.md5(clip.file.read_bytes() if clip.file else b"").hexdigest()
        rows.append((clip.id, media, "H.264/AAC", checksum, "10.0"))
    _write(folder, f"{name}_ClipMD", ("ClipID", "MEDIA_FILE", "CODEC", "MD5SUM", "DURATION"), rows)
    titles = [("NULL", "NULL"), *((event, f"Event_{int(event[1:])}") for event in events)]
    _write(folder, f"{name}_EventDB", ("EventID", "EventName"), titles)


def _write_judgements(folder, name, clips):
    rows = []
    for clip in clips:
        judged = [(event, "positive") for event in clip.labels] + [(event, "near_miss") for event in clip.near_misses]
        rows += [(clip.id, *judgement, 'says "hello, world"') for judgement in judged or [("NULL", "NULL")]]
    _write(folder, f"{name}_JudgementMD", ("ClipID", "EventID", "INSTANCE_TYPE", "SYNOPSIS"), rows)


def _write(folder, name, header, rows):
    (folder / "databases").mkdir(parents=True, exist_ok=True)
    with (folder / "databases" / f"{name}.csv").open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([header, *rows])
