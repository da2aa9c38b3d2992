"""Lists, as callers give them."""

from collections.abc import Iterable
from typing import Any

from fastsupply.errors import ScenarioError, shown


def is_list(value: Any) -> bool:
    """A list, a tuple, or an array or Series of one dimension."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def listed(what: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise ScenarioError(f"{what} must be a list, not {shown(values)}")
    return list(values)
