"""The workflow's own cost at MED11's count of videos: `python -m benchmarks.many_videos FOLDER`.

The 45,144 "videos" are tiny generated arrays, so that what is timed is planning, scheduling, the cache and the results.
All five methods run on 15 events with one cell each, which makes as many jobs as the whole grid does.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.timing import timed
from vidence.tables.sheets import write_table

TRAIN, TEST, EVENTS = 13_083, 32_061, 15
CONFIG = "datasets: {many: videos.csv}\nevents: {features: [precomputed], C: [1], Cp: [100]}\n"


def write_study(folder: Path) -> list[tuple[str, ...]]:
    rng, rows = np.random.default_rng(0), []
    (folder / "arrays").mkdir(parents=True)
    for number in range(TRAIN + TEST + 1):
        event, frames = rng.integers(5 * EVENTS), rng.normal(size=(4, 16)).astype(np.float32)
        if event < EVENTS:
            frames[:2, event] += 3
        path = folder / "arrays" / f"{number:06d}.npy"
        np.save(path, frames)
        with path.open("ab") as file:  # real videos differ in size, which is what divides them among jobs
            file.write(bytes(int(rng.integers(3000))))
        label = f"E{event + 1:03d}" if event < EVENTS else "none"
        rows.append((f"arrays/{path.name}", "train" if number < TRAIN else "test", label))
    (folder / "config.yaml").write_text(CONFIG)
    return rows


def main(folder: Path) -> None:
    *rows, (spare, _, _) = write_study(folder)

    def run(what: str, *options: str) -> None:
        command = [Path(sys.executable).with_name("vidence"), "run", "config.yaml", "--cores", "2", *options]
        with (folder / "run.log").open("a") as log:
            seconds, _ = timed(lambda: subprocess.run(command, cwd=folder, stdout=log, stderr=log, check=True))
        print(f"{what}: {seconds:.1f} s", flush=True)

    write_table(folder / "videos.csv", ("path", "split", "labels"), rows)
    run("first dry run", "--dry-run")
    run("whole run")
    run("nothing to do")
    run("dry run", "--dry-run")
    write_table(folder / "videos.csv", ("path", "split", "labels"), [*rows, (spare, "", "")])
    run("one more video, unlabelled")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
