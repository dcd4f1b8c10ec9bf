"""The figures particular to event detection: cross-validation heat maps and sheets of evidence frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vidence.report.drawing import COLOURS, new_figure, shorten


class Evidence(NamedTuple):
    image: np.ndarray
    video: str
    time: float
    correct: bool
    """Whether its video has the event's label."""


def validation_map(title: str, candidates: pd.DataFrame) -> Figure:
    """A panel per method: cross-validated AP by C and Cp, with each event's best pooling, averaged over events.

    A method without a Cp has 0 there.
    """
    cell = ["method", "C", "Cp"]
    collapsed = set(candidates.loc[candidates.collapsed, cell].itertuples(index=False, name=None))
    best = candidates.groupby([*cell, "event"]).cv_ap.max().groupby(cell).mean()
    means = {method: best[method].to_dict() for method in candidates.method.unique()}
    axis = {m: [sorted({cell[n] for cell in cells}) for n in (0, 1)] for m, cells in means.items()}
    widths = [len(columns) + 0.6 for _, columns in axis.values()] or [1]
    height = max((len(rows) for rows, _ in axis.values()), default=1)
    figure = new_figure(max(6.0, 0.5 * sum(widths) + 0.55 * len(widths) + 0.6), 1.6 + 0.4 * height)
    values = [value for cells in means.values() for value in cells.values()]
    low, high = min(values, default=0), max(values, default=1)
    panels = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    for axes, (method, (costs, proportion_costs)) in zip(panels, axis.items(), strict=False):
        grid = np.array([[means[method][C, Cp] for Cp in proportion_costs] for C in costs])
        axes.imshow(grid, cmap="viridis", vmin=low, vmax=high + 1e-9, origin="lower", aspect="auto")
        for (y, x), value in np.ndenumerate(grid):
            mark = "*" if (method, costs[y], proportion_costs[x]) in collapsed else ""
            colour = "black" if value > (low + high) / 2 else "white"
            axes.text(x, y, f"{value:.2f}{mark}", ha="center", va="center", color=colour, fontsize=8)
        axes.set_yticks(range(len(costs)), [f"{C:g}" for C in costs])
        with_cp = proportion_costs != [0]
        axes.set_xticks(range(len(proportion_costs) * with_cp), [f"{Cp:g}" for Cp in proportion_costs if with_cp])
        axes.set_xlabel("Cp" if with_cp else "")
        axes.set_title(method, fontsize=9)
    panels[0].set_ylabel("C")
    figure.suptitle(title)
    if collapsed:
        figure.supxlabel("* collapsed for at least one event, for which it is never chosen", fontsize=8)
    return figure


def evidence_sheet(title: str, frames: Sequence[Evidence]) -> Figure:
    columns = max(4, int(np.ceil(np.sqrt(len(frames)))))
    rows = -(-len(frames) // columns)
    figure = Figure(figsize=(2.0 * columns, 1.72 * rows + 0.7))
    margins = {"left": 0.01, "right": 0.99, "bottom": 0.25 / figure.get_figheight(), "wspace": 0.05, "hspace": 0.2}
    grid = figure.add_gridspec(rows, columns, top=1 - 0.55 / figure.get_figheight(), **margins)
    for rank, frame in enumerate(frames):
        axes = figure.add_subplot(grid[divmod(rank, columns)], xticks=[], yticks=[])
        axes.imshow(frame.image)
        axes.spines[:].set(visible=True, linewidth=2.5, color=COLOURS[5] if frame.correct else COLOURS[4])
        caption = f"{shorten(frame.video)} at {frame.time:.1f} s" + ("" if frame.correct else " (false alarm)")
        axes.set_xlabel(caption, fontsize=7, labelpad=3)
    figure.suptitle(title, y=1 - 0.08 / figure.get_figheight(), va="top")
    return figure
