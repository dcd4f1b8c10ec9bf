"""What all figures share: the look, and files that are the same on every run."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from vidence.report.tables import wide_table
from vidence.storage import atomic_path

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#999999", "#56B4E9", "#0072B2", "#E69F00", "#D55E00", "#009E73", "#CC79A7", "#F0E442", "#000000")
_HATCHES = ("", "///", "...", "xxx")
_NO_DATES = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_BARS_PER_ROW = 130
MAX_LABEL = 32

mpl.rcParams.update(
    {
        "text.parse_math": False,  # a label with dollar signs is text
        "svg.hashsalt": "vidence",
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "legend.frameon": False,
    }
)


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, stem: Path, formats: Iterable[str], dpi: int) -> None:
    for kind in formats:
        with atomic_path(stem.with_name(f"{stem.name}.{kind}")) as path, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(path, dpi=dpi, metadata=_NO_DATES.get(kind))


def shorten(label: str) -> str:
    return label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 9]}…{label[-8:]}"


def grouped_bars(
    title: str, measure: str, runs: Mapping[str, Mapping[str, float]], published: Mapping[str, float] | None = None
) -> Figure:
    """A group of bars per event or concept, a bar per run, and groups for the means. Long lists wrap."""
    table, summaries = wide_table("", runs, published).to_numpy().tolist(), 2 if published else 1
    means = table[-summaries][1:]
    rows = -(-len(table) * max(len(runs), 2) // _BARS_PER_ROW)
    per_row, width = -(-len(table) // rows), 0.82 / max(len(runs), 1)
    figure = new_figure(max(7.0, 1.5 + per_row * (0.12 + 0.085 * len(runs))), 1.0 + 3.0 * rows + 0.06 * len(runs))
    for row, axes in enumerate(figure.subplots(rows, 1, squeeze=False)[:, 0]):
        groups = table[row * per_row : (row + 1) * per_row]
        places = np.arange(len(groups), dtype=float)
        if row == rows - 1:
            places[-summaries:] += 0.4
            axes.axvline(places[-summaries:][0] - 0.7, color="0.7", linewidth=0.8)
        for n, run in enumerate(runs):
            axes.bar(
                places + (n - (len(runs) - 1) / 2) * width,
                [group[n + 1] for group in groups],
                width,
                color=COLOURS[n % len(COLOURS)] if len(runs) > 1 else COLOURS[2],
                hatch=_HATCHES[n // len(COLOURS) % len(_HATCHES)],
                edgecolor="white",
                linewidth=0.3,
                label=None if row else run if np.isnan(means[n]) else f"{run} ({means[n]:.3f})",
            )
        axes.set_xticks(places, [shorten(g[0]) for g in groups], rotation=35, ha="right", rotation_mode="anchor")
        axes.set(ylabel=measure, ylim=(0, 1), xlim=(-0.7, per_row + 0.1))
        axes.grid(axis="y", color="0.9")
    figure.suptitle(title)
    if runs:
        figure.legend(loc="outside lower center", ncols=min(len(runs), 3))
    return figure
