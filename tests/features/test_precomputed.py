import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.datasets.array_files import find_arrays
from vidence.errors import InputError
from vidence.features.precomputed import read_arrays

VECTORS = np.arange(6).reshape(3, 2)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u1", "i8"])
@pytest.mark.parametrize("order", "CF")
def test_an_npy_is_timed_by_the_interval(tmp_path, dtype, order):
    np.save(tmp_path / "a.npy", VECTORS.astype(dtype, order=order))
    times, vectors = read_arrays(tmp_path / "a.npy", 0.5)
    assert (times.tolist(), vectors.tolist()) == ([0, 0.5, 1], VECTORS.tolist())
    assert vectors.dtype == np.float32


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("arrays", "key", "times"),
    [
        ({"arr_0": VECTORS}, None, [0, 2, 4]),
        ({"clip": VECTORS, "times": [1, 2, 7]}, None, [1, 2, 7]),
        ({"features": VECTORS, "flow": -VECTORS, "notes": {"by": "me"}}, None, [0, 2, 4]),
        ({"rgb": VECTORS, "features": -VECTORS}, "rgb", [0, 2, 4]),
    ],
)
def test_an_npz_that_leaves_no_doubt(tmp_path, save, arrays, key, times):
    save(tmp_path / "a.npz", **arrays)
    assert [part.tolist() for part in read_arrays(tmp_path / "a.npz", 2, key)] == [times, VECTORS.tolist()]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "no array of features"),
        ({"rgb": VECTORS, "flow": VECTORS}, "holds `rgb`, `flow`: call the vectors `features`"),
        ({"features": VECTORS, "timestamps": [0, 1, 5]}, "`timestamps` has a number for each frame"),
        ({"x": [[0, 1], [np.nan, 1], [np.inf, 1]]}, r"row 1 \(from 0\) holds NaN.*1 more"),
        ({"x": [[1e300]]}, "too large for float32"),
        ({"x": np.zeros(5)}, r"shape \(5,\), but need \(frames, dimensions\)"),
        ({"x": np.zeros((2, 3, 4))}, r"shape \(2, 3, 4\)"),
        ({"x": np.zeros((0, 4))}, "at least one"),
        ({"x": VECTORS.astype(object)}, "pickled"),
        ({"x": VECTORS * 1j}, "not real numbers"),
        ({"x": VECTORS, "times": ["0", "1", "2"]}, "times are <U1"),
        ({"x": VECTORS, "times": [0, 1]}, "one time a row"),
        ({"x": VECTORS, "times": [-1, 2, 2]}, "row 0 .* negative.*\n.*row 2 .* not after"),
        ({"x": VECTORS, "times": np.array([1, 0, 2], "u1")}, "row 1 .* not after"),
    ],
)
def test_faults_are_named_with_their_file(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=rf"a\.npz: .*{message}"):
        read_arrays(tmp_path / "a.npz", 1)


def test_an_absent_key_lists_those_present(tmp_path):
    np.savez(tmp_path / "a.npz", rgb=VECTORS)
    with pytest.raises(InputError, match="no array `flow`, only `rgb`"):
        read_arrays(tmp_path / "a.npz", 1, "flow")


def test_the_size_limit_is_applied_to_the_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 512)})
    with pytest.raises(InputError, match="pass the limit"):
        read_arrays(tmp_path / "a.npz", 1)


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez_compressed)])
@given(draws=st.data())
def test_a_file_cut_short_is_an_input_error(tmp_path_factory, name, save, draws):
    save(whole := io.BytesIO(), VECTORS)
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(whole.getvalue()[: draws.draw(st.integers(0, whole.tell() - 1))])
    with pytest.raises(InputError, match="damaged"):
        read_arrays(path, 1)


def test_a_video_has_exactly_one_file(tmp_path):
    with pytest.raises(InputError, match="neither"):
        find_arrays(tmp_path, "day.1.mp4")
    np.save(tmp_path / "day.1.npy", VECTORS)
    assert find_arrays(tmp_path, "day.1.mp4") == tmp_path / "day.1.npy"
    np.savez(tmp_path / "day.1.npz", VECTORS)
    with pytest.raises(InputError, match="both"):
        find_arrays(tmp_path, "day.1.mp4")
