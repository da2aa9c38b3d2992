"""The members of a search that say where a unit can go."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import flag, whole_number
from fastsupply.engine.search.measures import Measures
from fastsupply.engine.search.pushes import is_integer
from fastsupply.engine.solving.amounts import exact_points
from fastsupply.engine.solving.movement import MoveRules
from fastsupply.errors import ScenarioError
from fastsupply.kernels.marches import Marcher
from fastsupply.kernels.search.reach import reach

MAX_COST_TABLES = 64


class Marching(Measures):
    def costs_number(self, costs: Any = None, *, blocked: str | None = None, stops: str | None = None) -> int:
        """The number that compiled code uses for a cost table. It prepares the search, as `marker_number` does."""
        rules, known = MoveRules.of(costs, blocked, stops), list(map(repr, self._play.ready.costs))
        if repr(rules) not in known:
            whole_number("the number of cost tables", len(known) + 1, 0, MAX_COST_TABLES)
            self._take_up(self._play.also_ready(costs=[rules]))
        return [*known, repr(rules)].index(repr(rules))

    def _march(
        self, unit: Any, points: Any, costs: Any, stop: Any, names: dict[str, Any], with_routes: bool
    ) -> tuple[Marcher, int]:
        unit, stop, exact = self._unit(unit), flag("stop_in_zones", stop), exact_points(points)
        if not is_integer(costs):
            costs = self.costs_number(costs, **names)
        elif not 0 <= costs < len(self._play.ready.costs):
            raise ScenarioError("unknown cost table: its number must come from this search's costs_number(costs)")
        elif any(name is not None for name in names.values()):
            raise ScenarioError("with a table's number, give `blocked` and `stops` to costs_number instead")
        line = self._line
        mover = line.movers[line.mover_of[costs, line.weather, line.mover_side[unit]]]
        limit = exact.numerator * mover.marcher.denominator // (exact.denominator * mover.marcher.numerator)
        return mover.marcher, reach(line, mover, unit, min(limit, 2**60), stop, with_routes)

    def reachable(
        self,
        unit: int | str,
        points: Any,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        blocked: str | None = None,
        stops: str | None = None,
    ) -> NDArray[np.int64]:
        """The flat indices of the hexes that a unit of any side can move to, its own included, in rising order.

        `costs` is a cost table or its name; without one, each step costs 1. The unit enters no hex where no unit may
        stand, and none that is `blocked`, which by default are the enemy's. It stops on entering one of `stops`. Each
        of those two names a definition, a marker or a side.

        >>> len(fs.example("spearhead").search().reachable("3 Pz", 1))
        7
        """
        marcher, count = self._march(unit, points, costs, stop_in_zones, {"blocked": blocked, "stops": stops}, False)
        return marcher.found[:count].copy()

    def routes(
        self,
        unit: int | str,
        points: Any,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        blocked: str | None = None,
        stops: str | None = None,
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
        """The hexes of `reachable`, the least cost of each, and the hex before each on its cheapest way.

        That is -1 for the unit's own hex.
        """
        marcher, count = self._march(unit, points, costs, stop_in_zones, {"blocked": blocked, "stops": stops}, True)
        hexes = marcher.found[:count].copy()
        spent = marcher.costs[:count] * float(marcher.numerator) / marcher.denominator
        return hexes, spent, marcher.lists.came_from[hexes].astype(np.int64)
