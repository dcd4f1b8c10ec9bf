"""Sampling and look-up give the frames of a plain full decode."""

import csv
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.clips import RATE, assert_same_frames, every, moving_pictures, plain_decode, write_clip

from vidence.errors import InputError, VideoError
from vidence.video import Coverage, all_frames, frames_at, sample_frames, sparse_decode
from vidence.video.source import Source

X265 = "log-level=none:pools=none:frame-threads=1:keyint=16:min-keyint=16:scenecut=0"
# File name: codec, options, and whether packets can be left out.
KINDS = {
    "closed.mp4": ("libx264", {"x264-params": "keyint=16:scenecut=0:b-adapt=0"}, True),
    "open.mp4": ("libx264", {"x264-params": "keyint=16:scenecut=0:b-adapt=0:open-gop=1"}, True),
    "open.mkv": ("libx264", {"x264-params": "keyint=14:scenecut=0:b-adapt=0:open-gop=1"}, True),
    "h264.ts": ("libx264", {"x264-params": "keyint=16:scenecut=0:b-adapt=0"}, True),
    "h264.flv": ("libx264", {"x264-params": "keyint=16:scenecut=0:b-adapt=0"}, True),
    "hevc.mp4": ("libx265", {"x265-params": X265}, True),
    "layers.mp4": ("libx265", {"x265-params": f"{X265}:temporal-layers=3"}, True),
    "vp8.webm": ("libvpx", {"g": "16"}, True),
    "vp9.webm": ("libvpx-vp9", {"g": "16", "cpu-used": "8"}, True),
    "mpeg2.ts": ("mpeg2video", {"g": "12", "bf": "2"}, True),
    "plain.avi": ("mpeg4", {"g": "12"}, True),
    "mjpeg.avi": ("mjpeg", {}, True),
    "reordered.avi": ("mpeg4", {"g": "12", "bf": "2"}, False),
    "refresh.mp4": ("libx264", {"x264-params": "keyint=16:scenecut=0:intra-refresh=1:bframes=0"}, False),
    "interlaced.mp4": ("libx264", {"x264-params": "keyint=16:interlaced=1"}, False),
}


@pytest.fixture(scope="module", params=KINDS)
def clip(request, tmp_path_factory):
    codec, options, _ = KINDS[request.param]
    path = write_clip(tmp_path_factory.mktemp("clips") / request.param, moving_pictures(90), codec, options)
    return path, plain_decode(path)


@pytest.fixture
def sent(monkeypatch):
    """The packets that the sparse route gives to the decoder. A turn to the full decode fails the test."""
    packets, send = [], sparse_decode._SparseDecode._send
    monkeypatch.setattr(sparse_decode._SparseDecode, "_send", lambda self, p: packets.append(p.pts) or send(self, p))
    monkeypatch.setattr("vidence.video.frames.decode_all", lambda *_: pytest.fail("decoded in full"))
    return packets


def test_all_frames_are_those_of_a_plain_decode(clip):
    path, expected = clip
    coverage = Coverage()
    assert_same_frames(all_frames(path, coverage=coverage), expected)
    assert coverage == Coverage(pytest.approx(9.0), "")


@pytest.mark.parametrize(("interval", "threads"), [(0.03, 1), (0.7, 1), (1.5, 2), (3.1, 1), (100, 1)])
def test_samples_are_those_of_a_plain_decode(clip, interval, threads):
    path, expected = clip
    coverage = Coverage()
    assert_same_frames(sample_frames(path, interval, threads=threads, coverage=coverage), every(interval, expected))
    assert coverage == Coverage(pytest.approx(9.0), "")


def test_frames_around_keyframes_are_found_alone(clip):
    path, expected = clip
    for frame in expected[44:50]:
        assert_same_frames(frames_at(path, [frame[0]]), [frame])


@pytest.mark.parametrize("clip", [name for name, kind in KINDS.items() if kind[2]], indirect=True)
def test_sampling_leaves_most_packets_undecoded(clip, sent):
    assert len(list(sample_frames(clip[0], 4))) == 3
    assert 3 <= len(sent) < 40


@pytest.mark.parametrize("clip", ["open.mp4"], indirect=True)
@given(st.lists(st.floats(-1, 10), max_size=6))
def test_look_up_gives_the_nearest_frames_in_the_order_asked(clip, times):
    path, expected = clip
    middles = [(a[0] + b[0]) / 2 for a, b in pairwise(expected)]
    assert_same_frames(frames_at(path, times), [expected[np.searchsorted(middles, time)] for time in times])


@pytest.mark.parametrize("name", ["long.mp4", "long.mkv"])
@pytest.mark.parametrize("keyint", [30, 2000])
def test_look_up_in_a_long_video_seeks(tmp_path, monkeypatch, sent, name, keyint):
    options = {"preset": "ultrafast", "x264-params": f"keyint={keyint}:bframes=2:open-gop=1"}
    path = write_clip(tmp_path / name, moving_pictures(700, 16, 16), options=options)
    expected = plain_decode(path)
    read, packets = [], Source.packets
    monkeypatch.setattr(Source, "packets", lambda self: (read.append(p.pts) or p for p in packets(self)))
    for place in (598, 599, 600, 601, 699):
        assert_same_frames(frames_at(path, [place / RATE]), [expected[place]])
    assert keyint > 700 or len(read) < 5 * 200
    assert_same_frames(frames_at(path, [1e6]), expected[-1:])


