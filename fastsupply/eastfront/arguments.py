"""Arguments that name one thing or several."""

from collections.abc import Iterable
from typing import Any

from fastsupply.errors import ScenarioError, shown


def ids_in(what: str, given: Any) -> list[Any]:
    """The ids in any collection. Text is one id, and not a list of letters."""
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable) or isinstance(given, bytes) or getattr(given, "ndim", 1) != 1:
        raise ScenarioError(f"{what} must be an id or a list of ids, not {shown(given)}")
    return list(given)
