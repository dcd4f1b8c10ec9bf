"""Save a job's figures."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from vidence.pipeline.facts import Drawing
from vidence.report.drawing import save_figure


def save_figures(
    figures: Iterable[tuple[str, Figure]], folder: Path, drawing: Drawing, copies: Path | None = None
) -> None:
    """Snakemake's own report takes pictures from a declared folder, which it empties. So it is given `copies`."""
    for made in filter(None, (folder, copies)):
        made.mkdir(parents=True, exist_ok=True)
    for name, figure in figures:
        save_figure(figure, folder / name, drawing.formats, drawing.dpi)
        if copies and "png" in drawing.formats:
            shutil.copy(folder / f"{name}.png", copies)
