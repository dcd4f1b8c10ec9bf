import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import expit
from support.clips import moving_pictures, plain_decode, write_clip
from support.event_models import ARRAYS, arrays_with, column_model, detector

import vidence
from vidence.detection.request import Request
from vidence.detection.worker import LoadedModel
from vidence.errors import InputError, VidenceError
from vidence.events.detect import EventScanner
from vidence.events.model import KIND, VERSION, EventModel
from vidence.features.feature import Feature
from vidence.features.rows import FrameRow, stack_rows
from vidence.storage import save_archive
from vidence.video.source import Coverage


def worker(model, **options):
    """What a child process does, without the cost of starting one."""
    return LoadedModel(replace(Request(str(model), (), None, None, None, None, str(model.parent)), **options))


def scan(model, video, **options):
    return worker(model, **options).scan(str(video), lambda seconds: None)


def test_videos_come_back_in_order_and_a_bad_one_costs_only_itself(tmp_path):
    arrays_with(tmp_path / "in" / "a.npy", 300, first=[*range(60, 70), 200, 201])
    (tmp_path / "in" / "b.npy").write_bytes(b"rubbish")
    np.save(tmp_path / "in" / "c.npy", np.zeros((4, 3)))
    arrays_with(tmp_path / "in" / "deep" / "d.npy", 5, second=[0])
    (tmp_path / "empty").mkdir()
    seen = []
    with vidence.Scanner(column_model(tmp_path / "model"), workers=2) as scanner:
        a, b, c, d = scanner.scan(tmp_path / "in", lambda done, total, reached: seen.append((done, total)))
        unfinished = scanner.scan(tmp_path / "in")
        assert next(unfinished) == a
        with pytest.raises(VidenceError, match="in the middle of a scan"):
            next(scanner.scan(d.video))
        unfinished.close()
        assert list(scanner.scan(d.video)) == [d]
        with pytest.raises(InputError, match=r"holds no \.npy or \.npz files"):
            scanner.sort_out(tmp_path / "empty")
    assert [(f.label, f.decision, f.probability) for f in a.findings] == [
        ("first", True, expit(2)),
        ("second", False, expit(-2)),
    ]
    assert [(m.start, m.end) for m in a.found[0].intervals] == [(59.5, 69.5), (199.5, 201.5)]
    assert "damaged" in b.problem and "3 dimensions" in c.problem and not b.findings and not c.findings
    assert [finding.label for finding in d.found] == ["second"]
    assert seen[-1] == (4, 4)


@pytest.mark.slow
def test_a_worker_that_dies_costs_one_video(tmp_path):
    videos = [arrays_with(tmp_path / f"{n}.npy", 200_000 if n == 0 else 3, first=[1]) for n in range(3)]
    with vidence.Scanner(column_model(tmp_path / "model"), workers=1) as scanner:

        def crash(done, total, reached):
            if str(videos[0]) in reached:
                os.kill(next(iter(scanner._tasks))._process.pid, signal.SIGKILL)

        results = list(scanner.scan(videos, crash))
    assert results[0].problem == "the worker died while reading it (SIGKILL)"
    assert [len(result.found) for result in results] == [0, 1, 1]


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_modules_in_its_folder_are_not_run(tmp_path):
    column_model(tmp_path / "model")
    arrays_with(tmp_path / "a.npy", 3, first=[1])
    (tmp_path / "numba.py").write_text("raise SystemExit(3)")
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "use.py").write_text(
        "import vidence\nprint(vidence.detect('model', 'a.npy')[0].found[0].label)"
    )
    assert subprocess.check_output([sys.executable, "code/use.py"], cwd=tmp_path, text=True) == "first\n"


def test_scoring_in_stretches_equals_scoring_at_once_in_memory_that_holds_only_the_scores():
    class Noise:
        dimensions = 500

        def rows(self, frames, coverage):
            rng, coverage.duration = np.random.default_rng(0), frames
            return (FrameRow(float(time), rng.normal(size=500).astype(np.float32)) for time in range(frames))

    coef = np.random.default_rng(1).normal(size=500)
    detectors = [detector(way, "noise", coef, way) for way in ("mean", "max", "top_k")]
    model = EventModel({"noise": Feature({}, "l2", 500, {})}, detectors)
    scanner, rows = EventScanner(model, {"noise": Noise()}), stack_rows(Noise().rows(200, Coverage()))
    tracker = model.tracker("noise")
    tracker.add(rows, 500)
    whole = model.conclude({"noise": tracker.finish(200)})
    assert model.conclude({"noise": scanner.scan("noise", 200, Coverage(), lambda seconds: None)}) == whole
    tracemalloc.start()
    scanner.scan("noise", 5000, Coverage(), lambda seconds: None)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000 * 500 * 4 / 4


