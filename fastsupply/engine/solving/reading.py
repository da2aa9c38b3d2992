"""A program read in one position: the hexes of any of its areas, and the costs of any of its legs."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.engine.planning.layout import Layout, Plane, bits_at
from fastsupply.engine.program import Area, Leg, Links, Program, Way
from fastsupply.engine.program.areas import Node
from fastsupply.engine.program.legs import Points, Reached, Spread, Starts
from fastsupply.engine.program.rolls import Roll
from fastsupply.engine.solving.paths import Costs, Tracer
from fastsupply.engine.solving.probes import NO_EXTRAS, Extras, probe
from fastsupply.engine.solving.variants import Conditions
from fastsupply.lazy import cached
from fastsupply.values import read_only

Rules = TypeVar("Rules", bound=Program, covariant=True)


class Reading(Generic[Rules]):
    """Everything is worked out when it is first asked for, and then kept. A subclass gives the position."""

    conditions: Conditions
    position: NDArray[np.int64]
    slots: NDArray[np.int32]  # by unit, where it stands in a plane
    packed: dict[Area, Plane]  # the areas that have been solved
    extras = NO_EXTRAS

    @property
    def program(self) -> Rules:
        return cast(Rules, self.conditions.variant.program)

    @property
    def layout(self) -> Layout:
        return self.conditions.variant.planner.layout

    @cached
    def stations(self) -> NDArray[np.int64]:
        """Where each unit stands: as `position`, but with riders at their carriers, and -1 for a hex that the map lacks."""
        hexes, present = self.layout.hexes_of(self.slots), self.program.builder.present
        return read_only(hexes if present is None else np.where(present.take(hexes), hexes, -1))

    @cached
    def _known(self) -> dict[object, Any]:
        return {}

    def _solved(self, nodes: Sequence[Node]) -> Plane:
        with probe(self.conditions, self.position, tuple(nodes), self.extras) as (space, _):
            return space.planes[space.plan.kept]

    def planes_of(self, areas: Sequence[Area]) -> list[Plane]:
        """The areas as bit planes. All that have not been solved yet share one more solve."""
        if lacking := [area for area in dict.fromkeys(areas) if area not in self.packed]:
            self.packed.update(zip(lacking, self._solved(lacking), strict=True))
        return [self.packed[area] for area in areas]

    def hexes_in(self, area: Area) -> Hexes:
        """Any area that the program's builder has made, in this position."""
        if area not in self._known:
            hexes = self.layout.unpack(self.planes_of([area])[0]) if area.mask is None else area.mask.view()
            self._known[area] = read_only(hexes)
        return self._known[area]

    def units_in(self, area: Area | Roll) -> NDArray[np.bool_]:
        """For each unit of any side, whether it stands in the area, or is on the roll."""
        if isinstance(area, Roll):
            return bits_at(self._bits_of(area), np.arange(len(self.position), dtype=np.int32))
        if area.mask is not None:
            return area.mask.take(self.stations) & (self.stations >= 0)
        return bits_at(self.planes_of([area])[0], self.slots)

    def open_links(self, links: Links) -> Plane:
        """A bit for each link, which is set if a unit has opened it."""
        return self._bits_of(links)

    def _bits_of(self, node: Links | Roll) -> Plane:
        if node not in self._known:
            self._known[node] = self._solved([node]).ravel()
        return self._known[node]

    def tracer(self, way: Way) -> Tracer:
        if way not in self._known:
            self.planes_of([area for area in way.inputs if isinstance(area, Area) and area.mask is None])
            links = self.open_links(way.links) if way.links else np.empty(0, np.int64)
            planner, own = self.conditions.variant.planner, not self.conditions.masks
            self._known[way] = Tracer(planner, way, self.hexes_in, links, own_markers=own)
        return self._known[way]

    def trace(self, way: Way, starts: Hexes, limit: Points | None = None) -> Costs:
        """The least cost of every hex by a way, from those of `starts` that are open."""
        open_starts = starts & self.hexes_in(way.open)
        return Costs(self.tracer(way), [(0, open_starts)], None if limit is None else way.units(limit))

    def costs_of(self, leg: Leg | Spread | Reached, *, unlimited: bool = False) -> Costs:
        """The least cost of every hex on a leg, or on the same leg without its limit."""
        return self.costs_from(leg.starts, leg.way, None if unlimited else leg.limit)

    def costs_from(self, starts: Starts, way: Way, limit: int | None) -> Costs:
        """The same from some open areas, within a limit that counts units of the way."""
        if (key := (starts, way, limit)) not in self._known:
            self.planes_of([area for area in (way.enter, *(area for _, area in starts)) if area.mask is None])
            self._known[key] = Costs(self.tracer(way), [(head, self.hexes_in(area)) for head, area in starts], limit)
        return self._known[key]


class Snapshot(Reading[Program]):
    """A reading that solves many areas at once. `planes` has a row for each of them."""

    def __init__(
        self, conditions: Conditions, position: NDArray[np.int64], areas: tuple[Area, ...], extras: Extras = NO_EXTRAS
    ) -> None:
        self.conditions, self.position, self.extras = conditions, position, extras
        with probe(conditions, position, areas, extras) as (space, _):
            self.slots, self.planes = space.slots[: len(position)].copy(), space.planes[space.plan.kept]
        self.packed = dict(zip(areas, self.planes, strict=True))
