"""A page's list of units, with all that it says of each."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fastsupply.explain.facts import Fact
from fastsupply.render.view import View

_STATES = ("cut off", "in supply", "needs no supply", "on the map", "off the map", "enemy")  # in the list's order
_UNFOLDED = 6  # the most places of a path that a line shows unasked


class Roll:
    """Paths from one source share most of their places, so they are kept as a tree of `[parent, place]`."""

    def __init__(self, view: View) -> None:
        self._view, self._places, self._tree = view, dict[str, int](), dict[tuple[int, int], int]()
        self._signs = [sign for sign in view.signs if sign.where.ndim == 1]
        self._columns: list[Any] = list(view.units.properties.values())  # and the game's own results, each by unit
        if view.supply is not None:
            own = np.flatnonzero(view.friendly).tolist()
            for values in view.scenario.game.unit_columns(view.scenario, view.supply, own).values():
                by_unit = dict(zip(own, values, strict=True))
                self._columns.append([by_unit.get(unit) for unit in range(len(view.units))])

    def _state(self, unit: int) -> str:
        view = self._view
        if view.supply is not None and not view.friendly[unit]:
            return "enemy"
        if not view.on_map[unit]:
            return "off the map"
        if view.supply is None:
            return "on the map"
        return "needs no supply" if view.exempt[unit] else "cut off" if view.cut_off[unit] else "in supply"

    def _branch(self, places: Iterable[str]) -> int:
        """The node at which these places end, or -1 if there are none."""
        node, tree, numbers = -1, self._tree, self._places
        for place in places:
            node = tree.setdefault((node, numbers.setdefault(place, len(numbers))), len(tree))
        return node

    def _line(self, line: str) -> dict[str, Any]:
        if isinstance(line, Fact) and len(line.places) > _UNFOLDED:
            return {"text": f"{line.heading} ", "folded": self._branch(line.places)}
        return {"text": line}

    def _facts(self, unit: int) -> Iterator[str]:
        view, units = self._view, self._view.units
        overlay = view.overlay
        if overlay and overlay.by_unit is not None and not math.isnan(value := overlay.by_unit.item(unit)):
            yield f"{overlay.caption}: {overlay.words(value)}"
        if overlay and view.chances is not None and view.friendly[unit] and not view.exempt[unit]:
            yield f"this unit's chance of supply: {overlay.words(view.chances.item(unit))}"
        yield from (sign.words for sign in self._signs if sign.where[unit])
        yield from (f"{name} = false" for name in ("combat", "zoc") if not getattr(units, name)[unit])
        for name, values in units.properties.items():
            if isinstance(value := values[unit], tuple):
                value = "/".join(map(view.grid.label, value))
            if value is not None:
                yield f"{name} = {str(value).lower() if isinstance(value, bool) else value}"

    def _terms(self, unit: int) -> list[str]:
        """What else the search finds a unit by: its badges, and any property or result that is text, such as a grade."""
        badges = [sign.words for sign in self._signs if sign.where[unit]]
        return [*badges, *(column[unit] for column in self._columns if isinstance(column[unit], str))]

    def _unit(self, unit: int) -> dict[str, Any]:
        view = self._view
        side = str(view.units.side[unit])
        known = {
            "index": unit,
            "id": view.units.id[unit],
            "side": view.look_of(side).label or side,
            "hex": view.position.item(unit),
            "state": self._state(unit),
            "facts": list(self._facts(unit)),
            "terms": self._terms(unit),
        }
        if not view.friendly[unit]:
            return known
        account = view.account(unit)
        heading, *lines = account.lines
        return known | {
            "heading": heading,
            "lines": list(map(self._line, lines)),
            "path": self._branch(account.path),
            "named": list(account.named.items()),
            "blockers": view.position[account.blockers].tolist(),
        }

    def data(self) -> dict[str, Any]:
        view = self._view
        listed = ~view.on_map | view.shown.take(view.position) | (np.arange(len(view.units)) == view.focus)
        units = [self._unit(unit) for unit in np.flatnonzero(listed).tolist()]
        return {
            "units": sorted(units, key=lambda unit: _STATES.index(unit["state"])),
            "focus": view.focus,
            "tree": list(self._tree),
            "places": [[name, *view.place(name)] for name in self._places],
        }
