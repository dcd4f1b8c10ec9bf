"""The accuracies, in %, that the learners' authors published."""

from typing import NamedTuple


class PublishedRow(NamedTuple):
    data: str
    method: str
    kernel: str
    published: dict[int | None, float]
    """By bag size, or under None where the set has bags of its own."""
    allowed: float
    """The points by which a measurement may differ and still count as a reproduction."""


def _by_size(*accuracies: float) -> dict[int | None, float]:
    return dict(zip((2, 4, 8, 16, 32, 64), accuracies, strict=True))


ROWS = (
    # Andrews et al. 2002, as quoted by Gehler and Chapelle 2007
    PublishedRow("musk1", "mi_svm_instance", "rbf", {None: 87.4}, 4),
    PublishedRow("musk1", "mi_svm_bag", "rbf", {None: 77.9}, 4),
    PublishedRow("elephant", "mi_svm_instance", "linear", {None: 82.2}, 4),
    PublishedRow("elephant", "mi_svm_bag", "linear", {None: 81.4}, 4),
    PublishedRow("fox", "mi_svm_instance", "linear", {None: 58.2}, 4),
    PublishedRow("fox", "mi_svm_bag", "linear", {None: 57.8}, 4),
    # Yu et al. 2013, alter-∝SVM
    PublishedRow("toy", "psvm", "linear", {None: 100.0}, 0),
    PublishedRow("heart", "psvm", "linear", _by_size(83.41, 81.80, 79.91, 79.69, 77.80, 76.58), 3),
    PublishedRow("heart", "psvm", "rbf", _by_size(83.15, 82.89, 81.51, 80.07, 79.10, 78.63), 3),
    PublishedRow("breast-cancer", "psvm", "linear", _by_size(96.90, 96.87, 96.81, 96.76, 96.82, 96.84), 3),
    PublishedRow("dna-1", "psvm", "linear", _by_size(94.93, 94.31, 92.86, 90.72, 90.84, 89.41), 3),
    PublishedRow("dna-1", "psvm", "rbf", _by_size(95.67, 94.65, 93.71, 92.52, 91.85, 90.64), 3),
)
