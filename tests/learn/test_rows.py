import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support.bags import event_bags, plain_instances

from vidence.errors import InputError
from vidence.learn.bags import Bags
from vidence.learn.linear.rows import dense_matrix, dots
from vidence.learn.mil.instances import window_instances
from vidence.learn.mil.pooling import frame_scores, pool


@given(
    seed=st.integers(0, 99),
    dimensions=st.sampled_from([1, 7, 16, 45, 130]),
    as_sparse=st.booleans(),
    granularities=st.lists(st.sampled_from([1, 2, 3, 5, 50, "video"]), min_size=1, unique=True),
)
def test_instances_are_the_means_of_their_windows(seed, dimensions, as_sparse, granularities):
    bags, _ = event_bags(seed, 6, dimensions, as_sparse=as_sparse)
    which = np.array([4, 0, 3])
    instances = window_instances(Bags.from_list(bags), granularities).of_bags(which)
    parts = [plain_instances(bags[bag], granularities) for bag in which]
    vectors, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    vector = np.random.default_rng(seed).normal(size=dimensions).astype(np.float32)
    assert np.diff(instances.starts).tolist() == [len(part[1]) for part in parts]
    assert instances.weights.tolist() == weights.tolist()
    np.testing.assert_allclose(dense_matrix(instances.rows, dimensions), vectors, atol=1e-5)
    np.testing.assert_allclose(dots(instances.rows, vector), vectors @ vector, atol=1e-5)
    np.testing.assert_allclose(instances.squared_norms, (vectors**2).sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize(("dimensions", "index_type"), [(2**16, np.uint16), (2**16 + 1, np.uint32)])
def test_unsorted_repeated_and_last_columns(dimensions, index_type):
    random = np.random.default_rng(0)
    columns = np.concatenate([[dimensions - 1, 5, 5], random.integers(dimensions, size=77)])
    frames = sparse.csr_array((random.random(80, np.float32), columns, [0, 40, 40, 80]), shape=(3, dimensions))
    bags, coef = Bags.from_list([frames]), random.normal(size=dimensions)
    instances = window_instances(bags, (1, "video"))
    vectors, _ = plain_instances(frames, (1, "video"))
    assert bags.indices.dtype == index_type
    np.testing.assert_allclose(dots(instances.rows, coef.astype(np.float32)), vectors @ coef, atol=1e-5)
    np.testing.assert_allclose(instances.squared_norms, (vectors**2).sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(frame_scores(bags, coef[None], np.zeros(1))[:, 0], frames @ coef)


def test_offsets_past_two_to_the_31(tmp_path):
    skipped = 2**31 + 5  # the files are holes but for their ends
    values = np.memmap(tmp_path / "values", np.float32, "w+", shape=skipped + 2)
    indices = np.memmap(tmp_path / "indices", np.uint16, "w+", shape=skipped + 2)
    values[-2:], indices[-2:] = (2, 3), (0, 2)
    bags = Bags(values, indices, np.array([0, skipped, skipped + 2]), np.arange(3), 3)
    assert frame_scores(bags, np.array([[10.0, 0, 100]]), np.array([1.0]), np.array([1])).tolist() == [[321]]


@pytest.mark.parametrize("as_sparse", [False, True])
def test_a_score_is_the_same_whatever_else_is_scored(as_sparse):
    matrices, _ = event_bags(longest=40, as_sparse=as_sparse)
    bags, random = Bags.from_list(matrices), np.random.default_rng(0)
    coefs, intercepts = random.normal(size=(19, 20)), random.normal(size=19)
    scores = frame_scores(bags, coefs, intercepts)
    np.testing.assert_allclose(scores, np.vstack([frames @ coefs.T for frames in matrices]) + intercepts, atol=1e-12)
    for model, bag in enumerate(range(5, 24)):
        alone = frame_scores(bags, coefs[[model]], intercepts[[model]], np.array([bag]))
        assert np.array_equal(alone[:, 0], scores[bags.bag_starts[bag] : bags.bag_starts[bag + 1], model])
        for pooling in ("mean", "max", "top_k"):
            together = pool(scores, bags.bag_starts, pooling, 9)[bag, model]
            assert pool(alone, np.array([0, len(alone)]), pooling, 9).item() == together


def test_poolings():
    scores, starts = np.array([[1.0], [7], [-2], [4], [5], [-1]]), np.array([0, 4, 6])
    assert pool(scores, starts, "mean").tolist() == [[2.5], [2]]
    assert pool(scores, starts, "max").tolist() == [[7], [5]]
    assert pool(scores, starts, "top_k", 3).tolist() == [[4], [2]]


def test_mean_pooling_is_the_papers_weighted_mean_of_instances():
    matrices, _ = event_bags()
    bags, coef = Bags.from_list(matrices), np.random.default_rng(0).normal(size=20)
    parts = [plain_instances(frames, (1, 3, 5, "video")) for frames in matrices]
    expected = [np.average(vectors @ coef + 2, weights=weights) for vectors, weights in parts]
    pooled = pool(frame_scores(bags, coef[None], np.array([2.0])), bags.bag_starts, "mean")
    np.testing.assert_allclose(pooled[:, 0], expected)


@pytest.mark.parametrize(
    ("values", "indices", "message"),
    [
        (np.ones(4), None, "float32"),
        (np.ones(3, np.float32), None, "last row"),
        (np.ones(4, np.float32), np.zeros(4, np.int32), "uint16"),
        (np.ones(4, np.float32), np.arange(4, dtype=np.uint16), "beyond the 2 dimensions"),
    ],
)
def test_bags_laid_out_wrongly_are_refused(values, indices, message):
    bags = Bags(values, indices, np.array([0, 2, 4]), np.array([0, 2]), 2)
    with pytest.raises(InputError, match=message):
        window_instances(bags, (1,))
    with pytest.raises(InputError, match=message):
        frame_scores(bags, np.ones((1, 2)), np.zeros(1))


def test_more_columns_than_an_index_can_hold_are_refused():
    with pytest.raises(InputError, match="up to 4,294,967,296 dimensions"):
        Bags.from_list([sparse.csr_array(([1.0], ([0], [2**32 + 5])), (1, 2**33))])
