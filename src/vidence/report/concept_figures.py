"""The figures of a concept bank: AP by concept, which stays legible for hundreds, and the mean of each run."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vidence.report.drawing import COLOURS, new_figure, shorten
from vidence.report.tables import wide_table

Aps = Mapping[str, Mapping[str, float]]
"""By run and concept."""
_ROWS_PER_PANEL, _MAX_PANELS = 40, 5
_MARKERS = (("o", COLOURS[3]), ("s", COLOURS[5]), ("^", COLOURS[6]), ("D", COLOURS[8]), ("v", COLOURS[4]))


def concept_bars(title: str, measure: str, aps: Aps) -> Figure:
    """A bar per concept for the first run, best first, and a marker on it for each other run."""
    main, *others = aps
    means = wide_table("", aps).iloc[-1]
    concepts = sorted((c for c, ap in aps[main].items() if not math.isnan(ap)), key=lambda c: (-aps[main][c], c))
    panels = min(max(-(-len(concepts) // _ROWS_PER_PANEL), 1), _MAX_PANELS)
    rows = max(-(-len(concepts) // panels), 1)
    figure = new_figure(max(7.0, 3.9 * panels), 1.5 + rows * (0.24 if panels == 1 else 0.16))
    for panel, axes in enumerate(figure.subplots(1, panels, squeeze=False)[0]):
        shown = concepts[panel * rows : (panel + 1) * rows]
        places = np.arange(len(shown))
        handles = [axes.barh(places, [aps[main][c] for c in shown], 0.72, color=COLOURS[1])]
        for run, (marker, colour) in zip(others, _MARKERS, strict=False):
            handles += axes.plot([aps[run][c] for c in shown], places, marker, color=colour, ms=4, clip_on=False)
        axes.axvline(means[main], color="0.35", linewidth=0.8, linestyle="--")
        axes.set_yticks(places, list(map(shorten, shown)), fontsize=9 if panels == 1 else 7.5)
        axes.tick_params(axis="y", length=0)
        axes.set(xlabel=measure, xlim=(0, 1), ylim=(rows - 0.4, -0.6))
        axes.grid(axis="x", color="0.9")
    labels = [f"{run} (mean {means[run]:.3f})" for run in aps]
    figure.legend(handles, labels[: len(handles)], loc="outside lower center", ncols=len(handles), columnspacing=1.2)
    figure.suptitle(title)
    return figure


def run_bars(title: str, measure: str, aps: Aps, baseline: str, built_on_it: Collection[str] = ()) -> Figure:
    """Columbia374's Figure 4: a bar per run, best first, with the baseline set apart."""
    means = zip(aps, wide_table("", aps).iloc[-1, 1:], strict=True)
    ranked = dict(sorted(((run, mean) for run, mean in means if not math.isnan(mean)), key=lambda pair: -pair[1]))
    figure = new_figure(max(7.0, 1 + 0.8 * len(ranked)), 3.8)
    axes = figure.subplots()
    kinds = {"baseline": COLOURS[5], "runs built on it": COLOURS[4], "single ingredients": COLOURS[1]}
    base, built, single = kinds.values()
    colours = [base if run == baseline else built if run in built_on_it else single for run in ranked]
    if baseline in ranked:
        axes.axhline(ranked[baseline], color=base, linewidth=0.8, linestyle="--", zorder=0.8)
    handles = [Patch(color=colour, label=kind) for kind, colour in kinds.items() if colour in colours]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(kinds))
    axes.bar_label(axes.bar(list(ranked), list(ranked.values()), 0.6, color=colours), fmt="%.3f", padding=2)
    axes.set(ylabel=f"mean {measure}", ymargin=0.12)
    axes.grid(axis="y", color="0.9")
    figure.suptitle(title)
    return figure
