"""Columbia374's model.mat: `C`, `gamma`, `mu`, `sigma`, and `model`, LIBSVM's MATLAB structure.

Its decision value, Σ sv_coef K(SVs, (x - mu) / sigma) - rho, is positive for the class `Label(1)`.
"""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat
from scipy.io.matlab import MatReadError
from scipy.sparse import csc_array, issparse

from vidence.concepts.model import ConceptModel
from vidence.datasets.concept_data import DIMENSIONS
from vidence.datasets.reading import Findings
from vidence.errors import InputError
from vidence.learn.bank_detector import TunedSvm
from vidence.learn.concept.detector_bank import DetectorBank, DetectorSet
from vidence.learn.kernel_scaling import Scaler
from vidence.storage import note_file

_C_SVC, _RBF, _DEGREE = 0, 2, 3
_HEADER = b"MATLAB 5.0 MAT-file, written by Vidence".ljust(116)  # in place of one with the date


def write_model(path: Path, svm: TunedSvm, scaler: Scaler, vectors: np.ndarray) -> None:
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
        "SVs": csc_array(vectors[svm.support[order]].astype(float)),
    }
    sigma = np.where(scaler.deviation > 0, scaler.deviation, np.inf)  # a constant column scales to 0, and not to NaN
    scalars = {"C": svm.C, "gamma": svm.gamma}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        savemat(file, {"model": model, **scalars, "mu": scaler.mean[None], "sigma": sigma[None]}, oned_as="column")
        file.seek(0)
        file.write(_HEADER)
    note_file(path)


def read_model(path: str, feature: str) -> tuple[TunedSvm, Scaler, np.ndarray]:
    """What `write_model` takes. The detector's score is positive for the concept."""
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
        gamma, intercept = float(parameters[3]), -sign * float(rho[0])
        svm = TunedSvm(gamma, np.arange(len(support)), sign * coefficients, intercept, float(C[0]))
        vectors = np.pad(support, ((0, 0), (0, size - support.shape[1]))).astype(np.float32)
        return svm, Scaler(mean, np.where(np.isfinite(sigma), sigma, 0)), vectors
    except (MatReadError, OSError, LookupError, TypeError, ValueError, NotImplementedError, zlib.error) as error:
        raise InputError(f"{path}: not a Columbia374 model ({error})") from error


def read_models(files: Mapping[str, Mapping[str, str]]) -> ConceptModel:
    """From the path of each concept's model for each feature. Those with equal scalers share their support vectors."""
    pools: dict[tuple[str, bytes, bytes], tuple[Scaler, dict[bytes, int], dict[int, TunedSvm]]] = {}
    findings = Findings()
    for column, paths in enumerate(files.values()):
        for feature, path in paths.items():
            with findings.gathering():
                svm, scaler, vectors = read_model(path, feature)
                key = feature, scaler.mean.tobytes(), scaler.deviation.tobytes()
                _, rows, detectors = pools.setdefault(key, (scaler, {}, {}))
                support = np.array([rows.setdefault(vector.tobytes(), len(rows)) for vector in vectors], int)
                detectors[column] = replace(svm, support=support)
    findings.raise_problems()
    sets = [
        DetectorSet(feature, scaler, np.frombuffer(b"".join(rows), np.float32).reshape(-1, len(scaler.mean)), detectors)
        for (feature, _, _), (scaler, rows, detectors) in pools.items()
    ]
    bank = DetectorBank(list(DIMENSIONS), sets, "paper", np.zeros((2, len(DIMENSIONS), len(files))))
    return ConceptModel(list(files), bank, None)
