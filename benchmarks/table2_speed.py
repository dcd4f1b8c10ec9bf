"""Time each method of Table 2 on a small and a large synthetic input. Set OPENBLAS_NUM_THREADS=1."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.timing import timed
from vidence.concepts.runs import Runs
from vidence.concepts.subshots import Subshots
from vidence.concepts.table2.chain import chain_runs
from vidence.concepts.table2.ingredients import CONCATENATED, CONTEXT, EMD, PYRAMID, TEXT, with_ingredients
from vidence.concepts.table2.pictures import FRAMES_PER_SUBSHOT, LEXICON_SIZES
from vidence.concepts.table2.spoken import spoken_words
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.transcripts import Cue
from vidence.learn.bank_detector import BankSettings
from vidence.learn.bank_training import train_detectors
from vidence.learn.concept.boosted_crf import fuse_context
from vidence.learn.concept.fusion import sigmoid
from vidence.learn.concept.pairwise import PairwiseKernel
from vidence.learn.concept.text import tf_idf, train_text_detectors, word_weights
from vidence.learn.kernel.emd import emd_distances
from vidence.learn.kernel.pyramid import pyramid_distances, spatial_pyramids

SIZES, WARM_UP = (500, 4000), 200
CONCEPTS, SHOTS_PER_VIDEO, WORDS_PER_SHOT = 10, 20, 20


def methods(shots: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """All inputs follow the same hidden content, from which the labels come too."""
    rng, settings, rows = np.random.default_rng(0), BankSettings(), np.arange(shots)
    content, groups = rng.standard_normal((shots, CONCEPTS), np.float32), rows // SHOTS_PER_VIDEO
    Y = np.where(content > 1.3, 1, -1).astype(np.int8)

    def view(*shape: int) -> np.ndarray:
        seen = content @ rng.standard_normal((CONCEPTS, shape[-1]), np.float32) / CONCEPTS**0.5
        return 0.6 * np.expand_dims(seen, tuple(range(1, len(shape)))) + 0.8 * rng.standard_normal(
            (shots, *shape), "f4"
        )

    frames = view(FRAMES_PER_SUBSHOT, sum(DIMENSIONS.values()))
    yield CONCATENATED, lambda: list(train_detectors(frames[:, 0], Y, settings, groups))
    scores = sigmoid(content + rng.standard_normal(content.shape))
    yield CONTEXT, partial(fuse_context, scores, Y, rows, groups, settings.folds)
    grids = np.stack([sigmoid(view(660)) * (size - 1) for size in LEXICON_SIZES], 1).astype(np.uint8)
    words, pyramid = grids.reshape(shots, -1, 22, 30), PairwiseKernel(pyramid_distances, exponential=False)
    yield PYRAMID, lambda: list(pyramid.train(spatial_pyramids(words, LEXICON_SIZES), Y, settings, groups))
    yield EMD, lambda: list(PairwiseKernel(emd_distances, exponential=True).train(frames, Y, settings, groups))

    starts, names = 10.0 * (rows % SHOTS_PER_VIDEO), rows.astype(str)
    subshots = Subshots(names, names, groups.astype(str), np.full(shots, "train"), groups, starts, starts + 10, starts)
    cues: dict[str, list[Cue]] = {}
    for video, start, said in zip(subshots.video, starts, np.argsort(view(2000))[:, :WORDS_PER_SHOT], strict=True):
        cues.setdefault(video, []).append(Cue(start + 3, start + 7, " ".join(f"word{n}" for n in said)))

    def text() -> object:
        heard, _ = spoken_words(subshots, cues.__getitem__)
        return list(train_text_detectors(tf_idf(heard, word_weights(heard)), Y, settings, groups))

    yield TEXT, text
    base, detectors = (
        Runs(subshots, list(names[:CONCEPTS]), Y, {}),
        dict.fromkeys((CONCATENATED, PYRAMID, TEXT, EMD), scores),
    )
    yield (
        "all fusion and selection, with context",
        partial(chain_runs, base, with_ingredients(["A_CL1_1"]), scores, detectors, settings.folds),
    )


def main() -> None:
    _, *timings = ({name: timed(work)[0] for name, work in methods(shots)} for shots in (WARM_UP, *SIZES))
    print("| Method |", " | ".join(f"{shots:,} shots, s" for shots in SIZES), "|\n|---|---|---|")
    for name in timings[0]:
        print(f"| {name} |", " | ".join(f"{seconds[name]:.2f}" for seconds in timings), "|")


if __name__ == "__main__":
    main()
