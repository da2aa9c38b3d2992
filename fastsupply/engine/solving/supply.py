"""The result of one solve. Its layers stay packed until they are read."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.checks import choose
from fastsupply.engine.planning.layout import Plane, bits_at
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.program import Area, Leg, Links, Program, Way
from fastsupply.engine.program.legs import Points, Spread
from fastsupply.game.columns import columns_of
from fastsupply.lazy import cached
from fastsupply.values import Drawable, read_only

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver
    from fastsupply.engine.solving.paths import Costs, Tracer

Rules = TypeVar("Rules", bound=Program, covariant=True)


class Supply(Drawable, Generic[Rules]):
    """One side's supply in one position. Arrays by unit are in scenario order, and all are read-only."""

    _new_solver: Callable[[], "Solver[Any]"]

    def __init__(
        self, solver: "Solver[Any]", given: NDArray[np.int64] | None, kept: Plane, supplied: NDArray[np.bool_]
    ) -> None:
        self.solver = solver
        self._given = given
        self._kept = kept  # the planes and the slots, since a second array would cost a tenth of a small solve
        self._supplied = supplied

    @classmethod
    def _ahead(
        cls,
        position: NDArray[np.int64],
        supplied: NDArray[np.bool_],
        names: tuple[str, ...],
        planes: NDArray[np.bool_],
        new_solver: Callable[[], "Solver[Any]"],
    ) -> Self:
        """For a solve with other markers. `planes` are the layers and the reach; anything more waits for a solver."""
        supply, planes = object.__new__(cls), read_only(planes)
        supply.__dict__.update(position=read_only(position), layer_names=names, layers=planes[:-1], reach=planes[-1])
        supply._supplied, supply._new_solver = read_only(supplied), new_solver
        return supply

    @cached
    def _in_full(self) -> "Supply[Any]":
        return self._new_solver().solve(self.position)

    @cached
    def solver(self) -> "Solver[Any]":
        return self._in_full.solver

    @cached
    def _kept(self) -> Plane:
        return self._in_full._kept

    @cached
    def _planes(self) -> Plane:
        return self.solver._parts_of(self._kept)[1]

    @cached
    def _slots(self) -> NDArray[np.int32]:
        return self.solver._parts_of(self._kept)[0]

    @property
    def supplied(self) -> NDArray[np.bool_]:
        """Whether each unit traces supply. False for enemy units and those off the map."""
        return self._supplied

    @cached
    def position(self) -> NDArray[np.int64]:
        """The position that was solved: each unit's flat index, or -1 if it is off the map."""
        return read_only(self._planner.layout.hexes_of(self._slots) if self._given is None else self._given)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """For each unit, the first layer that reaches it. It is None if the unit is not supplied."""
        return self.first_to_hold(self.program.layers)

    @cached
    def slack(self) -> NDArray[np.float64]:
        """For each unit, how much of its last leg's limit it has to spare, on the path that leaves the most.

        It is NaN for a unit that is not supplied. It is infinite if the leg has no limit, or the unit needs no leg.
        """
        return read_only(np.where(self._supplied, self._unspent(), np.nan))

    def _unspent(self) -> NDArray[np.float64]:
        """A game gives the slack of each unit that is supplied, and anything for the others."""
        return np.full(len(self._supplied), np.nan)

    @cached
    def layer_names(self) -> tuple[str, ...]:
        return tuple(self.program.layers)

    def layer(self, name: str) -> Hexes:
        """The hexes that one leg reaches, as bool [rows, columns]."""
        name = choose("layer", name, self.layer_names)
        if "layers" in self.__dict__:
            return self.layers[self.layer_names.index(name)]
        return self.hexes_in(self.program.layers[name])

    @cached
    def layers(self) -> NDArray[np.bool_]:
        """Every layer, in order, as one bool [layers, rows, columns]."""
        return read_only(self._planner.layout.unpack(self._planes))

    @cached
    def reach(self) -> Hexes:
        """The hexes that supply gets to, as bool [rows, columns]. Where units differ, `reach_of` answers for one."""
        return self.hexes_in(self.program.reach)

    def reach_of(self, unit: str | int) -> Hexes:
        """Where the unit with this id or index would be supplied, as bool [rows, columns].

        The supply lines are taken as they are now. No hex is true for an enemy, or for a unit that needs no supply.
        """
        index = self.solver.scenario.units.index(unit)
        areas = (area for area, units in self._planner.reads if index in units)
        return self.hexes_in(next(areas, self.program.builder.nowhere))

    def explain(self, unit: str | int) -> Any:
        """Say how the unit with this id or index traces supply, or why it cannot."""
        raise NotImplementedError

    def to_columns(self) -> dict[str, list[Any]]:
        """The table of `fastsupply solve`, as `pandas.DataFrame` takes it: one row for each of this side's units."""
        return columns_of(self)

    def __repr__(self) -> str:
        on_map = np.count_nonzero(self.program.friendly & self.solver.scenario.needs & (self.stations >= 0))
        return f"<Supply for {self.solver.side}: {np.count_nonzero(self._supplied)} of {on_map} units>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.solver.solve, (self.position,)

    # The rest is for games and pictures.

    @property
    def program(self) -> Rules:
        return cast(Rules, self.solver.program)

    @property
    def _planner(self) -> Planner:
        return self.solver._planner

    def _open_links(self, links: Links) -> Plane:
        return self.solver._planes_of([links], self._slots).ravel()

    @cached
    def stations(self) -> NDArray[np.int64]:
        """Where each unit stands: as `position`, but with riders at their carriers, and -1 for a hex that the map lacks."""
        hexes, present = self._planner.layout.hexes_of(self._slots), self.program.builder.present
        return read_only(hexes if present is None else np.where(present.take(hexes), hexes, -1))

    @cached
    def _known(self) -> dict[object, Any]:
        return {}

    @cached
    def _packed(self) -> dict[Area, Plane]:
        return dict(zip(self.program.layers.values(), self._planes, strict=True))

    def planes_of(self, areas: Sequence[Area]) -> list[Plane]:
        """Those that the solve did not keep take one more."""
        if lacking := [area for area in dict.fromkeys(areas) if area not in self._packed]:
            self._packed.update(zip(lacking, self.solver._planes_of(lacking, self._slots), strict=True))
        return [self._packed[area] for area in areas]

    def hexes_in(self, area: Area) -> Hexes:
        """Any area that the program's builder has made, in this position."""
        if area not in self._known:
            hexes = self._planner.layout.unpack(self.planes_of([area])[0]) if area.mask is None else area.mask.view()
            self._known[area] = read_only(hexes)
        return self._known[area]

    def units_in(self, area: Area) -> NDArray[np.bool_]:
        """By unit of either side, whether it stands there."""
        if area.mask is not None:
            return area.mask.take(self.stations) & (self.stations >= 0)
        return bits_at(self.planes_of([area])[0], self._slots)

    def first_to_hold(self, areas: Any) -> tuple[str | None, ...]:
        """For each unit that is supplied, the first name in a table of areas whose area it stands in."""
        first = np.full(len(self._supplied), len(areas))
        for number, area in reversed(list(enumerate(areas.values()))):
            first[self.units_in(area) & self._supplied] = number
        return tuple(np.array([*areas, None], object)[first])

    def tracer(self, way: Way) -> "Tracer":
        from fastsupply.engine.solving.paths import Tracer  # a plain solve need not wait for its kernels to be defined

        if way not in self._known:
            self._known[way] = Tracer(self, way)
        return self._known[way]

    def trace(self, way: Way, starts: Hexes, limit: Points | None = None) -> "Costs":
        """The least cost of every hex by a way, from those of `starts` that are open."""
        return self.tracer(way).costs(
            [(0, starts & self.hexes_in(way.open))], None if limit is None else way.units(limit)
        )

    def costs_of(self, leg: Leg | Spread, *, unlimited: bool = False) -> "Costs":
        """The least cost of every hex on a leg, or on the same leg without its limit."""
        if (key := (leg, unlimited)) not in self._known:
            self.planes_of([area for area in (leg.way.enter, *(area for _, area in leg.starts)) if area.mask is None])
            starts = [(head, self.hexes_in(area)) for head, area in leg.starts]
            self._known[key] = self.tracer(leg.way).costs(starts, None if unlimited else leg.limit)
        return self._known[key]