def test_only_and_threshold(tmp_path):
    model, video = column_model(tmp_path / "model"), arrays_with(tmp_path / "a.npy", 20, first=[1, 10])
    assert [finding.label for finding in scan(model, video, only=("second",)).findings] == ["second"]
    assert [len(finding.intervals) for finding in scan(model, video).found] == [2]
    assert len(scan(model, video, threshold=0.1).found) == 2
    strict = scan(model, video, threshold=0.95)
    assert not strict.found and len(strict.findings[0].intervals) == 1
    with pytest.raises(InputError, match=r"no event 'secnd'\. The nearest: 'second'"):
        worker(model, only=("secnd",))


def test_evidence_is_the_scored_frame_and_stays_in_its_folder(tmp_path):
    model = column_model(tmp_path / "model", events=("../../x", "..\\..\\x"))
    video = write_clip(tmp_path / "clip.mp4", moving_pictures(50))
    arrays_with(tmp_path / "arrays" / "clip.npy", 5, first=[3], second=[3])
    result = scan(model, video, arrays=str(tmp_path / "arrays"), evidence=str(tmp_path / "out"))
    files = [finding.intervals[0].evidence for finding in result.findings]
    assert sorted(files) == sorted(map(str, tmp_path.glob("out/*/*.jpg"))) and len(set(files)) == 2
    picture = cv2.imread(files[0])[..., ::-1].astype(int)
    assert np.argmin([np.abs(picture - image).mean() for _, image in plain_decode(video)]) == 30
    assert "give an .npy or .npz" in scan(model, video).problem
    assert "has neither clip.npy nor clip.npz" in scan(model, video, arrays=str(tmp_path)).problem


@pytest.mark.parametrize(("on_gpu", "workers", "copies"), [(True, None, 1), (True, 2, 2), (False, None, 2)])
def test_a_gpu_gets_one_copy_of_the_model_unless_more_are_asked_for(tmp_path, monkeypatch, on_gpu, workers, copies):
    (tmp_path / "sitecustomize.py").write_text(  # each worker starts with this stand-in for PyTorch
        "import sys, types\n"
        f"cuda = types.SimpleNamespace(is_initialized=lambda: {on_gpu})\n"
        "sys.modules['torch'] = types.SimpleNamespace(cuda=cuda, Tensor=type('Tensor', (), {}))"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    videos = [arrays_with(tmp_path / f"{number}.npy", 5) for number in range(3)]
    with vidence.Scanner(column_model(tmp_path / "model"), workers=workers) as scanner:
        assert all(result.findings for result in scanner.scan(videos))
        assert len(scanner._tasks) == copies


def test_namesakes_get_their_own_arrays_or_are_refused(tmp_path):
    model, videos = column_model(tmp_path / "model"), [tmp_path / side / "1.mp4" for side in "ab"]
    arrays_with(tmp_path / "arrays" / "1.npy", 5, first=[3])
    with pytest.raises(InputError, match=r"1\.npy would serve both"):
        vidence.detect(model, videos, arrays=tmp_path / "arrays")
    arrays_with(tmp_path / "arrays" / "a" / "1.npy", 5, first=[1])
    arrays_with(tmp_path / "arrays" / "b" / "1.npy", 5, first=[4])
    results = vidence.detect(model, videos, arrays=tmp_path / "arrays")
    assert [result.findings[0].intervals[0].peak_time for result in results] == [1, 4]


def test_wrong_models_are_refused_with_their_cause(tmp_path):
    whole = column_model(tmp_path / "model").read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "pickle").write_bytes(pickle.dumps({"coef": [1]}))
    np.savez(tmp_path / "foreign.npz", coef=np.ones(3))
    early = {
        "cut": "damaged",
        "pickle": "not written by",
        "foreign.npz": "not written by",
        "no": "No such",
        ".": "folder",
    }
    for name, cause in early.items():
        with pytest.raises(InputError, match=cause):
            vidence.detect(tmp_path / name, [])

    (tmp_path / "flipped").write_bytes(whole.replace(np.float64(1).tobytes(), np.float64(2).tobytes(), 1))
    save_archive(tmp_path / "other", "codebook", 1, {}, {})
    save_archive(tmp_path / "hollow", KIND, VERSION, {}, {})
    unknown = replace(ARRAYS, settings={"name": "smell"})
    EventModel({"smell": unknown}, [detector("a", "smell", [1, 1])]).save(tmp_path / "unknown")
    late = {
        "flipped": "CRC",
        "other": "holds a Vidence codebook",
        "hollow": "damaged",
        "unknown": "features are unknown",
    }
    for name, cause in late.items():
        with pytest.raises(InputError, match=cause):
            worker(tmp_path / name)

    save_archive(tmp_path / "future", KIND, VERSION + 1, {}, {})
    with pytest.raises(InputError, match="Upgrade Vidence"):
        vidence.detect(tmp_path / "future", [])


@pytest.mark.parametrize("options", [{"threshold": 50}, {"threshold": float("nan")}, {"workers": 0}])
def test_wrong_options_are_refused(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))[:6]):
        vidence.detect(column_model(tmp_path / "model"), [], **options)
