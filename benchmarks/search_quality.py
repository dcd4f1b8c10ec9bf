"""Measure search, with and without reranking, on Corel5k and on a finished concept run of ucf-events.

Reranking's settings are compared on training data only, by out-of-fold scores. Test figures use the defaults.
"""

import argparse
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import product
from pathlib import Path

import numpy as np

from vidence.concepts.index import ConceptIndex
from vidence.concepts.search.rerank import Reranking
from vidence.concepts.search.searcher import Searcher
from vidence.concepts.subshots import Subshots
from vidence.console.text import format_table
from vidence.learn.bank import ConceptBank
from vidence.learn.bank_detector import MIN_POSITIVES
from vidence.learn.concept.detector_bank import DetectorBank, out_of_fold
from vidence.metrics.ranking import average_precision
from vidence.tables.sheets import read_table, write_table

BLOBS, SMALL_LEXICON, PAIR_IN_TRAINING, QUERIES_TO_CHOOSE_ON = 499, 39, 30, 40
SETTINGS = [Reranking(*values) for values in product((0.01, 0.04), (8, 75), (True, False))]
# Model-written from the class names alone, before any was run. Some avoid the class's own words, as a user may.
UCF_QUERIES = {
    "a woman applying eye makeup": ["apply_eye_makeup"],
    "putting on lipstick": ["apply_lipstick"],
    "an archery range": ["archery"],
    "babies crawling on the floor": ["baby_crawling"],
    "a marching band": ["band_marching"],
    "people playing basketball": ["basketball"],
    "a dive into a pool": ["diving"],
    "jumping rope": ["jump_rope"],
    "doing pull-ups": ["pull_ups"],
    "boxers throwing punches": ["punch"],
    "pushups in a gym": ["push_ups"],
    "skydiving": ["sky_diving"],
    "children on swings": ["swing"],
    "walking the dog": ["walking_with_dog"],
    "applying makeup or lipstick": ["apply_eye_makeup", "apply_lipstick"],
    "push-ups or pull-ups": ["push_ups", "pull_ups"],
    "shooting a bow and arrow": ["archery"],
    "a boxing match": ["punch"],
    "jumping from a plane": ["sky_diving"],
    "a parade with drums": ["band_marching"],
}


@dataclass(frozen=True)
class Trial:
    data: str
    kind: str
    index: ConceptIndex
    relevant: Mapping[str, np.ndarray]
    """By query, a mask over the index's shots."""

    def precisions(self, split: str, settings: Sequence[Reranking | bool], most: int | None = None) -> dict[str, list]:
        """For each query with a relevant shot, an AP per setting. It is NaN where no concept matches."""
        searcher = Searcher(self.index, split=split)
        queries = [query for query, mask in self.relevant.items() if mask[searcher.shots].any()]
        if most:
            answered = [query for query in queries if searcher.scores(query) is not None]
            queries = np.random.default_rng(0).permutation(answered)[:most].tolist()

        def precision(query: str, setting: Reranking | bool) -> float:
            scores = searcher.scores(query, rerank=setting)
            return np.nan if scores is None else average_precision(self.relevant[query][searcher.shots], scores)

        return {query: [precision(query, setting) for setting in settings] for query in queries}


def read_corel(path: Path) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words, and each image's blobs and words."""
    text = path.read_text(encoding="utf-8")
    names, rows = re.findall(r"^@attribute (\S+)", text, re.MULTILINE), re.findall(r"^\{(.*)\}", text, re.MULTILINE)
    matrix = np.zeros((len(rows), len(names)), np.int8)
    for number, row in enumerate(rows):
        matrix[number, [int(column) for column in re.findall(r"(\d+) 1", row)]] = 1
    return names[BLOBS:], matrix[:, :BLOBS].astype(np.float32), matrix[:, BLOBS:]


