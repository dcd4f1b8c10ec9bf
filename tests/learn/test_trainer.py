import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bags import event_bags, plain_instances

from benchmarks.generated_bags import generate_bags, generate_labels
from vidence.errors import InputError
from vidence.learn.bags import Bags
from vidence.learn.linear.solver import TOLERANCE
from vidence.learn.methods.registry import METHODS, method_named
from vidence.learn.trainer import Trainer


def grid(method):
    return [(C, Cp) for C in (0.1, 3) for Cp in ((0.01, 0.1, 3, 100) if method_named(method).has_Cp else (None,))]


def bits(fits):
    return {cell: (fit.coef.tobytes(), replace(fit, coef=None)) for cell, fit in fits}


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_fit_depends_only_on_its_cell_and_its_bags(method, as_sparse):
    bags, y = event_bags(as_sparse=as_sparse, count=90)
    trainer = Trainer(Bags.from_list(bags), method)
    together = bits(trainer.fit_cells(y, grid(method)))
    assert set(together) == set(grid(method))
    others, _ = event_bags(seed=1, as_sparse=as_sparse, count=90)
    mixed = Trainer(Bags.from_list(bag for pair in zip(others, bags, strict=True) for bag in pair), method)
    list(mixed.fit_cells(np.repeat(y, 2), grid(method)[:1]))
    for cell in grid(method):
        assert bits(mixed.fit_cells(np.column_stack([0 * y, y]).ravel(), [cell])) == {cell: together[cell]}


@given(seed=st.integers(0, 999), method=st.sampled_from(METHODS))
def test_the_objective_never_rises_by_more_than_the_tolerance(seed, method):
    bags, y = event_bags(seed)
    for _, fit in Trainer(Bags.from_list(bags), method, granularities=(1, 3, "video")).fit_cells(y, grid(method)):
        objectives = np.array(fit.objectives)
        assert fit.converged
        assert (objectives[1:] * (1 - TOLERANCE) <= objectives[:-1]).all()


@pytest.mark.parametrize("method", METHODS)
def test_the_objective_is_the_papers_and_the_engines_agree(method):
    bags, y = event_bags()
    C, Cp = cell = 0.5, 4.0 if method_named(method).has_Cp else None
    fit, reference = (
        dict(Trainer(Bags.from_list(bags), method, engine=engine, tolerance=1e-5).fit_cells(y, [cell]))[cell]
        for engine in ("fast", "reference")
    )
    expected, shares = (fit.coef @ fit.coef + fit.intercept**2) / 2, []
    for bag, label in zip(bags, y, strict=True):
        vectors, weights = plain_instances(bag, {"video_bow": ["video"], "multi_psvm": [1, "video"]}.get(method, [1]))
        margins = label * (vectors @ fit.coef + fit.intercept)
        kept, flipped = C * np.maximum(0, 1 - margins), C * np.maximum(0, 1 + margins)
        if Cp is not None:
            flipped += Cp / weights.sum()
            expected += weights @ np.minimum(kept, flipped)
            shares += [np.average(kept <= flipped, weights=weights)] * int(label > 0)
        elif label < 0 or method == "video_bow":
            expected += kept.sum()
        else:
            others = np.delete(np.minimum(kept, flipped), kept.argmin())
            expected += kept.min() + (others.sum() if method == "mi_svm_instance" else 0)
    assert fit.objective == pytest.approx(expected, rel=1e-5)
    assert fit.objective == pytest.approx(reference.objective, rel=1e-3)
    if shares:
        assert 0 < fit.positive_share < 1
        assert fit.positive_share == pytest.approx(np.mean(shares))


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_collapse_is_named(engine):
    bags, y = event_bags()
    fits = dict(Trainer(Bags.from_list(bags), "psvm", engine=engine).fit_cells(y, [(0.01, 0.001), (0.01, 100)]))
    assert (fits[0.01, 0.001].collapsed, fits[0.01, 0.001].positive_share) == (True, 0)
    assert (fits[0.01, 100].collapsed, fits[0.01, 100].positive_share) == (False, 1)
    assert fits[0.01, 0.001].objective < fits[0.01, 100].objective


def test_one_class_is_refused_at_the_call():
    bags, y = event_bags()
    with pytest.raises(InputError, match="no positive bag"):
        Trainer(Bags.from_list(bags), "psvm").fit_cells(np.minimum(y, 0), [(1, 1)])


def mapped(bags, folder):
    for name in ("values", "indices"):
        getattr(bags, name).tofile(folder / name)
    values, indices = np.memmap(folder / "values", np.float32, "r"), np.memmap(folder / "indices", np.uint16, "r")
    return Bags(values, indices, bags.row_starts, bags.bag_starts, bags.dimensions)


def test_a_fold_of_read_only_maps_copies_no_frames(tmp_path):
    (labels,) = generate_labels(50, 1)
    bags = generate_bags(labels[None], dense=False)
    labels[np.flatnonzero(labels < 0)[::3]] = 0
    expected = bits(Trainer(bags, "multi_psvm", granularities=(1, 3, "video")).fit_cells(labels, [(1, 1)]))
    bags = mapped(bags, tmp_path)
    tracemalloc.start()
    fits = bits(Trainer(bags, "multi_psvm", granularities=(1, 3, "video")).fit_cells(labels, [(1, 1)]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fits == expected
    assert peak < bags.values.nbytes / 3
