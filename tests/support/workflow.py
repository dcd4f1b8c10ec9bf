"""A small study on generated videos, run through real Snakemake."""

import csv
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import yaml

from vidence.demo import write_video
from vidence.pipeline.engine.journal import Journal
from vidence.tables.sheets import write_table

ROOT = Path(__file__).parents[2]
SMALL = {
    "events": {"interval": 1, "methods": ["video_bow", "multi_psvm"], "C": [1], "Cp": [100], "folds": 2},
    "sift_bow": {"words": 64, "samples": 2000},
    "plots": {"dpi": 50, "evidence_frames": 2},
}


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def make_video(path, label, seed):
    """Three seconds, of which the last two show the event, or a distractor for `none`."""
    write_video(Path(path), [("stripes", 1), ("waves" if label in ("none", "") else label, 2)], seed)


class Project:
    """A folder with `data/`, a config and, after `run`, results. Edit `rows` and `config`, then run."""

    def __init__(self, folder, config=None, videos=0, split=True):
        self.folder, self.rows, self.environment = Path(folder), [], None
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = yaml.safe_load(yaml.safe_dump({"datasets": {"small": {"path": "data/videos.csv"}}} | SMALL))
        for section, values in (config or {}).items():
            self.config[section] = values if section == "datasets" else self.config.get(section, {}) | values
        for n in range(videos):
            side = ("test" if n >= videos * 2 // 3 else "train") if split else None
            self.add_video(f"v{n:02d}", ("rings", "spokes", "none")[n % 3], side)

    def add_video(self, name, label, split):
        make_video(self.folder / "data" / f"{name}.mp4", label, seed=len(self.rows))
        self.rows.append(
            {"video": name, "path": f"{name}.mp4", "labels": label} | ({} if split is None else {"split": split})
        )

    def write(self):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config), encoding="utf-8")
        if self.rows:
            table = self.folder / next(iter(self.config["datasets"].values()))["path"]
            write_table(table, list(self.rows[0]), [[row.get(key) for key in self.rows[0]] for row in self.rows])

    def command(self, *options):
        self.write()
        snakemake = [sys.executable, "-m", "snakemake", "--configfile", str(self.folder / "config.yaml")]
        return [*snakemake, "--cores", "2", "--directory", str(self.folder), *options]

    def run(self, *options, succeeds=True):
        """Everything that the run printed."""
        done = subprocess.run(self.command(*options), cwd=ROOT, env=self.environment, capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout + done.stderr

    def work_done(self):
        """How many results of each kind have ever been computed. Work that is repeated counts again."""
        counts = Counter()
        for folder in self.folder.glob("work/_cache/*/*/"):
            counts[folder.parent.name] += len(Journal(folder))
        return counts

    def work_of_run(self, *options):
        before = self.work_done()
        self.run(*options)
        return dict(self.work_done() - before)

    def tables(self):
        results = self.folder / "results"
        return {str(path.relative_to(results)): path.read_bytes() for path in sorted(results.rglob("*.csv"))}

    def results(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.glob("results/**/*") if path.is_file()}

    def table(self, name):
        return read_csv(self.folder / "results" / next(iter(self.config["datasets"])) / name)

    def fresh_copy(self, folder):
        """The same data, config and stored inputs, with nothing computed."""
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("work", "results", "logs", ".snakemake"))
        copy = Project(folder, self.config)
        copy.rows, copy.environment = [dict(row) for row in self.rows], self.environment
        return copy


class ArrayProject(Project):
    """27 generated arrays of one shape in place of videos, which is quicker. The last 9 are for testing."""

    def __init__(self, folder, config=None):
        super().__init__(folder, config, videos=27)
        self.config["events"]["features"] = ["precomputed"]

    def add_video(self, name, label, split):
        frames = np.random.default_rng(len(self.rows)).normal(size=(6, 8))
        frames[:3, ("rings", "spokes", "none").index(label)] += 3
        (self.folder / "data").mkdir(exist_ok=True)
        np.save(self.folder / "data" / f"{name}.npy", frames)
        self.rows.append({"video": name, "path": f"{name}.npy", "labels": label, "split": split})
