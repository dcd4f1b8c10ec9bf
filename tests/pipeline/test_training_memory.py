import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.generated_bags import generate_bags, generate_labels
from vidence.events.packs import Pack, checksum_of
from vidence.features.feature import Feature
from vidence.pipeline.engine.outputs import write_output

JOB = """
import json, re, sys
from vidence.events.labels import EventLabels
from vidence.events.packs import Pack
from vidence.pipeline.engine.outputs import read_output
from vidence.pipeline.events.cross_validate import run

pack, name = read_output("pack.npz", Pack), "multi_psvm"
truth, groups = EventLabels(json.load(open("positive.json"))), {video: video for video in pack.videos}
grid = [(0.01, 100.0 + n) for n in range(25)]  # a whole grid's worth of models, from few solves
cells = len(run([pack], [], groups, "event", truth, {name: {"method": name}}, {name: grid}, 3, 0, 3).results[name])
peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([peak, cells, "sklearn" in sys.modules]))
"""
COPIES, FRAMES, NON_ZEROS = 26, 30_000, 500


def write_pack(folder):
    """MED11's 13,078 videos and 780,000 frames, as copies of a smaller generated set. Returns ids and labels."""
    (labels,) = generate_labels(503, 1)
    bags = generate_bags(labels[None], dense=False, mean_frames=60)
    for name in ("values", "indices"):
        with (folder / name).open("wb") as file:
            file.writelines([np.resize(getattr(bags, name), FRAMES * NON_ZEROS).data] * COPIES)
    lengths = np.diff(np.round(bags.bag_starts * FRAMES / bags.bag_starts[-1]).astype(np.int64))
    videos = [f"{number:06d}" for number in range(COPIES * len(labels))]
    arrays = {
        "bag_starts": np.cumsum([0, *np.tile(lengths, COPIES)]),
        "row_starts": np.arange(COPIES * FRAMES + 1) * NON_ZEROS,
        "times": np.zeros(COPIES * FRAMES),
        "durations": np.zeros(len(videos)),
    }
    feature, files = Feature({"name": "sift_bow"}, "sqrt", 5000, {}), {"values": "values", "indices": "indices"}
    checksums = {name: checksum_of(folder / name) for name in files}
    write_output(folder / "pack.npz", Pack("", feature, videos, **arrays, files=files, checksums=checksums))
    return videos, np.tile(labels, COPIES)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_cross_validation_job_of_med11s_size_stays_under_3_gb(tmp_path):
    videos, labels = write_pack(tmp_path)
    (tmp_path / "positive.json").write_text(json.dumps(np.array(videos)[labels > 0].tolist()))
    job = subprocess.run([sys.executable, "-c", JOB], cwd=tmp_path, stdout=subprocess.PIPE, check=True)
    for name in ("values", "indices"):
        (tmp_path / name).unlink()
    peak, validated, imported_sklearn = json.loads(job.stdout)
    print(f"peak: {peak / 1e9:.3f} GB")
    assert 6 * COPIES * FRAMES * NON_ZEROS < peak < 3e9
    assert validated == 25
    assert not imported_sklearn
