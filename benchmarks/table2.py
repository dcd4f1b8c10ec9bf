"""Measure the runs of Columbia374's Table 2 on MediaMill, Corel5k and a finished concept run of ucf-events.

MediaMill and Corel5k have one feature and no pictures, so only A_CL6_6 and A_CL5_5 apply, and A_CL6_6 joins two SVMs
on that feature, with 40 % and with 20 % of the negatives. All settings are the defaults.
"""

import argparse
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.search_quality import read_corel
from vidence.concepts.runs import FUSION, Runs
from vidence.concepts.subshots import Subshots
from vidence.concepts.table2.chain import chain_runs
from vidence.concepts.table2.ingredients import CONCATENATED, MADE_OF, with_ingredients
from vidence.console.text import format_table
from vidence.learn.bank import ConceptBank
from vidence.learn.bank_detector import MIN_POSITIVES, BankSettings
from vidence.learn.concept.detector_bank import DetectorBank, out_of_fold
from vidence.metrics.ranking import average_precision
from vidence.report.concept_figures import run_bars
from vidence.report.drawing import save_figure
from vidence.tables.sheets import read_table, write_table

MEDIAMILL_FEATURES, RESAMPLES = 120, 10_000
Aps = dict[str, dict[str, float]]
Split = tuple[list[str], np.ndarray, np.ndarray]


def read_mediamill(path: Path) -> Split:
    features, labels = np.hsplit(np.loadtxt(path, delimiter=",", comments=["@", "%"]), [MEDIAMILL_FEATURES])
    return [f"Class{n + 1}" for n in range(labels.shape[1])], features, labels


def measure(train: Split, test: Split) -> Aps:
    kept = np.flatnonzero(train[2].sum(axis=0) >= MIN_POSITIVES)
    concepts, labels = [train[0][n] for n in kept], np.where(np.vstack([train[2], test[2]])[:, kept], 1, -1)
    size, names = len(train[1]), np.arange(len(labels)).astype(str)

    def bank_scores(negatives: float) -> np.ndarray:
        bank = ConceptBank(negatives=negatives).fit(train[1], labels[:size])
        sets = bank.detector_sets()
        unseen = DetectorBank.of(sets, len(kept), bank.fusion).fuse(out_of_fold(sets))
        return np.vstack([unseen, bank.decision_function(test[1])])

    splits = np.where(np.arange(len(labels)) < size, "train", "test")
    shots = Subshots(names, names, names, splits, names, *np.full((3, len(names)), np.nan))
    base, settings = Runs(shots, concepts, labels.astype(np.int8), {}), BankSettings()
    baseline, wider = bank_scores(settings.negatives), bank_scores(2 * settings.negatives)
    chain = chain_runs(base, with_ingredients(["A_CL5_5"]), wider, {CONCATENATED: baseline}, settings.folds)
    runs = {FUSION: baseline} | {name: scores for name, scores in chain.scores.items() if name != CONCATENATED}
    return {
        name: {c: average_precision(labels[size:, n], scores[size:, n]) for n, c in enumerate(concepts)}
        for name, scores in runs.items()
    }


def read_aps(path: Path) -> Aps:
    aps: Aps = {}
    for run, concept, ap in zip(*read_table(path, ("run", "concept", "ap")).columns.values(), strict=True):
        aps.setdefault(run, {})[concept] = float(ap or "nan")
    return aps


def summary(name: str, aps: Aps) -> Iterator[tuple]:
    """Each run against the one that it is built on. The interval resamples the concepts, not the test shots."""
    judged = [concept for concept, ap in aps[FUSION].items() if not np.isnan(ap)]
    draws = np.random.default_rng(0).integers(len(judged), size=(RESAMPLES, len(judged)))
    before = dict(zip(MADE_OF, (FUSION, "A_CL6_6", "A_CL5_5", "A_CL4_4", "A_CL4_4", "A_CL2_2"), strict=True))
    for run in aps:
        other = before.get(run, FUSION)
        ours, theirs = (np.array([aps[key][concept] for concept in judged]) for key in (run, other))
        low, high = np.percentile(ours[draws].mean(axis=1) / theirs[draws].mean(axis=1), [2.5, 97.5])
        gains = (round(100 * float(ratio - 1), 1) for ratio in (ours.mean() / theirs.mean(), low, high))
        yield name, run, len(judged), round(float(ours.mean()), 4), other, *gains


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table2", description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("VIDENCE_DATA", "data"))
    parser.add_argument("--ucf", type=Path, help="results/ucf/concepts of a run with `concepts.runs: A_CL1_1`")
    parser.add_argument("--output", type=Path, default=Path("results/published/table2"))
    options = parser.parse_args()
    files = {
        "mediamill": (read_mediamill, "mediamill-train.arff", "mediamill-test.arff"),
        "corel5k": (read_corel, "Corel5k-train-sparse.arff", "Corel5k-test-sparse.arff"),
    }
    results = {name: measure(*(read(options.data / name / f) for f in two)) for name, (read, *two) in files.items()}
    for name, aps in results.items():
        rows = ((run, *entry) for run in aps for entry in aps[run].items())
        write_table(options.output / name / "ap.csv", ("run", "concept", "ap"), rows)
        figure = run_bars(f"{name}: test set, mean over concepts", "AP", aps, FUSION, MADE_OF)
        save_figure(figure, options.output / name / "runs", ["png"], 150)
    if options.ucf:
        (folder := options.output / "ucf-events").mkdir(exist_ok=True)
        for file in ("ap.csv", "ap_table.csv", "choices.csv", "figures/runs.png"):
            shutil.copyfile(options.ucf / file, folder / Path(file).name)
        results["ucf-events"] = read_aps(folder / "ap.csv")
    header = ("data", "run", "concepts", "mean_ap", "against", "gain_percent", "low_95", "high_95")
    table = [row for name, aps in results.items() for row in summary(name, aps)]
    write_table(options.output / "summary.csv", header, table)
    print(format_table(header, [list(map(str, row)) for row in table]))


if __name__ == "__main__":
    main()
