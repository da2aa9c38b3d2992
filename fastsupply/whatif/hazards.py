"""The places that an event puts at risk, and the steps that go with them."""

from collections.abc import Callable

import numpy as np

from fastsupply.board.hexsets import directions
from fastsupply.board.map import ROUTES, Hexside, Map
from fastsupply.engine.blocks import Integers
from fastsupply.errors import ScenarioError
from fastsupply.game.events import Event


def _bridges(hexmap: Map, event: Event) -> Integers:
    grid, routes = hexmap.grid, hexmap.sides_with(ROUTES)
    if event.hexsides is None:
        bridged = routes & hexmap.sides_with(Hexside.MAJOR_RIVER | Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER)
        hexes = np.flatnonzero(bridged)
        row, side = np.nonzero(bridged.take(hexes)[:, None] >> np.arange(3) & 1)
        if not len(row):
            raise ScenarioError("the map has no bridge")
        return np.stack([hexes[row], grid.neighbours(hexes)[row, side]], axis=1)
    for pair in event.hexsides[routes.take(event.hexsides[:, 0]) >> directions(grid, event.hexsides) & 1 == 0]:
        raise ScenarioError(f"no route crosses {'/'.join(map(grid.label, pair))}, so it has no bridge")
    return event.hexsides


def places_at_risk(hexmap: Map, event: Event, sources: Callable[[], list[np.ndarray]]) -> Integers:
    """Those of an event's hexes or hexsides that have something to lose. With none named, all on the map."""
    if event.kind == "blow-bridge":
        return _bridges(hexmap, event)
    is_rail = event.kind == "cut-rail"
    present = hexmap.sides_with(Hexside.RAIL) != 0 if is_rail else np.any(sources(), axis=0)
    hexes = np.flatnonzero(present) if event.hexes is None else event.hexes[present.take(event.hexes)]
    if not len(hexes):
        where = "on the map" if event.hexes is None else "in those hexes"
        raise ScenarioError(f"there is no {'railway' if is_rail else 'source'} {where}")
    return hexes


def lost_steps(hexmap: Map, kind: str, places: Integers, rail_leg: int) -> Integers:
    """[4, n]: the index of a place, then the leg, origin and target of a source or a rail step lost with it."""
    grid, numbers = hexmap.grid, np.arange(len(places))
    if kind == "lose-source":
        return np.stack([numbers, np.full_like(numbers, -1), places, places])
    ends = places.T
    if kind == "cut-rail":
        numbers, side = np.nonzero(hexmap.hexsides[np.divmod(places, grid.columns)] & Hexside.RAIL.value)
        ends = np.stack([places[numbers], grid.neighbours(places)[numbers, side]])
    return np.hstack([np.vstack([numbers, np.full_like(numbers, rail_leg), way]) for way in (ends, ends[::-1])])
