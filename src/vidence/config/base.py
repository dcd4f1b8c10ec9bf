"""What every section of the config has in common."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class Section(BaseModel):
    """A mistyped key is an error, and the string under a field is its entry in the config reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True)


def beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    # Path.expanduser raises for a name such as ~notes, which is no user's home.
    return (folder / os.path.expanduser(str(path).replace("\\", "/"))).resolve()  # noqa: PTH111


ConfigPath = Annotated[Path, AfterValidator(beside_config)]
"""A path that is relative to the config which holds it."""
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
"""One value stands for a list of one."""
