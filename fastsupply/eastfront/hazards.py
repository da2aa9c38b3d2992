"""What cut rail, blown bridges and lost sources take away from an East Front chain, for what-ifs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.hexsets import directions
from fastsupply.board.map import ROUTES, Hexside
from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.rules import SIDES
from fastsupply.engine.blocks import Integers
from fastsupply.errors import ScenarioError
from fastsupply.whatif.events import Event

if TYPE_CHECKING:
    from fastsupply.eastfront.scenario import Scenario


def places_at_risk(scenario: "Scenario", event: Event) -> Integers:
    """Those of an event's hexes or hexsides that have something to lose. With none named, all on the map."""
    grid, hexmap = scenario.map.grid, scenario.map
    if event.kind == "blow-bridge":
        routes = hexmap._sides(ROUTES)
        if event.hexsides is None:
            hexes = np.flatnonzero(routes & hexmap._sides(Hexside.MAJOR_RIVER))
            bridged = (routes & hexmap._sides(Hexside.MAJOR_RIVER)).take(hexes)[:, None] >> np.arange(3) & 1
            row, side = np.nonzero(bridged)
            if not len(row):
                raise ScenarioError("the map has no bridge")
            return np.stack([hexes[row], grid.neighbours(hexes)[row, side]], axis=1)
        for pair in event.hexsides[routes.take(event.hexsides[:, 0]) >> directions(grid, event.hexsides) & 1 == 0]:
            raise ScenarioError(f"no route crosses {'/'.join(map(grid.label, pair))}, so it has no bridge")
        return event.hexsides
    if event.kind == "cut-rail":
        thing, present = "railway", hexmap._sides(Hexside.RAIL) != 0
    else:
        thing, present = "source", np.any([SideRules(scenario, side).sources() for side in SIDES], axis=0)
    hexes = np.flatnonzero(present) if event.hexes is None else event.hexes[present.take(event.hexes)]
    if not len(hexes):
        raise ScenarioError(f"there is no {thing} {'on the map' if event.hexes is None else 'in those hexes'}")
    return hexes


def lost_steps(scenario: "Scenario", solver: Any, kind: str, places: Integers) -> Integers:
    """[4, n]: the index of a place, then the leg, origin and target of a step lost with it; see `Gates.code`."""
    grid, numbers = scenario.map.grid, np.arange(len(places))
    if kind == "lose-source":
        return np.stack([numbers, np.full_like(numbers, -1), places, places])
    if kind == "cut-rail":
        number, side = np.nonzero(scenario.map.hexsides[np.divmod(places, grid.columns)] & Hexside.RAIL.value)
        ends = np.stack([places[number], grid.neighbours(places)[number, side]])
        return np.hstack([np.vstack([number, 0 * number, way]) for way in (ends, ends[::-1])])
    # A bridge bears only on its own hexside, so blowing them all at once shows what each one carries.
    blown = SideRules(scenario.replace(blown_bridges=np.vstack([scenario.blown_bridges, places])), solver._side).chain()
    steps = []
    for pairs in (places, places[:, ::-1]):
        side = directions(grid, pairs[:, ::-1])
        for index, leg in enumerate(blown.nets + blown.dense):
            lost = leg.steps.take(pairs[:, 1]) >> side & 1 == 0
            steps.append(np.stack([numbers, np.full_like(numbers, index), *pairs.T])[:, lost])
    return np.hstack(steps)
