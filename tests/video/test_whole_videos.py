"""A video is read whole and on the right clock, or else the coverage says what is missing."""

import os
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from support.clips import assert_same_frames, every, moving_pictures, plain_decode, write_clip
from support.recordings import SOUND_RATE, add_picture, add_sound, add_subtitle, join, record

from vidence.errors import VideoError
from vidence.video import Coverage, all_frames, frames_at, sample_frames
from vidence.video.sound import read_sound


def picture(seconds, **options):
    return partial(add_picture, seconds=seconds, **options)


def sound(seconds, **options):
    return partial(add_sound, seconds=seconds, **options)


def read(path):
    """All frames and the coverage, after a check that sampling and look-up agree with them."""
    coverage, sampled = Coverage(), Coverage()
    frames = list(all_frames(path, coverage=coverage))
    assert_same_frames(sample_frames(path, 1.0, coverage=sampled), every(1.0, frames))
    assert_same_frames(frames_at(path, [frames[-1].time]), frames[-1:])
    assert sampled == coverage
    return frames, coverage


def times(frames):
    return [frame.time for frame in frames]


def onsets(path):
    """When each burst of noise starts."""
    pieces = list(read_sound(path, SOUND_RATE))
    clock = np.concatenate([piece.time + np.arange(len(piece.samples)) / SOUND_RATE for piece in pieces])
    assert (np.diff(clock) > -1e-3).all()
    loud = clock[np.abs(np.concatenate([piece.samples for piece in pieces])) > 0.05]
    return loud[np.diff(loud, prepend=-np.inf) > 0.2].tolist()


