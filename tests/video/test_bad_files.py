"""Files that are damaged, disguised, oversized or awkwardly named."""

import os
import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.clips import assert_same_frames, every, moving_pictures, plain_decode, write_clip

from vidence.errors import VideoError
from vidence.video import Coverage, all_frames, frames_at, sample_frames


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "good.mp4"
    return write_clip(path, moving_pictures(60), options={"g": "20"}, container_options={"movflags": "faststart"})


def cause(path):
    with pytest.raises(VideoError) as error:
        list(sample_frames(path))
    assert path.name not in str(error.value)
    return str(error.value)


def add_silence(seconds):
    def prepare(container, _):
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        for second in range(seconds):
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
            frame.sample_rate, frame.pts, frame.time_base = 8000, 8000 * second, Fraction(1, 8000)
            container.mux(stream.encode(frame))

    return prepare


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("cut.mp4", "libx264", {"movflags": "faststart"}),
        ("cut.mkv", "libx264", {}),
        ("cut.flv", "flv", {}),
        ("cut.avi", "mpeg4", {}),
    ],
)
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, name, codec, options):
    path = write_clip(tmp_path / name, moving_pictures(200), codec, {"g": "10"}, container_options=options)
    whole = every(1.0, plain_decode(path))
    os.truncate(path, path.stat().st_size * 6 // 10)
    coverage = Coverage()
    frames = list(sample_frames(path, 1.0, coverage=coverage))
    assert 5 < len(frames) < 15
    assert_same_frames(frames[:-1], whole[: len(frames) - 1])
    assert frames[-1].time < coverage.duration < frames[-1].time + 1.5
    assert coverage.problem.startswith("truncated")
    assert "of the 20." in coverage.problem


def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path):
    path = write_clip(tmp_path / "talk.mkv", moving_pictures(10), prepare=add_silence(5))
    coverage = Coverage()
    assert len(list(sample_frames(path, coverage=coverage))) == 1
    assert coverage == Coverage(pytest.approx(1.0), "")


def test_a_bad_packet_is_counted_and_the_rest_is_read(good, tmp_path):
    with av.open(str(good)) as container:
        victim = list(container.demux(video=0))[5]
    content = bytearray(good.read_bytes())
    content[victim.pos : victim.pos + victim.size] = b"\xff" * victim.size
    (path := tmp_path / "hit.mp4").write_bytes(content)
    coverage = Coverage()
    frames = list(sample_frames(path, 1.0, coverage=coverage))
    assert "damaged packet" in coverage.problem
    assert_same_frames(frames, every(1.0, list(all_frames(path))))
    survivors = list(all_frames(path))
    asked = np.arange(12) / 10 + 0.01
    nearest = [min(survivors, key=lambda frame: abs(frame.time - time)).time for time in asked]
    assert [frame.time for frame in frames_at(path, asked)] == nearest
    assert_same_frames(frames[-3:], every(1.0, plain_decode(good))[-3:])


@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=20))
def test_random_damage_gives_rising_times_or_a_video_error(good, changes):
    content = bytearray(good.read_bytes())
    for place, value in changes:
        content[int(place * len(content))] = value
    (path := good.with_name("damaged.mp4")).write_bytes(content)
    try:
        times = [frame.time for frame in sample_frames(path, 0.5)]
    except VideoError:
        return
    assert times[0] == 0
    assert times == sorted(set(times))


def test_files_without_frames_name_the_cause(good, tmp_path):
    content = good.read_bytes()
    files = {
        "empty.mp4": (b"", "empty"),
        "page.mp4": (b"<html>Not found</html>", "not a video"),
        "notes.txt": (b"FFmpeg can draw text files as video.\n" * 200, "not a video"),
        "header.mp4": (content[: content.index(b"mdat") + 4], "no frame could be decoded"),
    }
    for name, (text, expected) in files.items():
        (tmp_path / name).write_bytes(text)
        assert expected in cause(tmp_path / name)
    assert "No such file" in cause(tmp_path / "absent.mp4")
    os.mkfifo(tmp_path / "pipe.mp4")
    assert "not a regular file" in cause(tmp_path / "pipe.mp4")
    with av.open(str(tmp_path / "sound.mkv"), "w") as container:
        add_silence(1)(container, None)
    assert "no video stream" in cause(tmp_path / "sound.mkv")
    with pytest.raises(VideoError):
        next(frames_at(tmp_path / "header.mp4", [0.0]))


@pytest.mark.parametrize("name", ["wide.mp4", "wide.ts", "wide.avi"])
def test_frames_past_the_limit_are_refused(tmp_path, monkeypatch, name):
    path = write_clip(tmp_path / name, moving_pictures(2, 128, 96))
    monkeypatch.setattr("vidence.video.container.MAX_FRAME_SIDE", 100)
    assert "limit of 100x100" in cause(path)


def test_a_header_that_claims_huge_frames_is_refused(tmp_path):
    (path := tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n" + bytes(1000))
    assert "limit of 8192x8192" in cause(path)


def test_playlists_and_urls_open_no_connection(good, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/part.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        for text in (playlist, f"ffconcat version 1.0\nfile {url}\n", url):
            for name in ("list.m3u8", "list.mp4"):
                (tmp_path / name).write_text(text)
                assert "not a video" in cause(tmp_path / name)
        with pytest.raises(VideoError, match="No such file"):
            next(sample_frames(url))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_playlist_does_not_read_other_files(good):
    (path := good.with_name("list.mp4")).write_text(f"ffconcat version 1.0\nfile {good.name}\n")
    assert "not a video" in cause(path)


@pytest.mark.parametrize(
    "name", ["-x.mp4", "http:x.mp4", "pipe:0", "a b'[1]\".mp4", "%03d.mp4", "視頻#1?.mp4", os.fsdecode(b"caf\xe9.mp4")]
)
def test_any_file_name_is_only_a_name(good, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(good.read_bytes())
    assert_same_frames(sample_frames(name), list(sample_frames(good)))


def test_tags_need_not_be_utf8(tmp_path):
    def tag(container, stream):
        container.metadata["title"] = stream.metadata["title"] = "MARKER"

    path = write_clip(tmp_path / "tagged.avi", moving_pictures(3), "mpeg4", prepare=tag)
    assert b"MARKER" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"MARKER", b"caf\xe9\xff\xfe"))
    assert len(list(all_frames(path))) == 3
