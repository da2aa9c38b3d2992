"""What the events that several games share put at risk."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import directions
from fastsupply.board.map import ROUTES, Hexside, Map
from fastsupply.board.masks import Sides, as_sides
from fastsupply.board.steps import steps_of_mask
from fastsupply.checks import choose
from fastsupply.errors import ScenarioError
from fastsupply.game.events import Event

Integers = NDArray[np.int64]
LOST_SOURCES = "lost sources"  # a marker that only what-ifs set
_RAIL_WORK = {"cut-rail": ("rail_cuts", True), "repair-rail": ("rail_cuts", False), "convert-rail": ("converted", True)}


class Hazard(NamedTuple):
    """If its event hits one of `places`, which are [n] hexes or [n, 2] hexsides, the marker takes `value` there."""

    marker: str
    places: Integers
    value: bool = True


def bridges(grid: Grid, event: Event, routes: Sides, waters: Sides) -> Integers:
    """The bridges that an event may blow. If it names no hexsides, that is wherever a route crosses water."""
    if event.hexsides is None:
        bridged = routes & waters
        hexes = np.flatnonzero(bridged)
        row, side = np.nonzero(bridged.take(hexes)[:, None] >> np.arange(3) & 1)
        if not len(row):
            raise ScenarioError("the map has no bridge")
        return np.stack([hexes[row], grid.neighbours(hexes)[row, side]], axis=1)
    if len(bare := event.hexsides[routes.take(event.hexsides[:, 0]) >> directions(grid, event.hexsides) & 1 == 0]):
        raise ScenarioError(f"no route crosses {'/'.join(map(grid.label, bare[0]))}, so it has no bridge")
    return event.hexsides


def marker_hazard(hexmap: Map, event: Event, name: str, marks: NDArray[np.bool_]) -> Hazard:
    """What an event that sets or clears a marker puts at risk. `marks` says where the marker is now.

    If the event names no places, it covers every place that it would change.
    """
    value, grid, present = event.kind == "set-marker", hexmap.grid, ~hexmap.missing
    places = event.hexes if marks.ndim == 2 else event.hexsides
    if places is None and marks.ndim == 2:
        places = np.flatnonzero(marks != value)
    elif places is None:
        steps = steps_of_mask(grid, as_sides(marks != value))
        places = np.unique(np.sort(steps, axis=1), axis=0)
    places = places[present.take(places) if places.ndim == 1 else present.take(places).all(axis=1)]
    if not len(places):
        raise ScenarioError(f"there is nowhere on the map to {'set' if value else 'clear'} {name}")
    return Hazard(name, places, value)


def marker_of(event: Event, masks: Mapping[str, NDArray[np.bool_]]) -> str:
    """The name of the marker that an event sets or clears. The event's places must be of that marker's kind."""
    name = choose("marker", event.marker, masks)
    right, wrong = ("hexes", "hexsides") if masks[name].ndim == 2 else ("hexsides", "hexes")
    if getattr(event, wrong) is not None:
        raise ScenarioError(f"{name} is a marker of {right}, so it takes {right!r} and not {wrong!r}")
    return name


def usual_hazard(hexmap: Map, event: Event, sources: Callable[[], list[np.ndarray]], bridge_marker: str = "") -> Hazard:
    """What an event puts at risk: those of its places that it could change or, if it names none, all such places."""
    if event.marker is not None or (event.kind == "blow-bridge" and not bridge_marker):
        raise ScenarioError(f"{event.kind} does nothing under these rules")
    if event.kind == "blow-bridge":
        rivers = hexmap.sides_with(Hexside.MAJOR_RIVER | Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER)
        return Hazard(bridge_marker, bridges(hexmap.grid, event, hexmap.sides_with(ROUTES), rivers))
    is_rail = event.kind in _RAIL_WORK
    present = hexmap.sides_with(Hexside.RAIL) != 0 if is_rail else np.any(sources(), axis=0)
    hexes = np.flatnonzero(present) if event.hexes is None else event.hexes[present.take(event.hexes)]
    if not len(hexes):
        where = "on the map" if event.hexes is None else "in those hexes"
        raise ScenarioError(f"there is no {'railway' if is_rail else 'source'} {where}")
    marker, value = _RAIL_WORK.get(event.kind, (LOST_SOURCES, True))
    return Hazard(marker, hexes, value)
