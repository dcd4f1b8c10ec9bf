import numpy as np
import pytest

from vidence.pipeline.reproduce import published_row
from vidence.reproduce.published import ROWS


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [("toy", "psvm", "linear"), ("musk1", "mi_svm_instance", "rbf"), ("breast-cancer", "psvm", "linear")],
    ids=" ".join,
)
def test_published_accuracies_are_reached(data, names):
    (number,) = (n for n, row in enumerate(ROWS) if row[:3] == names)
    folds = [fold for *_, fold in published_row.run(number, data, repeats=1 if "psvm" in names else 5).folds]
    measured = 100 * sum(fold.correct for fold in folds) / sum(fold.tested for fold in folds)
    assert measured >= np.mean(list(ROWS[number].published.values())) - ROWS[number].allowed
