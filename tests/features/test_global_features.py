import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks import plain_opencv
from benchmarks.global_features import FEATURES, TOLERANCE, generated_frame, real_frames
from vidence.errors import InputError
from vidence.features.colour import grid_colour_moments
from vidence.features.edges import edge_directions
from vidence.features.gabor import FREQUENCIES, gabor_texture

each_feature = pytest.mark.parametrize(("ours", "plain"), FEATURES.values(), ids=FEATURES)
# A root of a moment near zero magnifies float32 rounding.
NOISE = {grid_colour_moments: 0.02, gabor_texture: 0.01, edge_directions: 1e-7}


def as_rgb(gray):
    return np.repeat(np.rint(gray).astype(np.uint8)[..., None], 3, axis=2)


def distance_along(degrees, size=200):
    y, x = np.mgrid[:size, :size] - size / 2
    return x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))


@each_feature
def test_real_frames_match_plain_opencv(ours, plain, data):
    frames = real_frames(data, per_clip=1)
    assert len(frames) == 7
    for frame in frames:
        assert plain_opencv.relative_error(ours(frame), plain(frame)) < TOLERANCE


@each_feature
@given(width=st.integers(1, 70), height=st.integers(1, 40), seed=st.integers(0, 99))
def test_any_size_matches_plain_opencv(ours, plain, width, height, seed):
    frame = generated_frame(seed, (width, height))
    np.testing.assert_allclose(ours(frame), plain(frame), rtol=TOLERANCE, atol=NOISE[ours])


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=st.sampled_from([0, 30, 60, 255])))
def test_edges_break_ties_as_opencv_does(levels):
    frame = as_rgb(levels.repeat(2, axis=0).repeat(2, axis=1))
    np.testing.assert_allclose(edge_directions(frame), plain_opencv.edge_directions(frame), atol=1e-7)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_frames_have_no_texture_edges_or_spread(level):
    frame = np.full((240, 320, 3), level, np.uint8)
    moments, texture, edges = grid_colour_moments(frame), gabor_texture(frame), edge_directions(frame)
    assert [(v.dtype, len(v)) for v in (moments, texture, edges)] == [(np.float32, n) for n in (225, 48, 73)]
    assert np.isfinite(moments).all()
    assert not moments.reshape(-1, 3)[:, 1:].any()
    assert not texture.any()
    assert edges.tolist() == [0] * 72 + [1]


def test_a_red_cell_has_the_cie_coordinates_of_srgb_red():
    frame = np.zeros((50, 100, 3), np.uint8)
    frame[10:20, 60:80, 0] = 255
    expected = np.zeros((5, 5, 3, 3))
    expected[1, 3, :, 0] = 53.24, 175.01, 37.76
    np.testing.assert_allclose(grid_colour_moments(frame), expected.ravel(), atol=0.02)


def test_the_third_moment_keeps_its_sign():
    frame = np.full((10, 10, 3), 255, np.uint8)
    frame[0, 0] = 0
    expected = 75, 100 * np.sqrt(3 / 16), -100 * np.cbrt(3 / 32)
    np.testing.assert_allclose(grid_colour_moments(frame)[:3], expected, rtol=1e-4)


@pytest.mark.parametrize("scale", range(4))
@pytest.mark.parametrize("orientation", range(6))
def test_a_grating_excites_its_own_filter_by_half_its_amplitude(scale, orientation):
    grating = 128 + 100 * np.cos(2 * np.pi * FREQUENCIES[scale] * distance_along(30 * orientation))
    means = gabor_texture(as_rgb(grating)).reshape(4, 6, 2)[..., 0]
    assert np.unravel_index(means.argmax(), means.shape) == (scale, orientation)
    assert means.max() == pytest.approx(50, rel=0.1)


@pytest.mark.parametrize("degrees", range(0, 360, 15))
def test_a_straight_edge_falls_in_the_bin_of_its_gradient(degrees):
    histogram = edge_directions(as_rgb(128 + 120 * np.tanh(distance_along(degrees) / 2)))
    assert histogram[:72].argmax() == degrees // 5
    assert histogram[:72].sum() == pytest.approx(1)


@each_feature
def test_views_and_read_only_images_give_the_same_bytes(ours, plain):
    view = generated_frame(0, (64, 48))[::-1, ::2, ::-1]
    view.flags.writeable = False
    assert ours(view).tobytes() == ours(view.copy()).tobytes()


@each_feature
@pytest.mark.parametrize(("shape", "dtype"), [((8, 8), "u1"), ((8, 8, 4), "u1"), ((0, 8, 3), "u1"), ((8, 8, 3), "f4")])
def test_other_arrays_are_refused(ours, plain, shape, dtype):
    with pytest.raises(InputError, match="uint8 of shape"):
        ours(np.zeros(shape, dtype))
