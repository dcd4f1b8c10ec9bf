"""Carry out one order: `python -m vidence.pipeline ORDER THREADS`."""

import os
import sys
from pathlib import Path

from vidence.errors import VidenceError


def main(order: str, threads: str) -> None:
    # The libraries read these when they load. BLAS stays on one thread, since its sums vary with the thread count.
    os.environ["NUMBA_NUM_THREADS"] = threads
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = "1"
    from vidence.pipeline.engine.runner import carry_out

    carry_out(Path(order), int(threads))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (VidenceError, OSError) as error:
        sys.exit(f"Error: {error}")
