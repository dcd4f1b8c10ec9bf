"""Dense SIFT, quantisation, decoding and k-means against VLFeat, faiss, NumPy and OpenCV."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import av
import cv2
import faiss
import numpy as np
from cyvlfeat.sift import dsift

from benchmarks.timing import Comparison, timed
from vidence.demo import DISTRACTORS, EVENTS, write_video
from vidence.features.sift import dense_sift
from vidence.features.words.codebook import Codebook
from vidence.features.words.kmeans import ITERATIONS, train_codebook
from vidence.video.frames import sample_frames
from vidence.video.picture import Painter

SIZE, INTERVAL, WORDS = (320, 240), 2.0, 5000
Quantiser = Callable[[np.ndarray], np.ndarray]


def vlfeat(gray: np.ndarray, window: str = "flat") -> np.ndarray:
    return dsift(gray.astype(np.float32), step=10, size=8, fast=window == "flat")[1]


def peer_quantisers(centres: np.ndarray) -> dict[str, Quantiser]:
    words = centres.astype(np.float32)
    index = faiss.IndexFlatL2(words.shape[1])
    index.add(words)
    # With the norms as one more dimension, the product alone ranks the words. On bytes, float32 is exact.
    extended = np.ascontiguousarray(np.column_stack([words, -(words**2).sum(axis=1) / 2]).T)

    def by_product(rows: int) -> Quantiser:
        scores = np.empty((rows, len(words)), np.float32)

        def assign(descriptors: np.ndarray) -> np.ndarray:
            points = np.ones((len(descriptors), len(extended)), np.float32)
            points[:, :-1] = descriptors
            blocks = (points[start : start + rows] for start in range(0, len(points), rows))
            return np.concatenate([np.matmul(b, extended, out=scores[: len(b)]).argmax(axis=1) for b in blocks])

        return assign

    return {
        "faiss": lambda descriptors: index.search(descriptors.astype(np.float32), 1)[1][:, 0],
        **{f"NumPy in blocks of {rows}": by_product(rows) for rows in (110, 220, 330, 660)},
    }


def grab_loop(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    taken = 0
    while capture.grab():
        if capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 + 1e-6 >= taken * INTERVAL:
            taken += 1
            yield cv2.resize(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2GRAY), SIZE)
    capture.release()


def full_decode(path: Path) -> Iterator[np.ndarray]:
    with av.open(str(path)) as container:
        taken = 0
        for frame in container.decode(video=0):
            if not taken:
                origin, paint = frame.time, Painter(frame, SIZE, gray=True)
            if frame.time - origin + 1e-6 >= taken * INTERVAL:
                taken += 1
                yield paint(frame)


def gray_frames(path: Path) -> Iterator[np.ndarray]:
    return (frame.image for frame in sample_frames(path, INTERVAL, size=SIZE, gray=True))


def _frames_to_words(
    frames: list[np.ndarray], kind: str, window: str, codebook: Codebook, name: str, quantise: Quantiser
) -> Comparison:
    peer_seconds, _ = timed(lambda: [quantise(vlfeat(frame, window)) for frame in frames], repeats=3)
    our_seconds, found = timed(lambda: [codebook.assign(dense_sift(f, window=window)) for f in frames], repeats=3)
    ours = np.concatenate([dense_sift(frame, window=window) for frame in frames])
    close = np.mean(np.abs(ours.astype(int) - np.concatenate([vlfeat(frame, window) for frame in frames])) <= 1)
    exact = np.mean(np.concatenate(found) == peer_quantisers(codebook.centres)["NumPy in blocks of 660"](ours))
    return Comparison(
        f"Dense SIFT ({window} window) and quantisation, {len(frames)} {kind} frames",
        f"VLFeat, {name}",
        peer_seconds,
        our_seconds,
        {"flat": 5, "gaussian": 25}[window],
        f"{close:.2%} of entries within 1 of VLFeat's; {exact:.2%} of words as by brute force",
        close >= 0.99 and exact == 1,
    )


def _file_to_counts(path: Path, codebook: Codebook, name: str, quantise: Quantiser, repeats: int) -> Comparison:
    peer_seconds, theirs = timed(
        lambda: [np.bincount(quantise(vlfeat(frame)), minlength=WORDS) for frame in grab_loop(path)], repeats
    )
    our_seconds, ours = timed(lambda: [codebook.count(dense_sift(frame)) for frame in gray_frames(path)], repeats)
    decoding_seconds, frames = timed(lambda: list(gray_frames(path)), repeats)
    same = np.array_equal(frames, list(full_decode(path))) and len(ours) == len(theirs)
    quality = f"{len(ours)} frames, {'the same as' if same else 'other than'} a full decode's"
    quality += f"; decoding alone takes {decoding_seconds:.3g} s"
    peer = f"OpenCV grab loop, VLFeat, {name}"
    return Comparison(f"Video file to counts, {path.name}", peer, peer_seconds, our_seconds, None, quality, same)


def _training(descriptors: np.ndarray, kind: str, iterations: int) -> tuple[Comparison, Codebook]:
    def inertia(centres: np.ndarray) -> float:
        return float(faiss.knn(points, centres.astype(np.float32), 1)[0].mean(dtype=np.float64))

    points = descriptors.astype(np.float32)
    peer = faiss.Kmeans(points.shape[1], WORDS, niter=iterations, seed=0, min_points_per_centroid=1)
    train_codebook(descriptors[:100], 10)
    peer_seconds, _ = timed(lambda: peer.train(points))
    our_seconds, codebook = timed(lambda: train_codebook(descriptors, WORDS, iterations=iterations))
    excess = inertia(codebook.centres) / inertia(peer.centroids) - 1
    work = f"{WORDS:,}-word codebook, {len(points):,} {kind} descriptors, {iterations} rounds"
    row = Comparison(work, "faiss k-means", peer_seconds, our_seconds, 3, f"inertia {excess:+.2%}", excess <= 0.01)
    return row, codebook


def _compare(clips: list[Path], training: list[Path], kind: str, quick: bool) -> Iterator[Comparison]:
    described = np.concatenate([dense_sift(frame) for path in training for frame in gray_frames(path)])
    descriptors = np.random.default_rng(0).permutation(described)[: 20_000 if quick else 200_000]
    row, codebook = _training(descriptors, kind, 2 if quick else ITERATIONS)
    yield row

    frames = [frame for path in clips for frame in islice(gray_frames(path), 1 if quick else 5)]
    sample = dense_sift(frames[0])
    codebook.assign(sample)
    name, quantise = min(peer_quantisers(codebook.centres).items(), key=lambda q: timed(partial(q[1], sample), 10)[0])
    for window in ("flat", "gaussian"):
        yield _frames_to_words(frames, kind, window, codebook, name, quantise)

    rows = [_file_to_counts(path, codebook, name, quantise, 1 if quick else 3) for path in clips]
    yield from rows
    same = all(row.same_quality for row in rows)
    yield Comparison(
        f"Video file to counts, geometric mean of {len(rows)} {kind} clips",
        rows[0].peer,
        geometric_mean(row.peer_seconds for row in rows),
        geometric_mean(row.our_seconds for row in rows),
        3,
        "the frames of a full decode",
        same,
    )


def run(quick: bool) -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    faiss.omp_set_num_threads(1)
    # Its defaults avoid the matrix product for one frame's descriptors, and use blocks that overflow the cache.
    faiss.cvar.distance_compute_blas_threshold = 1
    faiss.cvar.distance_compute_blas_query_bs, faiss.cvar.distance_compute_blas_database_bs = 1024, 256
    if data := os.environ.get("VIDENCE_DATA"):
        clips = sorted(path for path in Path(data, "clips").glob("*/*") if path.suffix in (".mp4", ".webm"))
        training = sorted(Path(data, "ucf-events", "videos").iterdir())[:: 60 if quick else 4]
        yield from _compare(clips[:1] if quick else clips, training, "real", quick)
        return
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"generated{seed}.mp4") for seed in range(6 if quick else 50)]
        for seed, path in enumerate(paths):
            write_video(path, [(pattern, 2.0) for pattern in EVENTS + DISTRACTORS], seed)
        yield from _compare(paths[:2], paths[2:], "generated", quick)
