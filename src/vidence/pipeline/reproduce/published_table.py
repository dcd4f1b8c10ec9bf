"""Set the measured accuracies beside the published ones."""

from pathlib import Path

import numpy as np
import pandas as pd

from vidence.console import say_result
from vidence.pipeline.reproduce.published_row import MeasuredRow
from vidence.report.drawing import save_figure
from vidence.report.published_figure import differences_figure
from vidence.report.tables import write_frame
from vidence.reproduce.protocols import FoldResult
from vidence.reproduce.published import ROWS

_NAMES = ["data", "method", "kernel", "bag_size"]
_FIGURES = ["published", "measured", "standard_error", "difference", "allowed", "reproduced"]


def run(rows: list[MeasuredRow], output: dict[str, Path]) -> None:
    lines, details = [], []
    for result in rows:
        row = ROWS[result.row]
        details += [(*row[:3], size or "", repeat, number, *fold) for size, repeat, number, fold in result.folds]
        for size, published in row.published.items():
            correct, tested = np.array([(fold.correct, fold.tested) for own, *_, fold in result.folds if own == size]).T
            measured = round(float(100 * correct.sum() / tested.sum()), 2)
            error = round(float(np.std(100 * correct / tested) / max(len(tested) - 1, 1) ** 0.5), 2)
            difference = round(measured - published, 2)
            verdict = "yes" if abs(difference) <= row.allowed else "no"
            lines.append((*row[:3], size or "", published, measured, error, difference, row.allowed, verdict))
    table = pd.DataFrame(lines, columns=_NAMES + _FIGURES)
    write_frame(output["accuracy"], table)
    write_frame(output["folds"], pd.DataFrame(details, columns=[*_NAMES, "repeat", "fold", *FoldResult._fields]))
    save_figure(differences_figure(table), output["figure"].with_suffix(""), ["png"], 130)
    say_result(f"Accuracy in % ({output['accuracy']})", table)
