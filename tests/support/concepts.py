"""Concept studies on generated videos: a quick way to run them, and TRECVID's layout."""

import os
from contextlib import chdir
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from snakemake.api import SnakemakeApi
from snakemake.settings.enums import Quietness
from snakemake.settings.types import OutputSettings, ResourceSettings
from support.workflow import ROOT, Project

from vidence.datasets.formats.runs import write_qrels
from vidence.demo import write_video
from vidence.pipeline.engine.orders import read_order
from vidence.pipeline.engine.runner import carry_out
from vidence.pipeline.start import plan_run, read_studies
from vidence.tables.sheets import write_table
from vidence.video.frames import frames_at

QUICK = {"C": [2], "gamma": [0.01], "folds": 2, "min_positives": 3}
PATTERNS = ("rings", "spokes", "stripes")


@cache
def wiring():
    """Of the real rules."""
    api = SnakemakeApi(OutputSettings(quiet={Quietness.ALL})).__enter__()
    workflow = api.workflow(ResourceSettings(cores=1), snakefile=ROOT / "Snakefile")
    return workflow.dag().workflow_api._workflow.globals["wiring"]


def planned_orders():
    """Write the orders for config.yaml in the working folder. Gives them by path."""
    studies = read_studies([Path("config.yaml").resolve()], {})
    plan = plan_run(studies)
    for study in studies:
        study.save()
    wiring().use(plan, None)
    return {path: read_order(Path(path))[0] for jobs in plan.jobs.values() for path in jobs}


def run_jobs(project, last=("concept_tables", "export_columbia374")):
    """Every job that the rules `last` need, in this process and without Snakemake. Gives the work that was done."""
    project.write()
    before = project.work_done()
    with chdir(project.folder):
        orders = planned_orders()
        makers = {file: path for path, order in orders.items() for file in order.output.values()}

        @cache
        def make(path):
            for file in (file for files in orders[path].input.values() for file in files if file in makers):
                make(makers[file])
            carry_out(Path(path), 1)
            for file in orders[path].output.values():
                os.utime(file)  # as Snakemake does

        for rule in last:
            for path in wiring().plan.jobs[rule]:
                make(path)
    return dict(project.work_done() - before)


class ConceptProject(Project):
    """Videos of three scenes of 2 s, each a concept."""

    def __init__(self, folder, splits=(), **concepts):
        dataset = {"path": "data/videos.csv", "segments": "data/segments.csv", "tasks": ["concepts"]}
        super().__init__(folder, {"datasets": {"small": dataset}, "concepts": QUICK | concepts})
        self.segments = []
        for split in splits:
            self.add_scenes(split)

    def add_scenes(self, split):
        name, patterns = f"v{len(self.rows):02d}", np.roll(PATTERNS, len(self.rows)).tolist()
        write_video(self.folder / "data" / f"{name}.mp4", [(pattern, 2) for pattern in patterns], len(self.rows))
        self.rows.append({"video": name, "path": f"{name}.mp4", "split": split})
        self.segments += [(name, pattern, 2 * n, 2 * n + 2) for n, pattern in enumerate(patterns) if split]

    def write(self):
        super().write()
        write_table(self.folder / "data" / "segments.csv", ("video", "label", "start", "end"), self.segments)


def write_trecvid(data):
    """data/trecvid, and data/columbia374 with lists and annotation. A video's second shot has two subshots."""
    concepts = {"Car": "rings", "Sports": "spokes"}
    numbers = {"2005": {"Car": 1047, "Sports": 1046}, "2006": {"Car": 1030, "Sports": 1001}}
    partitions = {
        ("2005", "train"): range(141, 153),
        ("2005", "validation"): [153],
        ("2005", "fusion"): [154],
        ("2005", "selection"): [155],
        ("2005", "test"): [1, 2, 3],
        ("2006", "test"): [1, 2, 141],  # shot names repeat between the years
    }

    def put(path, lines):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\r\n" for line in lines).encode())

    def segment(name, start, seconds, inner=""):
        point, duration = f"T00:00:{start:02d}:0F30000", f"PT{seconds - 1}S30000N30000F"
        time = (
            f"<MediaTime><MediaTimePoint>{point}</MediaTimePoint><MediaDuration>{duration}</MediaDuration></MediaTime>"
        )
        return f'<VideoSegment id="{name}">{time}<TemporalDecomposition>{inner}</TemporalDecomposition></VideoSegment>'

    for (year, split), videos in partitions.items():
        folder, qrels = data / "columbia374" / f"TRECVID{year}", {}
        put(folder / "lists" / f"Trecvid{year}_{split}.pat", [f"TRECVID{year}_{n}" for n in videos])
        for n in videos:
            video, media, patterns = f"TRECVID{year}_{n}", f"{year}1102_{n}_NEWS.mp4", np.roll(PATTERNS, n).tolist()
            path, names = data / "trecvid" / "videos" / year / media, ["1_RKF", "2_NRKF_1", "2_NRKF_2"]
            write_video(path, list(zip(patterns, (2, 1, 2), strict=True)), int(year) * 1000 + n)
            put(folder / "lists" / f"{video}.prg", [f"shot{n}_{name}" for name in names])
            (keyframes := data / "trecvid" / "keyframes" / year / video).mkdir(parents=True)
            for name, frame in zip([*names, "2_RKF"], frames_at(path, [1, 2.5, 4, 3.5]), strict=True):
                cv2.imwrite(str(keyframes / f"shot{n}_{name}.jpg"), frame.image[..., ::-1])
            inner = segment(f"shot{n}_2_NRKF_1", 2, 1) + segment(f"shot{n}_2_NRKF_2", 3, 2)
            shots = segment(f"shot{n}_1", 0, 2, f'<VideoSegment id="shot{n}_1_RKF"/>') + segment(
                f"shot{n}_2", 2, 3, inner
            )
            put(
                data / "trecvid" / "shot_reference" / year / f"{n}.xml",
                [
                    f'<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2001"><Description><MultimediaContent><Video id="{video}">',
                    f"<MediaLocator><MediaUri>{media}</MediaUri></MediaLocator>",
                    f"<TemporalDecomposition>{shots}</TemporalDecomposition>",
                    "</Video></MultimediaContent></Description></Mpeg7>",
                ],
            )
            for concept, pattern in concepts.items():
                rows = [
                    f"{1 if p == pattern else -1}\t%\tshot{n}_{name}" for p, name in zip(patterns, names, strict=True)
                ]
                if split != "test":
                    put(folder / "annotation" / concept / f"{video}.ann", rows)
                judged = qrels.setdefault(str(numbers[year][concept]), {})
                judged |= {f"shot{n}_1": int(pattern == patterns[0]), f"shot{n}_2": int(pattern in patterns[1:])}
                judged[f"shot{n}_2"] = -1 if n == 141 else judged[f"shot{n}_2"]
        if split == "test":
            write_qrels(data / "trecvid" / f"feature.qrels.tv{year[2:]}", qrels)