def without_timing(path):
    """H.264 as small cameras write it: the sequence header of baseline 64x48 frames ends before its optional part."""
    content = path.read_bytes()
    start = content.index(b"\0\0\1\x67") + 4
    header = content[start : content.index(b"\0\0\0\1", start)]
    bits = "".join(f"{byte:08b}" for byte in header)
    size = "00100" + "011" + "110"  # 4 x 3 macroblocks of whole frames, uncropped
    kept = bits[: bits.index(size + "1", 24) + len(size)] + "01"
    kept += "0" * (-len(kept) % 8)
    path.write_bytes(content.replace(header, int(kept, 2).to_bytes(len(kept) // 8)))
    return path


@pytest.mark.parametrize("kind", ["h264", "hevc", "mjpeg"])
def test_a_bare_stream_without_a_rate_runs_at_25_frames_a_second_and_says_so(tmp_path, kind):
    codec, options = {
        "h264": ("libx264", {"profile": "baseline"}),
        "hevc": ("libx265", {"x265-params": "log-level=none:pools=none:frame-threads=1:vui-timing-info=0"}),
        "mjpeg": ("mjpeg", {}),
    }[kind]
    path = write_clip(tmp_path / f"camera.{kind}", moving_pictures(200), codec, options)
    frames, coverage = read(without_timing(path) if kind == "h264" else path)
    assert times(frames) == pytest.approx(np.arange(200) / 25)
    assert (coverage.duration, coverage.problem) == (pytest.approx(8), "")
    assert "25 frames a second are assumed" in coverage.note


def test_a_bare_stream_with_a_rate_needs_no_note(tmp_path):
    assert read(write_clip(tmp_path / "camera.h264", moving_pictures(30)))[1] == Coverage(pytest.approx(3))


@pytest.mark.parametrize("continued", [False, True])
@pytest.mark.parametrize(
    "parts",
    [
        [(2, {}, {}), (2, {}, {"mpegts_start_pid": 512})],
        [(12, {}, {}), (2, {}, {"mpegts_start_pid": 512})],
        [(2, {}, {}), (2, {"size": (96, 64)}, {"mpegts_start_pid": 512, "mpegts_service_id": 2})],
        [(2, {"codec": "mpeg2video"}, {}), (2, {}, {"mpegts_start_pid": 512})],
        [(2, {}, {}), (2, {}, {"mpegts_start_pid": 512}), (2, {}, {})],
        [(2, {}, {"mpegts_start_pid": pid}) for pid in (256, 512, 768, 256)],
    ],
    ids=["early", "late", "service", "codec", "and back", "twice"],
)
def test_picture_and_sound_are_followed_to_other_pids(tmp_path, parts, continued):
    starts = np.cumsum([0, *(seconds for seconds, _, _ in parts)]).tolist()
    files = [
        record(
            tmp_path / f"{start}.ts",
            picture(seconds, start=1 + start * continued, **options),
            sound(seconds - 0.2, start=1 + start * continued, loud=(1, 1.3)),
            **muxer,
        )
        for start, (seconds, options, muxer) in zip(starts, parts, strict=False)
    ]
    path = join(tmp_path / "joined.ts", *files)
    frames, coverage = read(path)
    assert times(frames) == pytest.approx(np.arange(10 * starts[-1]) / 10)
    assert (coverage.duration, coverage.problem) == (pytest.approx(starts[-1]), "")
    assert onsets(path) == pytest.approx(np.add(starts[:-1], 1), abs=0.05)


@pytest.mark.parametrize(
    ("name", "rate", "count", "options"),
    [
        ("a.ts", 1, 5, {}),
        ("a.ts", 10, 8, {}),
        ("a.ts", 60, 4, {}),
        ("a.ts", 25, 1, {}),
        ("a.ts", 25, 40, {"x264-params": "open-gop=1"}),
        ("a.ts", Fraction(1, 4), 3, {"bf": "0"}),
        ("a.mpg", 25, 12, {"codec": "mpeg2video", "bf": "2"}),
    ],
)
def test_every_reset_of_the_clock_is_followed(tmp_path, name, rate, count, options):
    part = record(tmp_path / name, picture(count / rate, rate=rate, **options))
    frames, coverage = read(join(tmp_path / f"joined{part.suffix}", part, part, part))
    assert times(frames) == pytest.approx(np.arange(3 * count) / float(rate))
    assert_same_frames(frames[:count], plain_decode(part))
    assert coverage.duration == pytest.approx(3 * count / rate)
    assert "3 parts" in coverage.note


@pytest.mark.parametrize("codecs", [("mpeg2video", "libx264"), ("libx264", "mpeg2video")])
def test_a_picture_that_changes_its_codec_at_a_joint_is_followed(tmp_path, codecs):
    parts = [record(tmp_path / f"{codec}.ts", picture(8, codec=codec)) for codec in codecs]
    coverage = Coverage()
    frames = list(sample_frames(join(tmp_path / "joined.ts", *parts, *parts), 1, coverage=coverage))
    assert (len(frames), coverage.duration) == (32, pytest.approx(32, abs=0.4))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.mpg"])
def test_a_still_while_the_sound_goes_on_is_no_loss(tmp_path, name):
    def with_a_still(container):
        stream = container.add_stream("libx264", 10, {"threads": "1"}, width=64, height=48)

        def packets():
            for tick, image in zip([*range(30), *range(60, 66)], moving_pictures(36), strict=True):
                frame = av.VideoFrame.from_ndarray(image)
                frame.pts = tick
                yield from stream.encode(frame)
            yield from stream.encode()

        return packets()

    assert not read(record(tmp_path / name, with_a_still, sound(6)))[1].problem


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_long_stills_that_a_decoder_holds_back_are_no_loss(tmp_path, codec):
    ticks = [0, 30, 60, *range(90, 120)]
    with av.open(tmp_path / "slides.mp4", "w") as container:
        stream = container.add_stream(codec, 10, {"threads": "1", "bf": "2"}, width=64, height=48)
        for tick, image in zip(ticks, moving_pictures(len(ticks)), strict=True):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    frames, coverage = read(tmp_path / "slides.mp4")
    assert (len(frames), coverage.problem) == (len(ticks), "")


def test_the_transparency_of_a_still_is_no_lost_data(tmp_path):
    with av.open(tmp_path / "overlay.webm", "w") as container:
        stream = container.add_stream("libvpx", 10, {"auto-alt-ref": "0"}, width=128, height=96, pix_fmt="yuva420p")
        for tick in (1, 2, 30, 31):
            image = np.zeros((96, 128, 4), np.uint8)
            image[..., 3] = np.random.default_rng(tick).integers(256, size=(96, 128))
            frame = av.VideoFrame.from_ndarray(image, "rgba")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert not read(tmp_path / "overlay.webm")[1].problem


def test_joined_matroska_files_are_followed_as_far_as_ffmpeg_reads_them(tmp_path):
    part = record(tmp_path / "part.mkv", picture(4, rate=2))
    frames, coverage = read(join(tmp_path / "twice.mkv", part, part))
    assert (times(frames), coverage.problem) == (pytest.approx(np.arange(16) / 2), "")
    frames, coverage = read(join(tmp_path / "thrice.mkv", part, part, part))
    assert len(frames) == 24 or "another file is joined" in coverage.problem


def test_a_clock_that_goes_back_only_a_little_is_followed(tmp_path):
    parts = [record(tmp_path / f"{start}.ts", picture(4, start=start)) for start in (1, 4)]
    assert times(read(join(tmp_path / "joined.ts", *parts))[0]) == pytest.approx(np.arange(80) / 10)


def test_repeated_timestamps_and_long_stills_are_no_resets(tmp_path):
    ticks = [0, 0, 1, 2, 2, 3, 300, 301]
    with av.open(tmp_path / "webcam.mkv", "w") as container:
        for tick, packet in zip(ticks, list(add_picture(container, 0.8, codec="mjpeg")), strict=True):
            packet.pts = packet.dts = tick
            container.mux(packet)
    frames, coverage = read(tmp_path / "webcam.mkv")
    assert times(frames) == pytest.approx(np.divide(ticks, 10), abs=0.002)
    assert coverage == Coverage(pytest.approx(30.2))


@pytest.mark.parametrize("lasts", [1.5, 3.6])
def test_sound_keeps_to_its_picture_from_joint_to_joint(tmp_path, lasts):
    part = record(tmp_path / "part.ts", picture(3), sound(lasts, loud=(1, 1.3)))
    assert onsets(join(tmp_path / "joined.ts", part, part, part)) == pytest.approx([1, 4, 7], abs=0.05)


def test_sound_that_returns_after_a_long_pause_keeps_its_time(tmp_path):
    first = record(tmp_path / "a.ts", picture(14, start=1), sound(1, start=1, loud=(0.2, 0.5)))
    second = record(tmp_path / "b.ts", picture(2, start=15), sound(2, start=15, loud=(1, 1.3)))
    assert onsets(join(tmp_path / "joined.ts", first, second)) == pytest.approx([0.2, 15], abs=0.05)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("larger.mkv", {"size": (32, 32), "default": False}, {"default": False}),
        ("larger.ts", {"size": (32, 32)}, {}),
        ("default.mp4", {"size": (96, 64), "default": False}, {"default": True}),
        ("default.mkv", {"size": (96, 64), "default": False}, {"default": True}),
        ("still.mp4", {"size": (96, 64), "rate": Fraction(1, 3)}, {}),
    ],
)
def test_the_main_picture_is_read_and_not_the_first(tmp_path, name, first, second):
    frames, coverage = read(record(tmp_path / name, picture(3, **first), picture(3, **second)))
    assert [frame.image.shape for frame in frames] == [(48, 64, 3)] * 30
    assert (coverage.problem, coverage.note) == ("", "of its 2 video streams, stream 1 is read")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_longer_picture_that_is_not_read_is_named(tmp_path, name):
    path = record(tmp_path / name, picture(2, size=(96, 64), default=True), picture(6, default=False))
    assert "only 2.0 s were read, but its video stream 1 lasts 6.0 s" in read(path)[1].problem


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("default.mkv", {"default": False}, {"default": True}), ("stereo.ts", {}, {"layout": "stereo"})],
)
def test_the_main_sound_is_read_and_not_the_first(tmp_path, name, first, second):
    path = record(tmp_path / name, picture(3), sound(3, loud=(0.5, 1), **first), sound(3, loud=(2, 2.5), **second))
    assert onsets(path) == pytest.approx([2], abs=0.05)


