"""Carry out one order: `python -m vidence.pipeline ORDER THREADS [PICTURES]`."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path

from vidence.errors import VidenceError


def main(order: str, threads: str, pictures: str = "") -> None:
    """The folder `pictures` gets a copy of the job's pictures, for Snakemake's own report."""
    # The libraries read these when they load. BLAS stays on one thread, since its sums vary with the thread count.
    os.environ["VIDENCE_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = threads
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = "1"
    files = carry_out(Path(order))
    if pictures:
        Path(pictures).mkdir(exist_ok=True)
        for file in (file for file in files if file.suffix == ".png"):
            shutil.copy(file, pictures)


def carry_out(order: Path) -> set[Path]:
    """Gives the files that the job leaves beside its output."""
    from vidence.fingerprint import digest
    from vidence.pipeline.output import write_output
    from vidence.pipeline.receipts import write_receipt
    from vidence.pipeline.result_lists import list_results
    from vidence.storage import noting_files

    text, dataset, rule = order.read_text(encoding="utf-8"), order.parent.parent.name, order.parent.name
    with noting_files() as noted:
        result = importlib.import_module(f"vidence.pipeline.jobs.{rule}").run(**json.loads(text)["arguments"])
    if order.read_text(encoding="utf-8") != text:
        raise VidenceError("this job outlived its run, and a later run has planned it otherwise")
    files = {file for file in noted if not file.is_absolute() and file.exists()}  # not compiled code
    write_receipt(order, [*files, *list_results(dataset, rule, digest(text), files)])
    write_output(order.with_suffix(".npz"), result)
    return files


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (VidenceError, OSError) as error:
        sys.exit(f"Error: {error}")
