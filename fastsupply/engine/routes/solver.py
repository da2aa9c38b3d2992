"""A solver for a Network. It has the methods of `Solver`, and re-solves where that one repairs."""

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import hex_array, whole_number
from fastsupply.engine.routes.network import Network, PackedNetwork, StepCosts
from fastsupply.engine.routes.search import RouteSearch
from fastsupply.engine.routes.supply import RouteSupply
from fastsupply.engine.threads import MAX_THREADS, Spares, run_each
from fastsupply.kernels.routes import solve as kernels
from fastsupply.kernels.routes.costs import Graph, Queues
from fastsupply.values import read_only

Result = TypeVar("Result", bound=RouteSupply)


class RouteSolver(Generic[Result]):
    """Made by a scenario's `solver`. It can be pickled, and shared between threads."""

    def __init__(self, network: Network, result: type[Result], scenario: Any, side: str, threads: int) -> None:
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._network, self._result, self._scenario, self._side = network, result, scenario, side
        self._packed, self._units = PackedNetwork(network), len(network.friendly)
        self._spares = Spares(self._packed.new_scratch)
        self._graphs: dict[StepCosts, tuple[Graph, Spares[Queues]]] = {}
        # With no layers to keep, a search can stop at what the most demanding unit is allowed.
        self._unit_limit = min(max(int(network.allowance.max(initial=0)), network.reach), network.limit)

    def solve(self, hexes: Any) -> Result:
        """Supply with each unit at its flat index in `hexes`, or off the map at -1."""
        hexes = hex_array("hexes", hexes, (self._units,), self._network.grid.size)
        costs = np.empty((len(self._network.passes), self._packed.nodes), np.int32)
        supplied = np.empty(self._units, bool)
        stations = self._stations(hexes)
        nodes = self._nodes(stations)
        with self._spares.lent() as scratch:
            at_sea = kernels.solve(self._packed.plan, scratch, nodes, self._network.limit, costs, supplied)
        return self._result(self, read_only(hexes), stations, nodes, costs, read_only(supplied), at_sea)

    def solve_many(self, positions: Any) -> NDArray[np.bool_]:
        """`supplied` for each of [worlds, units] positions, as bool [worlds, units]."""
        positions = self._positions(positions)
        parts = np.array_split(positions, max(min(self._threads, len(positions)), 1))
        return np.concatenate(run_each(self._solve_worlds, parts))

    def layers_many(self, positions: Any) -> NDArray[np.bool_]:
        """`layers` for each of [worlds, units] positions, as bool [worlds, layers, rows, columns]."""
        layers = [self.solve(hexes).layers for hexes in self._positions(positions)]
        return np.array(layers, bool).reshape(len(layers), len(self._result._layer_names), *self._network.grid.shape)

    def search(self, *, hexes: Any = None, weights: Any = None) -> RouteSearch:
        """A search from `hexes` (the scenario's by default), whose count weighs each unit by `weights` (1)."""
        return RouteSearch(self, self._scenario.units.hex if hexes is None else hexes, weights)

    def _positions(self, positions: Any) -> NDArray[np.int64]:
        if isinstance(positions, list | tuple) and not positions:
            positions = np.empty((0, self._units))
        return hex_array("positions", positions, (None, self._units), self._network.grid.size)

    def _stations(self, positions: NDArray[np.int64], gone: Any = False) -> NDArray[np.int64]:
        """Where the units stand. A search's trial units may follow the scenario's."""
        if self._network.riders is None:
            return positions
        stations = positions.copy()
        stations[..., : self._units] = self._network.riders.stations(positions[..., : self._units], gone)
        return stations

    def _nodes(self, stations: NDArray[np.int64]) -> NDArray[np.int64]:
        """The node whose cost decides each unit's supply: its hex, or the hub for a friend aboard at sea."""
        network = self._network
        if network.riders is None:
            return stations
        nodes, at_sea = stations.copy(), network.riders.at_sea(stations[..., : self._units], network.passable)
        nodes[..., : self._units][at_sea & network.friendly] = self._packed.nodes - 1
        return nodes

    def _solve_worlds(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self._solve_stations(self._stations(positions))

    def _solve_stations(self, stations: NDArray[np.int64], shut: Any = (), reached: Any = None) -> NDArray[np.bool_]:
        """See `kernels.solve_worlds`."""
        positions, supplied, plan = self._nodes(stations), np.empty(stations.shape, bool), self._packed.plan
        shut, reached = np.array(shut, np.int32, order="C"), np.empty(0, np.int64) if reached is None else reached
        with self._spares.lent() as scratch:
            limit, reach = self._unit_limit, self._network.reach
            kernels.solve_worlds(plan, scratch, len(positions), positions, limit, shut, reach, reached, supplied)
        return supplied

    def _graph(self, costs: StepCosts) -> tuple[Graph, Spares[Queues]]:
        if costs not in self._graphs:
            graph = self._packed.graph_for(costs)
            self._graphs[costs] = graph, Spares(lambda: self._packed.new_queues(graph))
        return self._graphs[costs]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._network, self._result, self._scenario, self._side, self._threads)

    def __repr__(self) -> str:
        return f"<Solver for {self._side}: {self._units} units on {self._network.grid!r}>"
