"""The result of one solve of a Network: the cost of every hex in each pass, and paths."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Hexes
from fastsupply.engine.routes.network import StepCosts
from fastsupply.kernels.routes import solve as kernels
from fastsupply.kernels.routes.costs import CLOSED, UNREACHED, spread_from
from fastsupply.lazy import cached
from fastsupply.values import Drawable, read_only

if TYPE_CHECKING:
    from fastsupply.engine.routes.solver import RouteSolver

OVERLAND = "overland"
Costs = NDArray[np.int32]  # by node


class RouteSupply(Drawable):
    """One side's supply in one position. Arrays by unit are in scenario order, and all are read-only."""

    _layer_names: ClassVar[tuple[str, ...]] = ()  # the attributes that `layers` stacks

    def __init__(
        self,
        solver: "RouteSolver[Any]",
        hexes: NDArray[np.int64],
        stations: NDArray[np.int64],
        nodes: NDArray[np.int64],
        costs: Costs,
        supplied: NDArray[np.bool_],
        at_sea: bool,
    ) -> None:
        self._solver, self._network, self._packed = solver, solver._network, solver._packed
        self._costs, self._at_sea = costs, at_sea
        self.position, self.supplied = hexes, supplied
        self._stations, self._nodes = stations, nodes  # see the solver's methods of these names

    @cached
    def layers(self) -> NDArray[np.bool_]:
        return read_only(np.array([getattr(self, name) for name in self._layer_names]))

    def _open(self) -> Hexes:
        return self._by_hex(self._costs[-1]) != CLOSED

    def _by_hex(self, costs: Costs) -> Costs:
        return costs[: self._network.grid.size].reshape(self._network.grid.shape)

    def _within(self, costs: Costs, most: int) -> Hexes:
        # As unsigned, CLOSED is above every limit.
        return read_only(self._by_hex(costs).view(np.uint32) <= most)

    def _points(self, costs: Costs, steps: StepCosts | None = None) -> NDArray[np.float64]:
        """In movement points, and infinite where nothing reaches."""
        unit = (steps or self._network.costs).unit
        return self._looked_up(costs, lambda whole: whole * float(unit.numerator) / unit.denominator, np.inf)

    def _looked_up(self, costs: Costs, convert: Callable[[np.ndarray], np.ndarray], unreached: float) -> np.ndarray:
        """`convert` of each hex's cost. There are far fewer costs than hexes, so it goes through a table."""
        table = np.append(convert(np.arange(kernels.dearest(self._by_hex(costs)) + 1)), unreached)
        values = np.empty(self._network.grid.shape, table.dtype)
        kernels.look_up(self._by_hex(costs), table, values)
        return read_only(values)

    def _modes(self, modes: Sequence[str]) -> int:
        return self._packed.bits([mode for mode in modes if self._at_sea or mode not in self._network.sea_modes])

    def _spread(self, starts: Any, limit: int, modes: Sequence[str] = (), steps: StepCosts | None = None) -> Costs:
        """Another search with the same nodes closed, from flat indices."""
        graph, spares = self._solver._graph(steps or self._network.costs)
        costs = (self._costs[-1] >> 31) | np.int32(UNREACHED)  # CLOSED is all ones, and stays so
        with spares.lent() as queues:
            spread_from(graph, queues, self._modes(modes), limit, np.ascontiguousarray(starts, np.int64), costs)
        return costs

    def _feeders(self, costs: Costs, modes: int, node: int) -> Iterator[tuple[str, int]]:
        """The mode and origin of each way into `node` that is as cheap as any."""
        grid, cost = self._network.grid, costs[node]
        if cost == 0 or self._network.links_anywhere:
            for bit, mode, origin in self._links_into.get(node, ()):
                if bit & modes and costs[origin] == cost:
                    yield mode, origin
        for side, other in enumerate(grid.neighbours(node).tolist() if cost and node < grid.size else ()):
            step = int(self._network.costs.entering[*divmod(node, grid.columns), side])
            if other >= 0 and step and 0 <= costs[other] == cost - step:
                yield OVERLAND, other

    @cached
    def _links_into(self) -> dict[int, list[tuple[int, str, int]]]:
        """For each node that supply reaches, the bit, mode and origin of each link into it."""
        packed, names = self._packed, {bit: mode for mode, bit in self._packed.mode_bits.items()}
        live = self._costs[-1].view(np.uint32)[packed.link_to] < UNREACHED
        links = defaultdict(list)
        for origin, target, bit in np.array([packed.link_from, packed.link_to, packed.link_mode]).T[live].tolist():
            links[target].append((bit, names[bit], origin))
        return links

    def _path(self, costs: Costs, modes: Sequence[str], hex: int) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """A cheapest way from a source to a hex that `costs` reaches: each leg's mode, and its hexes and hexsides."""
        grid, bits = self._network.grid, self._modes(modes)
        onward: dict[int, tuple[str, int]] = {}
        queue = deque([hex])
        while (node := queue.popleft()) >= grid.size or costs[node] or not self._network.sources.item(node):
            for mode, origin in self._feeders(costs, bits, node):
                if origin not in onward and origin != hex:
                    onward[origin] = mode, node
                    queue.append(origin)
        legs: list[tuple[str, list[int]]] = []
        while node != hex:
            mode, following = onward[node]
            if not legs or legs[-1][0] != mode:
                legs.append((mode, [node]))
            legs[-1][1].append(node := following)
        return tuple((mode, tuple(self._name(n) for n in nodes if n < self._packed.nodes - 1)) for mode, nodes in legs)

    def _name(self, node: int) -> str:
        grid = self._network.grid
        return "/".join(map(grid.label, [node] if node < grid.size else self._packed.banks[node - grid.size]))

    def __repr__(self) -> str:
        on_map = np.count_nonzero(self._network.friendly & (self._stations >= 0))
        return f"<Supply for {self._solver._side}: {np.count_nonzero(self.supplied)} of {on_map} units>"
