"""Columbia374's model.mat: `C`, `gamma`, `mu`, `sigma`, and `model`, LIBSVM's MATLAB structure.

Its decision value, Σ sv_coef K(SVs, (x - mu) / sigma) - rho, is positive for the class `Label(1)`.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat
from scipy.io.matlab import MatReadError
from scipy.sparse import csc_array, issparse

from vidence.concepts.model import ConceptModel
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings
from vidence.errors import InputError
from vidence.learn.concept.detector_bank import DetectorBank, DetectorSet
from vidence.learn.kernel_scaling import Scaler
from vidence.learn.kernel_scoring import RbfSvm
from vidence.storage import note_file

_C_SVC, _RBF, _DEGREE = 0, 2, 3
_HEADER = b"MATLAB 5.0 MAT-file, written by Vidence".ljust(116)  # in place of one with the date


def write_model(path: Path, detectors: DetectorSet, number: int) -> None:
    svm, scaler = detectors.svms[number], detectors.scaler
    order = np.argsort(svm.coefficients < 0, kind="stable")  # LIBSVM holds the first class's vectors first
    positives = int((svm.coefficients >= 0).sum())
    model = {
        "Parameters": np.array([_C_SVC, _RBF, _DEGREE, svm.gamma, 0]),
        "nr_class": 2.0,
        "totalSV": float(len(order)),
        "rho": -svm.intercept,
        "Label": np.array([1.0, -1.0]),
        "ProbA": np.empty((0, 0)),
        "ProbB": np.empty((0, 0)),
        "nSV": np.array([positives, len(order) - positives], float),
        "sv_coef": svm.coefficients[order].astype(float),
        "SVs": csc_array(detectors.vectors[svm.support[order]].astype(float)),
    }
    sigma = np.where(scaler.deviation > 0, scaler.deviation, np.inf)  # a constant column scales to 0, and not to NaN
    scalars = {"C": detectors.C[number], "gamma": svm.gamma}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        savemat(file, {"model": model, **scalars, "mu": scaler.mean[None], "sigma": sigma[None]}, oned_as="column")
        file.seek(0)
        file.write(_HEADER)
    note_file(path)


def read_model(path: str, feature: str) -> DetectorSet:
    """The one detector of a file, with a score that is positive for the concept."""
    try:
        stored = loadmat(path)
        model = stored["model"][0, 0]
        parameters, labels, coefficients, rho = (
            model[name].astype(float).ravel() for name in ("Parameters", "Label", "sv_coef", "rho")
        )
        mean, sigma, C = (stored[name].astype(float).ravel() for name in ("mu", "sigma", "C"))
        support = model["SVs"].toarray() if issparse(model["SVs"]) else model["SVs"]
        size = DIMENSIONS[feature]
        if parameters[1] != _RBF or len(labels) != 2:
            raise ValueError("it is not a two-class model with an RBF kernel")
        if len(mean) != size or len(sigma) != size or support.shape[1] > size or len(support) != len(coefficients):
            raise ValueError(f"its sizes do not fit the {size} dimensions of {feature}")
        if not all(np.isfinite(values).all() for values in (mean, support, coefficients, rho, parameters)):
            raise ValueError("it holds NaN or infinity")
        sign = 1.0 if labels[0] > labels[1] else -1.0
        svm = RbfSvm(float(parameters[3]), np.arange(len(support)), sign * coefficients, -sign * float(rho[0]))
        vectors = np.pad(support, ((0, 0), (0, size - support.shape[1]))).astype(np.float32)
        return DetectorSet(feature, Scaler(mean, np.where(np.isfinite(sigma), sigma, 0)), vectors, [0], [svm], [C[0]])
    except (MatReadError, OSError, LookupError, TypeError, ValueError, NotImplementedError, zlib.error) as error:
        raise InputError(f"{path}: not a Columbia374 model ({error})") from error


@dataclass
class _Pool:
    """The detectors that have one scaler."""

    scaler: Scaler
    rows: dict[bytes, int] = field(default_factory=dict)
    members: list[tuple[int, RbfSvm, float]] = field(default_factory=list)

    def add(self, column: int, one: DetectorSet) -> None:
        support = np.array([self.rows.setdefault(vector.tobytes(), len(self.rows)) for vector in one.vectors], int)
        self.members.append((column, replace(one.svms[0], support=support), one.C[0]))

    def detectors(self, feature: str) -> DetectorSet:
        vectors = np.frombuffer(b"".join(self.rows), np.float32).reshape(-1, DIMENSIONS[feature])
        columns, svms, costs = zip(*self.members, strict=True)
        return DetectorSet(feature, self.scaler, vectors, columns, svms, costs)


def read_models(files: Mapping[str, Mapping[str, str]]) -> ConceptModel:
    """From the path of each concept's model for each feature."""
    pools: dict[tuple[str, bytes, bytes], _Pool] = {}
    findings = Findings()
    for column, paths in enumerate(files.values()):
        for feature, path in paths.items():
            with findings.gathering():
                one = read_model(path, feature)
                key = feature, one.scaler.mean.tobytes(), one.scaler.deviation.tobytes()
                pools.setdefault(key, _Pool(one.scaler)).add(column, one)
    findings.raise_problems()
    sets = [pool.detectors(feature) for (feature, _, _), pool in pools.items()]
    bank = DetectorBank(list(DIMENSIONS), sets, "paper", np.zeros((2, len(DIMENSIONS), len(files))))
    return ConceptModel(list(files), bank, None)
