"""A program's areas as the explainer walks them, and as the tables of kernels/obstacles.py."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.stages.graphs import NO_ARCS, NO_HUBS, NO_LINKS, arc_graph, hub_graph, link_graph
from fastsupply.engine.planning.stages.wiring import PricedArcs
from fastsupply.engine.program import Area, Links, Way, areas
from fastsupply.engine.program.areas import And, AnyOf, Described, Holding, Marked, Near, Not, Or, Sources, Unknown
from fastsupply.engine.program.legs import Reached, Spread, Starts
from fastsupply.engine.solving.variants import Variant
from fastsupply.explain.phrases import Efforts
from fastsupply.kernels import obstacles as kernel
from fastsupply.kernels.lists import NO_LIMIT
from fastsupply.lazy import cached


def is_leg(area: Area) -> bool:
    return isinstance(area, Reached) and not area.about.is_hop


def starts_of(area: Area) -> Starts:
    """The areas where a passage starts, each with what it has already spent there."""
    if isinstance(area, Reached):
        return area.starts
    return ((0, area.value if isinstance(area, Unknown) else area.inputs[0]),)


class Chart:
    """An area is *leading* if it can hold thanks to a leg or a source, and a path goes back through such areas.

    A *passage* is a leading area that may start in another hex: a leg, a `near`, an `any` or a circle's unknown.
    Setting a marker clears its entry in `rivals`.
    """

    def __init__(self, variant: Variant, rivals: dict[str, str], tests: Sequence[Area]) -> None:
        self.program = variant.program
        self.build = self.program.builder
        self.rivals = rivals
        self._layout = variant.planner.layout
        self.stand = self.program.stand or self.build.hexes(self.program.land)
        self.last_legs: dict[Area, tuple[Area, ...]] = {}  # by leading area, the legs that a path meets first
        self._parts: dict[Area, list[Area]] = {}
        self._opens: set[Area] = set()  # for each leg, the hexes that are not blocked
        self.note(tests)
        for name, layer in self.program.layers.items():
            layer.named(name)
        self.inverses: dict[Area, Area] = {}  # for each wide area, the hexes where its input does not hold
        self.numbers: dict[Area, int] = {}
        stack = [self.build.everywhere, self.stand, *tests]
        while stack:
            if (area := stack.pop()) not in self.numbers:
                self.numbers[area] = len(self.numbers)
                stack += self._needed_by(area)
        self.areas = tuple(self.numbers)
        self.passages = [area for area in self.areas if self._is_passage(area)]
        self._ways = list(dict.fromkeys(area.way for area in self.passages if isinstance(area, Reached)))
        self.links = list(dict.fromkeys(way.links for way in self._ways if way.links))
        self.nodes: list[Area | Links] = [*self.areas, *self.links]
        self.graphs = {links: link_graph(self._layout, links) for links in self.links}
        self._both_ways: dict[Way, tuple[Way, Way]] = {}
        self._special_starts: dict[Area, list[Area]] = {}
        self._efforts: dict[Any, NDArray[np.int64]] = {}

    def note(self, tests: Sequence[Area]) -> None:
        """Find which of these tests, and of all that they depend on, are leading."""
        for area in areas.in_order(tests):
            if isinstance(area, Reached):
                self._opens.add(area.way.open)
            if isinstance(area, Unknown | Sources) or (isinstance(area, Area) and is_leg(area)):
                self.last_legs[area] = () if isinstance(area, Sources) else (area,)
            elif isinstance(area, And | Or | Described | AnyOf):
                inner = area.inputs if isinstance(area, And | Or) else [start for _, start in starts_of(area)]
                if legs := [self.last_legs[each] for each in inner if each in self.last_legs]:
                    self.last_legs[area] = tuple(dict.fromkeys(chain(*legs)))

    def parts(self, area: Area) -> list[Area]:
        """The operands of a whole run of `&` or of `|`, in order. Any other area has one part."""
        if not isinstance(area, And | Or):
            return list(area.inputs[:1])
        if area not in self._parts:
            parts: list[Area] = []
            stack = list(area.inputs[::-1])
            while stack:
                if type(each := stack.pop()) is type(area) and each not in self._opens:
                    stack += each.inputs[::-1]
                else:
                    parts.append(each)
            self._parts[area] = list(dict.fromkeys(parts))
        return self._parts[area]

    def _is_passage(self, area: Area) -> bool:
        return isinstance(area, Reached | Unknown | AnyOf) and area in self.last_legs

    def _is_wide(self, area: Area) -> bool:
        """Whether it is an `any` or a long `near` that no path goes through. The search prices it as one deed."""
        is_long = isinstance(area, Reached) and isinstance(area.inputs[0], Spread)
        return (is_long or isinstance(area, AnyOf)) and area not in self.last_legs

    def _needed_by(self, area: Area) -> list[Area]:
        if self._is_wide(area):
            self.inverses[area] = ~starts_of(area)[0][1]
            return [starts_of(area)[0][1], self.inverses[area]]
        if not self._is_passage(area):
            return [] if isinstance(area, Spread) else self.parts(area)
        inputs: list[Any] = area.way.inputs if isinstance(area, Reached) else []
        needs = [each.cut if isinstance(each, Links) else each for each in inputs]
        return [start for _, start in starts_of(area)] + needs

    def _role(self, area: Area) -> int:
        if area not in self.last_legs:
            return kernel.LOCAL
        is_special = isinstance(area, And) and set(self.parts(area)) - self._opens - self.last_legs.keys()
        return kernel.RELAYING if is_special and self.last_legs[area] else kernel.LEADING

    def special_starts(self, passage: Area) -> list[Area]:
        """The starts of a passage that need both another leg and something in the hex, such as a relay or a port."""
        if passage not in self._special_starts:
            seen: dict[Area, None] = {}
            stack = [start for _, start in starts_of(passage)]
            while stack:
                if (area := stack.pop()) in self.last_legs and area not in seen and not self._is_passage(area):
                    seen[area] = None
                    stack += self.parts(area)
            self._special_starts[passage] = [area for area in seen if self._role(area) == kernel.RELAYING]
        return self._special_starts[passage]

    @cached
    def relays(self) -> NDArray[np.intp]:
        """The friendly units that could supply others by moving."""
        movable = (area for area in self.areas if isinstance(area, Holding) and self._deed_keys(area, 1) == ("move",))
        return np.flatnonzero(np.any([area.units[:-2] for area in movable], axis=0))  # the last two are trial units

    def both_ways(self, way: Way) -> tuple[Way, Way]:
        """A way through the hexes that it may both enter and leave, and the same backwards."""
        if way not in self._both_ways:
            steps = way.priceless.prices[0][1]
            passing = way.enter & way.leave
            self._both_ways[way] = self.build.way(steps, open=passing), self.build.way(steps.reversed(), open=passing)
        return self._both_ways[way]

    def _is_hostile(self, holding: Holding) -> bool:
        return not (holding.units[-1] or (holding.units[:-2] & self.program.friendly).any())

    @cached
    def tables(self) -> dict[str, Any]:
        """The fields of a `Maze` that no position changes."""
        rows: list[tuple[int, ...]] = []
        parts: list[int] = []
        masks: list[Any] = []
        kins: dict[str, int] = {}  # a marker and its rival are one kin; 0 and 1 are REMOVAL and ARRIVAL
        passages = {area: (kernel.PASSAGE, number) for number, area in enumerate(self.passages)}
        for area in self.areas:
            first = len(parts)
            operation, detail = passages.get(area) or self._node(area, kins, masks)
            if operation not in (kernel.ATOM, kernel.PASSAGE):  # fixed parts come first, so that a search fails early
                parts += [self.numbers[part] for part in sorted(self.parts(area), key=lambda part: part.mask is None)]
            rows.append((operation, first, len(parts), detail, self._role(area)))
        rows += [(kernel.ATOM, 0, 0, len(kins) + 2, kernel.LOCAL)] * len(self.links)
        ways = {way: self._way_fields(way, masks) for way in self._ways}
        return {
            "strips": self._layout.strips,
            "nodes": np.array(rows, np.int32),
            "parts": np.array(parts, np.int32),
            "masks": [kernel.Bytes(at=np.ascontiguousarray(mask)) for mask in masks],
            "passages": [self._passage(area, ways) for area in self.passages],
            "stand": self.numbers[self.stand],
        }

    def _node(self, area: Area, kins: dict[str, int], masks: list[Any]) -> tuple[int, int]:
        """The OPERATION and DETAIL of an area's row. This adds to `kins` and `masks` whatever the row refers to."""
        if isinstance(area, Holding):
            return kernel.ATOM, kernel.REMOVAL if self._is_hostile(area) else kernel.ARRIVAL
        if isinstance(area, Marked):
            return kernel.ATOM, kins.setdefault(min(area.name, self.rivals.get(area.name, area.name)), len(kins) + 2)
        if isinstance(area, Near):
            masks.append(area.steps)
            return kernel.NEAR_OR_IN if area.itself else kernel.NEAR, len(masks) - 1
        if isinstance(area, And | Or | Not | Described) and not self._is_wide(area):
            return {Or: kernel.ANY, Not: kernel.NOT}.get(type(area), kernel.ALL), 0
        return kernel.ATOM, -1 - self.numbers[area]

    def _way_fields(self, way: Way, masks: list[Any]) -> dict[str, Any]:
        number = self.numbers
        rows = []
        for price, steps in way.prices:
            sides = [self.build.everywhere] * 6 if steps.is_fixed else steps.gates
            rows.append([price, len(masks), *(number[side] for side in sides)])
            masks.append(steps.mask)
        fields = {"enter": number[way.enter], "leave": number[way.leave], "steps": np.array(rows, np.int64)}
        everywhere = self.build.everywhere
        arcs = [
            PricedArcs(price, pairs, *(number[everywhere if each.is_all else each] for each in ends))
            for price, (pairs, *ends) in way.arcs
        ]
        fields |= {
            "arcs": arc_graph(self.build.grid.size, arcs, way.all_prices),
            "arc_prices": np.array(way.all_prices, np.int64),
        }
        if way.hubs:
            fields |= {"hubs": hub_graph(self._layout, way.hubs), "open_ports": number[way.open_ports]}
        if links := way.links:
            opened = self.links.index(links)
            fields |= {"links": self.graphs[links], "opened": opened, "transport": len(number) + opened}
            fields |= {"cut": number[links.cut], "banks_that_cut": links.banks_that_cut}
        return fields

    def _passage(self, area: Area, ways: dict[Way, dict[str, Any]]) -> kernel.Passage:
        fields = {"links": NO_LINKS, "hubs": NO_HUBS, "arcs": NO_ARCS, "enter": self.numbers[self.build.everywhere]}
        if isinstance(area, Reached):
            fields |= ways[area.way] | {"bound": NO_LIMIT if area.bound is None else area.bound}
        starts = np.array([(head, self.numbers[start]) for head, start in starts_of(area)], np.int64)
        return kernel.Passage.partly(area=self.numbers[area], starts=starts, anywhere=isinstance(area, AnyOf), **fields)

    def _deed_keys(self, area: Area, value: int) -> tuple[str, ...]:
        """The keys of an `Efforts` that may allow giving an area this value. The first one listed decides."""
        if isinstance(area, Marked):
            return f"marker:{area.name}", "marker"
        if isinstance(area, Holding) and self._is_hostile(area):
            return () if value else ("remove",)
        if isinstance(area, Holding):
            return ("place" if area.units[-1] else "move",) if value else ()
        inside = areas.in_order([area]) if area in self.inverses else []
        keys = (key for each in inside if isinstance(each, Marked | Holding) for key in self._deed_keys(each, value))
        return tuple(key for key in keys if key not in ("place", "move"))

    def efforts(self, table: Efforts) -> NDArray[np.int64]:
        """By node and value, the effort of that deed, or -1 if the table does not allow it."""
        if (key := tuple(table.items())) not in self._efforts:
            keys = [self._deed_keys(area, value) for area in self.areas for value in (0, 1)]
            keys += [("transport",)] * 2 * len(self.links)
            self._efforts[key] = np.array([next((table[k] for k in each if k in table), -1) for each in keys], np.int64)
        return self._efforts[key]
