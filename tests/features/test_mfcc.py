import numpy as np
import pytest
from scipy import fft, signal
from support.lossless_video import write_lossless

from vidence.errors import VideoError
from vidence.features.mfcc import DIMENSIONS, RATE, mfcc_descriptors
from vidence.features.words.codebook import Codebook
from vidence.video.sound import read_sound

BLACK = [np.zeros((16, 16, 3), np.uint8)] * 4


def noise(seconds, rate=RATE, channels=1):
    return np.random.default_rng(0).normal(0, 2000, (round(seconds * rate), channels)).astype(np.int16)


def describe(path):
    return tuple(map(np.concatenate, zip(*mfcc_descriptors(path), strict=True)))


def with_scipy(samples):
    emphasised = signal.lfilter([1, -0.97], 1, samples)[1:]
    window = signal.windows.hamming(512)
    hertz, times, spectra = signal.stft(emphasised, RATE, window, 512, 256, boundary=None, padded=False)
    corners = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 42) / 2595) - 1)[:, None]
    rising = (hertz - corners[:-2]) / (corners[1:-1] - corners[:-2])
    falling = (corners[2:] - hertz) / (corners[2:] - corners[1:-1])
    pooled = np.minimum(rising, falling).clip(0) @ np.abs(spectra * window.sum()) ** 2
    cepstra = fft.dct(np.log(pooled + 1e-7), norm="ortho", axis=0)[1:17].T
    slopes = signal.savgol_filter(cepstra, 5, 1, deriv=1, axis=0)
    return times[2:-2], (128 + np.hstack([4 * cepstra, 12 * slopes])[2:-2]).clip(0, 255)


def test_blocks_join_into_scipys_result_for_the_whole_signal(tmp_path):
    sweep = 8000 * signal.chirp(np.arange(9 * RATE) / RATE, 50, 9, 7000)[:, None]
    samples = (sweep + noise(9) / 10).astype(np.int16)
    times, descriptors = describe(write_lossless(tmp_path / "a.mkv", BLACK, 1, sound=[(0, samples)]))
    expected_times, expected = with_scipy(samples.ravel() / 32768)
    assert descriptors.dtype == np.uint8
    np.testing.assert_allclose(times, expected_times, atol=1e-4)
    np.testing.assert_allclose(descriptors, expected, atol=0.5001)


def test_real_sound_matches_scipy_and_fits_uint8(data):
    path = data / "clips/mdn/friday.mp4"
    _, descriptors = describe(path)
    _, expected = with_scipy(np.concatenate([sound.samples for sound in read_sound(path, RATE)]))
    np.testing.assert_allclose(descriptors, expected, atol=0.5001)
    assert np.isin(descriptors, (0, 255)).mean() < 0.001
    assert descriptors.std(axis=0).min() > 2


@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (8_000, 1), (44_100, 2)])
def test_times_count_from_the_first_frame_and_keep_gaps(tmp_path, rate, channels):
    burst = noise(1, rate, channels)
    sound = [(9.5, burst), (13, np.concatenate([0 * burst, burst, 0 * burst]))]
    times, _ = describe(write_lossless(tmp_path / "a.mkv", BLACK, 1, start=10, sound=sound, sound_rate=rate))
    first, second = times[times < 2], times[times >= 2]
    assert [first[0], first[-1]] == pytest.approx([0, 0.45], abs=0.02)
    assert [second[0], second[-1]] == pytest.approx([4, 5], abs=0.02)
    np.testing.assert_allclose(np.diff(second), 0.016)


def test_joined_recordings_go_on_along_one_clock(data, tmp_path):
    joined = tmp_path / "twice.mpg"
    joined.write_bytes(2 * (data / "odd-videos/torchcodec/sine_stereo_mp2.mpg").read_bytes())
    times, _ = describe(joined)
    assert times[-1] == pytest.approx(8, abs=0.1)
    assert (np.diff(times) > 0).all()


def test_a_truncated_file_gives_what_is_left(tmp_path):
    path = write_lossless(tmp_path / "a.mkv", BLACK, 1, sound=[(0, noise(4))])
    _, whole = describe(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    _, part = describe(path)
    assert 100 < len(part) < 130
    np.testing.assert_array_equal(part, whole[: len(part)])


@pytest.mark.parametrize("sound", [[], [(0, 0 * noise(1))], [(0, 0 * noise(1) + 500)], [(0, noise(0.05))]])
def test_no_track_silence_and_a_click_give_nothing(tmp_path, sound):
    assert not list(mfcc_descriptors(write_lossless(tmp_path / "a.mkv", BLACK, 1, sound=sound)))


def test_words_follow_the_sound_and_not_its_gain(tmp_path):
    hiss = noise(1)
    rumble = signal.lfilter([0.3], [1, -0.9], hiss, axis=0).astype(np.int16)
    samples = np.concatenate([hiss, rumble, hiss // 16, rumble // 16])
    times, descriptors = describe(write_lossless(tmp_path / "a.mkv", BLACK, 1, sound=[(0, samples)]))
    seconds = [descriptors[np.abs(times - second - 0.5) < 0.4] for second in range(4)]
    codebook = Codebook(np.array([part.mean(axis=0) for part in seconds[:2]]).round().astype(np.uint8))
    assert descriptors.shape[1] == DIMENSIONS
    assert [set(codebook.assign(part)) for part in seconds] == [{0}, {1}, {0}, {1}]


def test_a_playlist_is_not_followed(tmp_path):
    write_lossless(tmp_path / "a.mkv", BLACK, 1, sound=[(0, noise(1))])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mkv\n")
    with pytest.raises(VideoError, match="not a video"):
        list(mfcc_descriptors(tmp_path / "list.mp4"))
