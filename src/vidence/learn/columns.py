"""A data frame's columns are known by their names, not by their positions."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from vidence.errors import InputError

Columns = tuple[Hashable, ...] | None
_NAMES_SHOWN = 5


def columns_of(table: Any) -> Columns:
    """None for an array."""
    return tuple(table.columns) if hasattr(table, "columns") else None


def in_order(table: Any, wanted: Columns, what: str) -> Any:
    """`table` with the `wanted` columns. Arrays, and tables that are only numbered otherwise, go by position."""
    found = columns_of(table)
    if found is None or wanted is None or found == wanted:
        return table
    places = {name: place for place, name in enumerate(found)}
    if places.keys() == set(wanted):
        if not len(places) == len(found) == len(wanted):
            raise InputError(f"{what}: its columns are in another order, and some share a name")
        return np.asarray(table)[:, [places[name] for name in wanted]]
    if _numbered(found) or _numbered(wanted):
        return table
    missing, unknown = [name for name in wanted if name not in places], sorted(places.keys() - set(wanted), key=str)
    raise InputError(
        f"{what}: {fault} {', '.join(map(repr, names[:_NAMES_SHOWN]))}" + " and more" * (len(names) > _NAMES_SHOWN)
        for fault, names in (("lacks the columns", missing), ("has the unexpected columns", unknown))
        if names
    )


def _numbered(columns: tuple[Hashable, ...]) -> bool:
    return all(isinstance(name, int | np.integer) for name in columns)
