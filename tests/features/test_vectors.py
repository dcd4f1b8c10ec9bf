import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler, normalize

from vidence.features.rows import FrameRow, stack_rows
from vidence.features.vectors import frame_vectors, stored_scaler
from vidence.learn.kernel_scaling import Scaler, moments

COUNTS = np.array([[0, 300, 1, 0], [0, 0, 0, 0], [2, 0, 2, 5], [0, 0, 0, 0]])


@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize(
    ("how", "expected"),
    [("l1", normalize(COUNTS, "l1")), ("l2", normalize(COUNTS)), ("sqrt", np.sqrt(normalize(COUNTS, "l1")))],
)
def test_rows_are_normalised_as_by_scikit_learn_and_empty_ones_stay_zero(sparse, how, expected):
    rows = stack_rows(FrameRow(0, row[row > 0], np.flatnonzero(row)) if sparse else FrameRow(0, row) for row in COUNTS)
    np.testing.assert_allclose(frame_vectors(rows, how, {}), expected[COUNTS > 0] if sparse else expected.ravel(), 1e-6)


def test_standardising_equals_scikit_learns_with_a_constant_column():
    frames = np.random.default_rng(0).normal(100, 3, (30, 4)).astype(np.float32)
    frames[:, 2] = 0.1
    scaler = stored_scaler(Scaler.from_moments([moments(video) for video in np.split(frames, [1, 12])]))
    vectors = frame_vectors(stack_rows(FrameRow(0, frame) for frame in frames), "standardise", scaler)
    np.testing.assert_allclose(
        vectors.reshape(30, 4) * 2, StandardScaler().fit_transform(frames.astype(float)), atol=1e-5
    )


@pytest.mark.parametrize("values", [[0.1234567, 1000.1], [-3, 200], [1, 70_000]])
def test_sparse_rows_keep_their_values_and_columns(values):
    rows = stack_rows([FrameRow(0, np.array(values), np.array([3, 70_000]))])
    assert (rows["values"].tolist(), rows["indices"].tolist()) == (values, [3, 70_000])
