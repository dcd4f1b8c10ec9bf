"""What the rules that run a pretrained encoder ask of a GPU.

They ask in the rule, since a profile's `set-resources` is dropped whole by any `--set-resources` on the command line.
"""

import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

_SHARED = "encoders_on_gpu"


def gpu_resources(workflow: Any) -> dict[str, Callable[..., int]]:
    """A cluster's job gets a GPU of its own. Local jobs would all load their models onto one, so they take turns."""
    if _SHARED not in workflow.global_resources.keys():  # noqa: SIM118 (it is no dict)
        workflow.register_resource(_SHARED, 1)

    def own(wildcards: Any, rulename: str) -> int:
        return int("gres" not in workflow.get_rule(rulename).resources.keys())  # noqa: SIM118

    def shared(wildcards: Any) -> int:
        return int(workflow.is_main_process and workflow.local_exec and _has_gpu())

    return {"gpu": own, _SHARED: shared}


@cache
def _has_gpu() -> bool:
    if not find_spec("torch"):  # with `--sdm conda` it is in the jobs' environment alone
        return bool(shutil.which("nvidia-smi"))
    import torch

    return bool(torch.cuda.is_available())
