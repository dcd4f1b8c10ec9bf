"""From cached rows to the vectors that learners see.

sqrt         x_j = sqrt(c_j / Σ c)
l1, l2       x = c / ‖c‖
standardise  x_j = (c_j − μ_j) / (σ_j √d), with μ and σ from training frames; √d keeps ‖x‖ near 1, as for the others
"""

from collections.abc import Mapping

import numpy as np

from vidence.learn.kernel_scaling import Scaler, standardise


def frame_vectors(rows: Mapping[str, np.ndarray], normalise: str, scaler: Mapping[str, np.ndarray]) -> np.ndarray:
    """The float32 counterpart of `rows["values"]`. An empty or all-zero row stays so."""
    values, lengths = rows["values"].astype(np.float64), rows["lengths"]
    if normalise == "standardise":
        values = standardise(values.reshape(len(lengths), -1), scaler["mean"], scaler["scale"]).ravel()
    elif normalise != "none":
        frame = np.repeat(np.arange(len(lengths)), lengths)
        norms = np.sqrt(np.bincount(frame, values**2)) if normalise == "l2" else np.bincount(frame, np.abs(values))
        values /= np.where(norms > 0, norms, 1)[frame]
        if normalise == "sqrt":
            values = np.sqrt(values)
    return values.astype(np.float32)


def stored_scaler(scaler: Scaler) -> dict[str, np.ndarray]:
    """The `mean` and `scale` that a feature carries. A constant column is only centred."""
    scale = np.where(scaler.deviation > 0, scaler.deviation, 1) * np.sqrt(len(scaler.mean))
    return {"mean": scaler.mean, "scale": scale}
