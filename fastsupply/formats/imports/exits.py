"""Cells that say by which sides a route or a river leaves a hex: a list of directions, or a mask."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.csv_file import FLAGS, typed

_COMPASS = {True: ("N", "NE", "SE", "S", "SW", "NW"), False: ("NE", "E", "SE", "SW", "W", "NW")}  # by `flat_top`
_SEPARATORS = re.compile(r"[\s,;|+/]+")


def _plain(cell: str) -> str:
    """In lower case, with a number such as 1.0 or 1E+00 as a whole number."""
    cell = unicodedata.normalize("NFKC", cell).casefold()
    with suppress(ScenarioError):
        return str(typed("exits", cell, {}))
    return cell


def _letters(word: str) -> str:
    return re.sub(r"(?<=N)ORTH|(?<=S)OUTH|(?<=E)AST|(?<=W)EST|[-_]", "", word.upper())


def looks_like_exits(cell: str) -> bool:
    """It is meant as compass points or a mask, even if they are wrong for this map."""
    points = (re.fullmatch("[NESW]+", _letters(word)) for word in _SEPARATORS.split(cell) if word)
    return all(points) or (as_flag(cell) is None and bool(re.match(r"'?-?\d", cell)))


def as_flag(cell: str) -> bool | None:
    return (FLAGS | {"x": True, "-": False}).get(_plain(cell))


def are_flags(cells: Iterable[str], n_is_no: bool) -> bool:
    """A column that holds nothing above 1 is of flags. N is north, unless `n_is_no` or the column has a yes."""
    distinct = {cell.casefold() for cell in cells}
    flags = [*map(as_flag, distinct)]
    return None not in flags and (n_is_no or "n" not in distinct or any(flags))


class Compass:
    """`order` lists the directions for which a mask's bits stand, from the lowest."""

    def __init__(self, flat_top: bool, order: str | None) -> None:
        self._names = _COMPASS[flat_top]
        self._order = list(range(6)) if order is None else self._directions(order)
        if sorted(self._order) != list(range(6)):
            raise ScenarioError(f"the order of a mask's bits must name each of {', '.join(self._names)} once")

    def __str__(self) -> str:
        return " ".join(self._names[side] for side in self._order)

    def _direction(self, word: str) -> int:
        if (letters := _letters(word)) not in self._names:
            raise ScenarioError(
                f"{shown(word)} is not a direction on this map; write any of {' '.join(self._names)}, or one mask"
            )
        return self._names.index(letters)

    def _directions(self, cell: str) -> list[int]:
        return [self._direction(word) for word in _SEPARATORS.split(cell) if word]

    def sides(self, cell: str) -> list[int]:
        if re.fullmatch(r"'?[01]{6}", cell):
            raise ScenarioError(
                f"{cell} could be read from either end; write 0b before a mask in binary, or list directions"
            )
        mask = None
        with suppress(ValueError):
            mask = int(_plain(cell), 0)
        if mask is None:
            return [] if cell.casefold() in ("-", "no", "none", "false") else self._directions(cell)
        if not 0 <= mask < 64:
            raise ScenarioError(f"a mask of six sides is from 0 to 63, not {shown(cell)}")
        return [side for bit, side in enumerate(self._order) if mask >> bit & 1]
