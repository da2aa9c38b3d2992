"""Names for single hexes, which may be written wherever a label may."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastsupply.board.names import check_name
from fastsupply.checks import optional_table
from fastsupply.errors import ScenarioError, fold, located, shown

MAX_PLACES = 100_000


def _check_place_name(name: Any, index_of: Callable[[str], int]) -> None:
    for sign in ("/", ">", ".."):
        if sign in check_name("a name", name):
            raise ScenarioError(f"{shown(name)} holds {sign!r}, which joins labels; write the name without it")
    is_label = name.strip().isdecimal()
    with suppress(ScenarioError):
        is_label = is_label or index_of(name) >= 0
    if is_label:
        raise ScenarioError(f"{shown(name)} reads as a label; add a word to it, as in 'Hill {name.strip()}'")


def checked_places(given: Any, index_of: Callable[[str], int]) -> dict[str, int]:
    """The flat index of each place. `index_of` reads a label."""
    given, places, taken = optional_table("places", given), dict[str, int](), set[str]()
    if len(given) > MAX_PLACES:
        raise ScenarioError(f"places: {len(given):,} are past the limit of {MAX_PLACES:,}")
    for name, label in given.items():
        with located("places"):
            _check_place_name(name, index_of)
            if fold(name) in taken:
                raise ScenarioError(f"{shown(name)} is defined twice")
            taken.add(fold(name))
        with located(f"places.{name}"):
            if not isinstance(label, str):
                raise ScenarioError(f"a place is one hex, so give its label as text, not {shown(label)}")
            places[str(name)] = index_of(label)
    return places