def test_subtitles_that_outlast_the_picture_are_no_truncation_and_hide_none(tmp_path):
    path = record(tmp_path / "film.mkv", picture(20), partial(add_subtitle, start=0, end=30))
    assert read(path)[1] == Coverage(pytest.approx(20))
    os.truncate(path, path.stat().st_size // 2)
    coverage = Coverage()
    list(sample_frames(path, coverage=coverage))
    assert coverage.problem.startswith("truncated")


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.flv", "a.mp4", "a.avi", "a.mpg"])
def test_a_block_of_zeros_in_the_middle_is_reported(tmp_path, name):
    path = record(tmp_path / name, picture(30))
    content = bytearray(path.read_bytes())
    fifth = len(content) // 5
    content[2 * fifth : 3 * fifth] = bytes(fifth)
    path.write_bytes(content)
    for frames in (partial(sample_frames, interval=2.0), all_frames):
        coverage = Coverage()
        list(frames(path, coverage=coverage))
        assert coverage.problem


def test_the_clock_runs_on_over_a_long_hole(tmp_path):
    path = record(tmp_path / "a.ts", picture(40))
    content = bytearray(path.read_bytes())
    quarter = len(content) // 4
    content[quarter : 3 * quarter] = bytes(2 * quarter)
    path.write_bytes(content)
    coverage = Coverage()
    list(sample_frames(path, coverage=coverage))
    assert coverage.duration == pytest.approx(40)
    assert "its picture is missing for" in coverage.problem


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.flv", "flv"), ("a.wmv", "wmv2")])
def test_files_that_cannot_be_joined_say_that_only_the_first_is_read(tmp_path, name, codec):
    part = record(tmp_path / name, picture(2, codec=codec))
    assert not read(part)[1].problem
    assert "another file is joined to it after 2.0 s" in read(join(tmp_path / f"2{name}", part, part))[1].problem


def test_packets_that_give_no_frames_are_reported(tmp_path):
    with av.open(tmp_path / "late.mkv", "w") as container:
        container.mux(list(add_picture(container, 8, g="50", sc_threshold="0", bf="0"))[1:])
    frames, coverage = read(tmp_path / "late.mkv")
    assert len(frames) == 30
    assert "4.9 s at its start or end cannot be decoded" in coverage.problem


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_a_picture_that_starts_after_the_sound_says_when(tmp_path, name):
    _, coverage = read(record(tmp_path / name, picture(2, start=3), sound(5)))
    assert (coverage.picture_start, coverage.problem) == (pytest.approx(3, abs=0.05), "")


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_frames_that_outgrow_the_limit_are_called_so(tmp_path, monkeypatch, codec):
    small, large = (record(tmp_path / f"{n}.ts", picture(9, size=(n, n), codec=codec)) for n in (32, 128))
    monkeypatch.setattr("vidence.video.container.MAX_FRAME_SIDE", 100)
    coverage = Coverage()
    assert len(list(sample_frames(join(tmp_path / "grows.ts", small, large), 1, coverage=coverage))) == 9
    assert coverage.problem == "its frames of 128x128 pass the limit of 100x100 pixels"


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mjpeg"), ("a.webm", "libvpx-vp9")])
def test_a_size_that_the_decoder_refuses_is_called_so(tmp_path, monkeypatch, name, codec):
    path = record(tmp_path / name, picture(0.2, size=(128, 128), codec=codec))
    monkeypatch.setattr("vidence.video.container.MAX_FRAME_SIDE", 100)
    with pytest.raises(VideoError, match="128x128 pass the limit of 100x100") as error:
        next(sample_frames(path))
    assert "damaged" not in str(error.value)


@pytest.mark.parametrize(("tag", "read_as"), [(8, 2), (10, 9), (11, 2), (12, 2), (13, 2), (14, 2)])
def test_a_colour_tag_that_cannot_be_followed_is_passed_over(tmp_path, tag, read_as):
    path = write_clip(tmp_path / "untagged.mkv", moving_pictures(10))

    def tagged(number):
        retagged = tmp_path / f"{number}.h264"
        with av.open(path) as source, retagged.open("wb") as file:
            stream = source.streams.video[0]
            retag = av.BitStreamFilterContext(f"h264_mp4toannexb,h264_metadata=matrix_coefficients={number}", stream)
            file.writelines(bytes(new) for packet in source.demux(stream) for new in retag.filter(packet))
        return retagged

    frames, coverage = read(tagged(tag))
    assert_same_frames(frames, list(all_frames(tagged(read_as))))
    assert not coverage.problem
    assert "colour tag" in coverage.note


@pytest.mark.parametrize(("degrees", "shown"), [(0, (48, 128)), (90, (128, 48))])
def test_anamorphic_frames_are_stretched_only_to_be_shown(tmp_path, degrees, shown):
    def prepare(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(degrees)

    path = write_clip(tmp_path / "wide.mp4", moving_pictures(2), prepare=prepare)
    assert sorted(next(frames_at(path, [0])).image.shape[:2]) == [48, 64]
    assert next(frames_at(path, [0], as_shown=True)).image.shape[:2] == shown


def test_a_theora_still_lasts_as_long_as_it_is_repeated():
    """PyAV cannot write Theora. The file has one frame and 175 repeats, at 25 a second, and comes from
    `ffmpeg -f lavfi -i color=red:s=64x48:d=8 -c:v libtheora -g 1000 still.ogv`."""
    coverage = Coverage()
    assert [frame.time for frame in sample_frames(Path(__file__).with_name("still.ogv"), coverage=coverage)] == [0]
    assert (coverage.duration, coverage.problem) == (7.04, "")
