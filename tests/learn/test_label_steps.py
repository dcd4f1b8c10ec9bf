from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.bags import bag_objective

from vidence.learn.bags import Bags
from vidence.learn.mil.instances import window_instances
from vidence.learn.mil.label_steps import ProportionStep, WitnessStep


def instances_of(lengths, granularities):
    return window_instances(Bags.from_list([np.ones((length, 1)) for length in lengths]), granularities)


@settings(max_examples=100)
@given(
    bags=st.lists(st.tuples(st.integers(1, 6), st.sampled_from([0, 1]) | st.floats(0, 1)), min_size=1, max_size=3),
    granularities=st.sampled_from([(1,), (1, "video"), (1, 3, 5, "video"), (2, 3), (4, "video")]),
    C=st.sampled_from([0.01, 1, 30]),
    Cp=st.sampled_from([0, 0.1, 3, 20, 1000, np.inf]),
    seed=st.integers(0, 999),
)
def test_the_proportion_step_equals_brute_force(bags, granularities, C, Cp, seed):
    lengths, proportions = (np.array(part) for part in zip(*bags, strict=True))
    instances = instances_of(lengths, granularities)
    scores = np.random.default_rng(seed).normal(0, 1.2, len(instances)).round(1)
    step = ProportionStep(instances, proportions, C, Cp)
    labels = step.relabel(scores)
    penalty = 0
    for proportion, span in zip(proportions, np.split(np.arange(len(scores)), instances.starts[1:-1]), strict=True):
        weights, every = instances.weights[span], np.array(list(product((-1, 1), repeat=len(span))))
        price = 0 if Cp == np.inf else Cp
        if Cp == np.inf:
            misses = np.abs((every > 0) @ weights - proportion * weights.sum())
            every = every[misses <= misses.min() + 1e-9]
        assert (every == labels[span]).all(axis=1).any()
        lowest = bag_objective(every, scores[span], weights, proportion, C, price).min()
        assert bag_objective(labels[span], scores[span], weights, proportion, C, price) == pytest.approx(lowest)
        penalty += bag_objective(labels[span], scores[span], weights, proportion, 0, price)
    assert step.penalty(labels) == pytest.approx(penalty)


def test_witnesses():
    instances, positive = instances_of([3, 2, 3], (1,)), np.array([True, False, True])
    start, scores = np.array([1, 1, 1, -1, -1, 1, 1, 1], np.int8), np.array([-3, -1, -1, 5, 5, 0.5, -2, 2])
    assert WitnessStep(instances, positive, start, False).relabel(scores).tolist() == [-1, 1, -1, -1, -1, 1, -1, 1]
    # In MI-SVM a bag's last instance is its mean, which is no witness even where it scores highest.
    assert WitnessStep(instances, positive, start, True).relabel(scores).tolist() == [0, 1, 0, -1, -1, 1, 0, 0]
