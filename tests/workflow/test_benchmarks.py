"""The shipped configs, on generated stand-ins laid out as the real distributions. Their APs mean nothing."""

import subprocess
import sys

import pytest
import yaml
from support.distributions import (
    MED11_EVENTS,
    MED12_EVENTS,
    Clip,
    ccv_clips,
    lay_out_ccv,
    lay_out_ccv_features,
    lay_out_med11,
    lay_out_med12,
)
from support.workflow import ROOT, Project, read_csv

from vidence.demo import EVENTS, write_video

pytestmark = pytest.mark.slow


def shipped(name, folder):
    """The config as it ships, in `folder`/config, with only the codebook and the grid made small."""
    config = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
    config["events"] |= {"C": [1], "Cp": [100], "folds": 3, "methods": ["video_bow", "mi_svm_bag", "multi_psvm"]}
    return Project(folder / "config", config)


def with_videos(clips, folder):
    for n, clip in enumerate(clips):
        write_video(folder / f"{n}.mp4", [(EVENTS[n % 3], 1), ("dots", 2)], n)
        yield clip._replace(file=folder / f"{n}.mp4")


def test_ccv_counts_its_missing_videos_and_shows_the_published_means(tmp_path, data):
    categories, clips = ccv_clips(data / "ccv", per_category=4)
    clips = list(with_videos(clips, tmp_path / "generated"))
    gone = next(n for n, clip in enumerate(clips) if clip.split == "test" and clip.labels)
    clips[gone] = clips[gone]._replace(file=None)
    lay_out_ccv(tmp_path / "data/ccv", clips, categories)
    project = shipped("ccv", tmp_path)
    assert "1 missing" in project.run()
    assert {row["event"] for row in project.table("events/ap.csv")} == set(categories)
    missing = [row["video"].removeprefix("'") for row in project.table("videos.csv") if row["status"] == "missing"]
    assert missing == [clips[gone].id]
    unscored = {row["event"] for row in project.table("events/detectors.csv") if row["unscored_positives"] == "1"}
    assert unscored == set(clips[gone].labels)
    assert list(project.table("events/ap_table.csv")[-1].values()) == ["published mean", "0.39", "0.25", "0.43"]


def test_ccvs_released_features_give_the_video_level_baseline(tmp_path, data):
    categories, clips = ccv_clips(data / "ccv", per_category=6)
    lay_out_ccv_features(tmp_path / "data/ccv", clips, categories)
    project = shipped("ccv-released", tmp_path)
    project.config["events"]["only"] = categories[:2]
    project.run()
    aps = project.table("events/ap.csv")
    assert {(row["features"], row["method"]) for row in aps} == {
        (f"ccv_{n}", "video_bow") for n in ("sift", "stip", "mfcc")
    }
    assert min(float(row["ap"]) for row in aps) > 0.9  # the stand-in gives each category words of its own


def test_med11_reports_events_6_to_15_and_writes_nists_files(tmp_path):
    sides = [("train", (event,)) for event in MED11_EVENTS * 3] + [("devt", ())] * 2
    sides += [("test", (event,)) for event in MED11_EVENTS[5:] * 2] + [("test", ())] * 4
    clips = [Clip(f"{n:06d}", None, *side) for n, side in enumerate(sides)]
    clips = list(with_videos(clips, tmp_path / "generated"))
    clips[50] = clips[50]._replace(file=None)
    lay_out_med11(tmp_path / "data/med11", clips)
    for kind in ("Ref", "TrialIndex"):  # ids that only the index explains
        table = tmp_path / f"data/med11/databases/MED11TEST_20111028_{kind}.csv"
        table.write_text(table.read_text().replace(".E0", "-"))
    project = shipped("med11", tmp_path)
    project.run()
    assert sorted({row["event"] for row in project.table("events/ap.csv")}) == list(MED11_EVENTS[5:])

    med = project.folder / "results/med11/events/med"
    reference = tmp_path / "data/med11/databases/MED11TEST_20111028_Ref.csv"
    detections = med / "sift_bow.multi_psvm.detection.csv"
    assert {row["TrialID"] for row in read_csv(detections)} == {row["TrialID"] for row in read_csv(reference)}
    evaluate = [sys.executable, "-c", "import vidence.cli; vidence.cli.main()", "evaluate", detections, reference]
    printed = subprocess.check_output([*evaluate, "--thresholds", med / "sift_bow.multi_psvm.threshold.csv"], text=True)
    rows = [row for row in read_csv(med / "ndc.csv") if row["method"] == "multi_psvm"]
    assert len(rows) == 10
    for row in rows:
        (line,) = (line for line in printed.splitlines() if line.startswith(row["event"]))
        assert f"{float(row['actual_ndc']):.4f}" in line
        assert f"{float(row['minimum_ndc']):.4f}" in line
    assert (med / "det.png").exists()


def test_med12_is_split_two_to_one_and_reports_25_events(tmp_path):
    clips = [Clip(f"{n:06d}", None, "train", (event,)) for n, event in enumerate(MED12_EVENTS * 6)]
    lay_out_med12(tmp_path / "data/med12", list(with_videos(clips, tmp_path / "generated")))
    project = shipped("med12", tmp_path)
    assert "100 train, 50 test" in project.run()
    assert len(project.table("events/ap.csv")) == 25 * 3
    assert project.table("events/ap_table.csv")[-1]["multi_psvm"] == "0.34"
