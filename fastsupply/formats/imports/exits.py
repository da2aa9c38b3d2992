"""Cells that say by which sides a route or a river leaves a hex: a list of directions, or a mask."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.csv_file import FLAGS, typed

_COMPASS = {True: ("N", "NE", "SE", "S", "SW", "NW"), False: ("NE", "E", "SE", "SW", "W", "NW")}  # by `flat_top`
_UNUSED = ("-", "unused")
_MAX_BITS = 16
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


def is_mask(cell: str) -> bool:
    """Whether it is a number other than 0."""
    return bool(re.match("[1-9]|0.", _plain(cell)))


def as_flag(cell: str) -> bool | None:
    return (FLAGS | {"x": True, "-": False}).get(_plain(cell))


def are_flags(cells: Iterable[str]) -> bool:
    """A column that holds nothing above 1 is of flags."""
    return None not in map(as_flag, cells)


def may_be_north(flags: Collection[str]) -> bool:
    """A column of flags with an N and no yes might hold exits instead."""
    return "n" in map(_plain, flags) and not any(map(as_flag, flags))


class Compass:
    """`order` lists the directions for which a mask's bits stand, from the lowest."""

    def __init__(self, flat_top: bool, order: str | None) -> None:
        self._names = _COMPASS[flat_top]
        self._order: list[int | None] | None = None
        if order is not None:
            with located("--exit-order"):
                self._order = self._bits(order)

    def _bits(self, order: str) -> list[int | None]:
        bits = [None if word.lower() in _UNUSED else self._direction(word) for word in _SEPARATORS.split(order) if word]
        if sorted(side for side in bits if side is not None) != list(range(6)) or len(bits) > _MAX_BITS:
            raise ScenarioError(
                f"the order of a mask's bits must name each of {', '.join(self._names)} once, "
                f"with `unused` for any other of up to {_MAX_BITS} bits"
            )
        return bits

    def _direction(self, word: str) -> int:
        if (letters := _letters(word)) not in self._names:
            raise ScenarioError(
                f"{shown(word)} is not a direction on this map; write any of {' '.join(self._names)}, or one mask"
            )
        return self._names.index(letters)

    def sides(self, cell: str) -> list[int]:
        if re.fullmatch(r"'?[01]{6,}", cell):
            raise ScenarioError(
                f"{cell} could be read from either end; write 0b before a mask in binary, or list directions"
            )
        mask = None
        with suppress(ValueError):
            mask = int(_plain(cell), 0)
        if mask is None:
            is_none = cell.casefold() in ("-", "no", "none", "false")
            return [] if is_none else [self._direction(word) for word in _SEPARATORS.split(cell) if word]
        if mask == 0:
            return []
        if self._order is None:
            raise ScenarioError(
                f"{shown(cell)} is a mask, and games order its bits in different ways. List their directions from the "
                f'lowest bit, as in --exit-order "{" ".join(self._names)}", with `unused` for a bit that is no side'
            )
        if not 0 <= mask < 1 << len(self._order):
            most = (1 << len(self._order)) - 1
            raise ScenarioError(f"a mask in this --exit-order is from 0 to {most}, not {shown(cell)}")
        sides = [side for bit, side in enumerate(self._order) if mask >> bit & 1]
        if None in sides:
            raise ScenarioError(f"the mask {shown(cell)} has a bit that --exit-order calls unused")
        return [side for side in sides if side is not None]
