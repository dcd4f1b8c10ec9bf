"""Measured against published accuracy."""

import pandas as pd
from matplotlib.figure import Figure

from vidence.report.drawing import COLOURS, new_figure


def differences_figure(table: pd.DataFrame) -> Figure:
    rows = table.to_dict("records")
    figure = new_figure(7.5, 1.2 + 0.19 * len(rows))
    axes, labels = figure.subplots(), []
    for place, row in enumerate(rows):
        axes.barh(place, 2 * row["allowed"], 1, -row["allowed"], color="0.9")
        colour = COLOURS[2] if row["reproduced"] == "yes" else COLOURS[4]
        axes.errorbar(row["difference"], place, xerr=row["standard_error"], fmt="o", color=colour, markersize=4)
        size = f", bags of {row['bag_size']}" if row["bag_size"] else ""
        labels.append(f"{row['data']}, {row['method']}, {row['kernel']}{size}")
    axes.axvline(0, color="0.5", linewidth=0.8)
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="points, with the standard error over folds; grey is the allowance")
    figure.suptitle("Measured less published accuracy")
    return figure
