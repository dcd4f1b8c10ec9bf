"""Time one fit of each event method on a small and a large synthetic input: `python -m benchmarks.event_methods`."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.timing import timed
from vidence import MISVM, ProportionSVM
from vidence.console.text import format_table
from vidence.events.joint import join_features
from vidence.events.late_fusion import fuse_out_of_fold
from vidence.learn.bags import Bags

FRAMES, WORDS, DRAWS = 20, 1000, 100
VIDEOS = (50, 500)


def generate(videos: int, seed: int) -> tuple[Bags, np.ndarray]:
    """Word histograms. Every fifth video is positive, and its first 8 frames favour 50 of the words."""
    random = np.random.default_rng(seed)
    y = np.arange(videos) % 5 == 0
    words = random.integers(0, WORDS, (videos, FRAMES, DRAWS))
    words[y, :8, :20] %= 50
    places = np.repeat(np.arange(FRAMES), DRAWS)
    counts = (sparse.csr_array((np.ones(own.size), (places, own.ravel())), (FRAMES, WORDS)) for own in words)
    return Bags.from_list(own / DRAWS for own in counts), y


def methods(videos: int) -> dict[str, Callable[[], object]]:
    (bags, y), (second, _) = generate(videos, 0), generate(videos, 1)
    psvm, proportions = partial(ProportionSVM, C=10, Cp=1000), np.where(y, 0.4, 0)
    scores = np.random.default_rng(0).normal(size=(videos, 3)) + y[:, None]

    def joint() -> object:
        return psvm().fit(join_features([bags, second], [np.arange(videos * FRAMES)] * 2, bags.bag_starts), y)

    work: dict[str, Callable[[], object]] = {"∝SVM, linear": partial(psvm().fit, bags, y)}
    for name in ("chi2", "intersection"):
        work[f"∝SVM, {name} map"] = partial(psvm(feature_map=name).fit, bags, y)
    for name in ("rbf", "chi2", "intersection"):
        work[f"∝SVM, {name} kernel"] = partial(psvm(kernel=name).fit, bags, y)
    known = partial(psvm, granularities=(1,), n_init=1)
    return work | {
        "mi-SVM, rbf kernel": partial(MISVM("instance", 10, kernel="rbf").fit, bags, y),
        "MI-SVM, rbf kernel": partial(MISVM("bag", 10, kernel="rbf").fit, bags, y),
        "∝SVM, shots": partial(psvm(granularities=(1, "shot", "video")).fit, bags, y, cuts=[[8, 13]] * videos),
        "known proportions, one start": partial(known().fit, bags, proportions=proportions),
        "known proportions, one annealed start": partial(known(anneal=True).fit, bags, proportions=proportions),
        "joint model, two features": joint,
        "late fusion weights, three features": partial(fuse_out_of_fold, scores, y, np.arange(videos) % 3),
    }


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    small, large = map(methods, VIDEOS)
    rows = [(name, timed(small[name], repeats=2)[0], timed(large[name])[0]) for name in small]
    print(format_table(("seconds for", *(f"{videos * FRAMES:,} frames" for videos in VIDEOS)), rows))


if __name__ == "__main__":
    main()
