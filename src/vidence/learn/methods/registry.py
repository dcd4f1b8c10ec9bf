"""The names of the event methods. Each is that of its module in this folder.

This file is in no cache key, so a new method retrains no other. A key takes `method_code` instead.
"""

import importlib

from vidence.fingerprint import code_digest
from vidence.learn.methods import Method

METHODS = (
    "video_bow",
    "mi_svm_instance",
    "mi_svm_bag",
    "psvm",
    "multi_psvm",
)


def method_named(name: str) -> Method:
    method: Method = importlib.import_module(f"{__package__}.{name}").METHOD
    return method


def method_code(name: str) -> str:
    return code_digest(f"{__package__}.{name}")
