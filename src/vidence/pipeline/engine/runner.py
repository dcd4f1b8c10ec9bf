"""Carry out an order, by calling the `run` of its module.

Each parameter of `run` is one of these, by its name:

- An input of the rule, read as its annotation says: `X` or `X | None` for one file, `list[X]` for several,
  `Iterator[X]` to read one at a time, and `Path` for a file that the job reads itself.
- A setting from the plan, converted to its annotation.
- `output`: the rule's outputs by name.

What `run` returns is saved as the rule's first output.
"""

import importlib
from collections.abc import Iterator
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from vidence.errors import DamagedWorkError, VidenceError
from vidence.pipeline.engine import current_job
from vidence.pipeline.engine.orders import read_order
from vidence.pipeline.engine.outputs import converted, read_output, write_output
from vidence.pipeline.engine.receipts import distrust, write_receipt
from vidence.pipeline.engine.remarks import keeping_remarks
from vidence.pipeline.engine.result_lists import list_results
from vidence.storage import noting_files


def carry_out(path: Path, threads: int) -> None:
    order, order_digest, current_job.not_before = read_order(path)
    current_job.threads = threads
    run = importlib.import_module(order.module).run
    kinds = get_type_hints(run)
    try:
        arguments = {name: _read(paths, kinds[name]) for name, paths in order.input.items() if name in kinds}
        arguments |= {name: converted(value, kinds[name]) for name, value in order.settings.items()}
        if "output" in kinds:
            arguments["output"] = {name: Path(file) for name, file in order.output.items()}
        with keeping_remarks(path), noting_files() as noted:
            result = run(**arguments)
    except DamagedWorkError:
        distrust(file for files in order.input.values() for file in files)
        raise
    if read_order(path)[1] != order_digest:
        raise VidenceError("this job outlived its run, and a later run has planned it otherwise")
    files = {file for file in noted if not file.is_absolute() and file.exists()}  # not compiled code
    listing = list_results(order.dataset, order.module.rpartition(".")[2], order_digest, files)
    undeclared = files - set(map(Path, order.output.values()))  # Snakemake sets the others' dates once the job ends
    write_receipt(path, [*undeclared, *listing])
    if result is not None:
        write_output(next(iter(order.output.values())), result)


def _read(paths: list[str], kind: Any) -> Any:
    if kind is Path:
        (path,) = paths
        return Path(path)
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (list, Iterator):
        results = (read_output(path, inner[0]) for path in paths)
        return list(results) if origin is list else results
    if origin is UnionType:
        return _read(paths, inner[0]) if paths else None
    (path,) = paths
    return read_output(path, kind)