def test_times_follow_a_variable_rate_from_a_late_start(tmp_path):
    ticks = [50, 51, 52, 60, 61, 130, 131, 132, 133, 134, 150]
    path = write_clip(tmp_path / "variable.mkv", moving_pictures(len(ticks)), ticks=ticks)
    assert [frame.time for frame in sample_frames(path, 1.0)] == [0.0, 1.0, 8.0, 10.0]


@pytest.mark.parametrize("name", ["shuffled.avi", "bare.h264"])
def test_times_are_even_where_timestamps_are_shuffled_or_absent(tmp_path, name):
    pictures = moving_pictures(50)
    path = write_clip(tmp_path / name, pictures, options={"x264-params": "b-adapt=0:bframes=5", "crf": "5"})
    frames = list(all_frames(path))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(50) / RATE)
    errors = [[np.abs(frame.image.astype(int) - picture).mean() for picture in pictures] for frame in frames]
    assert np.argmin(errors, axis=1).tolist() == list(range(50))
    assert_same_frames(sample_frames(path, 1.0), frames[::RATE])


@pytest.mark.parametrize("second_start", [0, 5000])
def test_joined_recordings_run_on_one_clock_and_keep_the_first_size(tmp_path, second_start):
    first = write_clip(tmp_path / "a.ts", moving_pictures(40))
    second = write_clip(tmp_path / "b.ts", moving_pictures(40, 32, 32), ticks=range(second_start, second_start + 40))
    path = tmp_path / "joined.ts"
    path.write_bytes(first.read_bytes() + second.read_bytes())
    frames = list(all_frames(path))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(80) / RATE)
    assert {frame.image.shape for frame in frames} == {(48, 64, 3)}
    assert_same_frames(sample_frames(path, 1.0), frames[::RATE])
    assert_same_frames(frames_at(path, [6.0]), [frames[60]])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_pictures_are_turned_upright_before_scaling(tmp_path, degrees, mirrored):
    pictures = moving_pictures(1)
    stored = next(all_frames(write_clip(tmp_path / "stored.mp4", pictures))).image
    path = write_clip(
        tmp_path / "turned.mp4",
        pictures,
        prepare=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    upright = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.array_equal(next(sample_frames(path)).image, upright)
    height, width = upright.shape[0] // 2, upright.shape[1] // 4
    small = next(sample_frames(path, size=(width, height), gray=True)).image
    expected = (upright @ [0.299, 0.587, 0.114]).reshape(height, 2, width, 4).mean(axis=(1, 3))
    assert small.flags.c_contiguous
    assert np.abs(small - expected).mean() < 10


def test_grey_spans_the_full_range(tmp_path):
    path = write_clip(tmp_path / "flat.mp4", [np.full((48, 64, 3), shade, np.uint8) for shade in (0, 255)])
    assert [np.unique(frame.image).tolist() for frame in all_frames(path, gray=True)] == [[0], [255]]


def test_memory_does_not_grow_with_length(tmp_path, monkeypatch):
    monkeypatch.setattr(sparse_decode, "_MAX_HELD_BYTES", 2**16)

    def peak(count):
        options = {"preset": "ultrafast", "g": "9999"}
        path = write_clip(tmp_path / f"{count}.mp4", moving_pictures(count, 16, 16), options=options)
        tracemalloc.start()
        assert len(list(sample_frames(path, 1000))) == 1
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(150) * 1.5 > peak(1500)


@pytest.mark.parametrize("arguments", [{"interval": 0}, {"interval": float("nan")}, {"size": (0, 10)}])
def test_senseless_arguments_are_refused(arguments):
    with pytest.raises(InputError, match="must be"):
        next(sample_frames("unread.mp4", **arguments))


@pytest.mark.slow
def test_odd_videos_give_the_frames_of_a_plain_decode(data):
    folder = data / "odd-videos"
    with (folder / "probe.csv").open() as file:
        probed = {folder / row["file"]: int(row["frames"]) for row in csv.DictReader(file)}
    assert len(probed) > 30
    probed[folder / "torchcodec/nasa_13013.mp4"] = 390  # of its larger stream, where the table counts the first
    for path, count in (probed | {next((folder / "ucf101").glob("*.avi")): 164}).items():
        if not count:
            with pytest.raises(VideoError):
                next(sample_frames(path))
            continue
        expected, coverage = plain_decode(path), Coverage()
        assert len(expected) == count, path
        assert_same_frames(all_frames(path, coverage=coverage), expected)
        assert "truncated" not in coverage.problem, path
        for interval in (0.3, 2.0):
            assert_same_frames(sample_frames(path, interval), every(interval, expected))
        assert_same_frames(frames_at(path, [time for time, _ in expected[::-7]]), expected[::-7])
        small = {"size": (80, 60), "gray": True}
        assert_same_frames(sample_frames(path, 0.7, **small), every(0.7, list(all_frames(path, **small))))