def bank_scores(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Out of fold for the training images, then those of the test images."""
    bank = ConceptBank(C=[2.0], gamma=[1 / BLOBS]).fit(train, labels)
    sets = bank.detector_sets()
    unseen = DetectorBank.of(sets, labels.shape[1], bank.fusion).fuse(out_of_fold(sets))
    return np.concatenate([unseen, bank.decision_function(test)])


def corel_trials(folder: Path, cache: Path | None) -> Iterator[Trial]:
    words, train, labels = read_corel(folder / "Corel5k-train-sparse.arff")
    _, test, test_labels = read_corel(folder / "Corel5k-test-sparse.arff")
    counts = labels.sum(axis=0)
    by_frequency = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= MIN_POSITIVES)]
    if cache and cache.exists():
        scores = np.load(cache)
    else:
        scores = bank_scores(train, labels[:, by_frequency], test)
        if cache:
            np.save(cache, scores)

    truth = np.concatenate([labels, test_labels]) > 0
    together = labels.T.astype(np.float32) @ labels.astype(np.float32)
    pairs = np.argwhere(np.triu(together >= PAIR_IN_TRAINING, 1))
    queries = {
        "one word": {word: truth[:, column] for column, word in enumerate(words)},
        "two words": {f"{words[a]} and {words[b]}": truth[:, a] & truth[:, b] for a, b in pairs},
    }
    names, splits = np.char.mod("%04d", np.arange(len(truth))), np.repeat(["train", "test"], [len(train), len(test)])
    images = Subshots(names, names, names, splits, names, *np.full((3, len(names)), np.nan))
    for size in (SMALL_LEXICON, len(by_frequency)):
        lexicon = [words[column] for column in by_frequency[:size]]
        index = ConceptIndex.build(images, lexicon, scores[:, :size], dict.fromkeys(names.tolist(), ""))
        yield from (Trial("corel5k", kind, index, relevant) for kind, relevant in queries.items())


def ucf_trial(segments: Path, folder: Path) -> Trial:
    """A shot is relevant if one of its keyframes lies in a segment of the query's classes."""
    index = ConceptIndex.load(folder)
    subshots_per_shot = np.diff(index.first_subshot, append=len(index.subshot_times))
    videos = np.array([video.id for video in index.videos])[np.repeat(index.video, subshots_per_shot)]
    inside = {concept: np.zeros(len(videos), bool) for concept in index.concepts}
    for _, row in read_table(segments, ("video", "label", "start", "end")).rows:
        during = (float(row["start"]) <= index.subshot_times) & (index.subshot_times < float(row["end"]))
        inside[row["label"]] |= during & (videos == row["video"])
    relevant = {
        query: np.logical_or.reduceat(np.any([inside[label] for label in labels], axis=0), index.first_subshot)
        for query, labels in UCF_QUERIES.items()
    }
    return Trial("ucf-events", "sentences", index, relevant)


def choice_rows(trials: Sequence[Trial]) -> Iterator[list]:
    settings = [False, *SETTINGS]
    means = [np.mean(list(t.precisions("train", settings, QUERIES_TO_CHOOSE_ON).values()), axis=0) for t in trials]
    for setting, row in zip(settings, np.transpose(means), strict=True):
        yield [*(astuple(setting) if setting else ("no reranking", "", "")), *row.tolist(), float(row.mean())]


def summary_row(trial: Trial, precisions: Mapping[str, list]) -> list:
    """An unanswered query has an AP of 0. The interval is of the change, from resampling the queries."""
    values = np.array(list(precisions.values()))
    before, after = np.nan_to_num(values).T
    resampled = np.random.default_rng(0).choice(after - before, (2000, len(before))).mean(axis=1)
    counts = len(trial.index.concepts), len(before), int(np.isfinite(values[:, 0]).sum())
    interval = np.quantile(resampled, [0.025, 0.975]).tolist()
    return [trial.data, trial.kind, *counts, float(before.mean()), float(after.mean()), *interval]


def publish(path: Path, header: Sequence[str], rows: Sequence[list]) -> None:
    write_table(path, header, ([round(cell, 4) if isinstance(cell, float) else cell for cell in row] for row in rows))
    print(format_table(header, rows), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search_quality", description=__doc__)
    add, data = parser.add_argument, os.environ.get("VIDENCE_DATA")
    add("--data", type=Path, default=data, required=not data, help="the folder of corel5k/ and ucf-events/")
    add("--ucf-index", type=Path, help="results/<dataset>/concepts/index of ucf-events; without it, Corel5k alone")
    add("--cache", type=Path, metavar="FILE.npy", help="keep the Corel5k bank's scores here")
    add("--only", choices=("train", "test"), help="just compare the settings, or just measure the defaults")
    add("--output", type=Path, default=Path("results/search-quality"), help="the folder for the tables")
    options = parser.parse_args()
    trials = list(corel_trials(options.data / "corel5k", options.cache))
    if options.ucf_index:
        trials.append(ucf_trial(options.data / "ucf-events" / "segments.csv", options.ucf_index))

    if options.only != "test":
        full = [trial for trial in trials if len(trial.index.concepts) != SMALL_LEXICON]
        header = ["top_share", "concepts", "with_matched", *(f"{trial.data} {trial.kind}" for trial in full), "mean"]
        publish(options.output / "training_choices.csv", header, list(choice_rows(full)))
    if options.only != "train":
        measured = [(trial, trial.precisions("test", [False, True])) for trial in trials]
        header = ["data", "kind", "concepts", "queries", "answered", "map", "map_reranked", "change_low", "change_high"]
        publish(options.output / "test.csv", header, [summary_row(*pair) for pair in measured])
        if options.ucf_index:
            rows = [[query, "|".join(UCF_QUERIES[query]), *values] for query, values in measured[-1][1].items()]
            publish(options.output / "ucf_queries.csv", ["query", "relevant", "ap", "ap_reranked"], rows)


if __name__ == "__main__":
    main()
