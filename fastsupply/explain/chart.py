"""A program's areas as the explainer walks them, and as the tables of kernels/obstacles.py."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.stages.lists import NO_HUBS, NO_LINKS, hub_graph, link_graph
from fastsupply.engine.program import Area, Links, Way
from fastsupply.engine.program.areas import (
    And,
    AnyOf,
    Described,
    Holding,
    Marked,
    Near,
    Not,
    Or,
    Sources,
    Unknown,
    in_order,
)
from fastsupply.engine.program.legs import Reached, Spread, Starts
from fastsupply.engine.solving.variants import Variant
from fastsupply.explain.phrases import Efforts
from fastsupply.kernels import obstacles as kernel
from fastsupply.kernels.lists import NO_LIMIT
from fastsupply.lazy import cached


def is_leg(area: Area) -> bool:
    return isinstance(area, Reached) and not area.about.is_hop


def starts_of(area: Area) -> Starts:
    """Where the search goes on from a leg, a `near`, an `any` or a circle's unknown."""
    if isinstance(area, Reached):
        return area.starts
    return ((0, area.value if isinstance(area, Unknown) else area.inputs[0]),)


class Chart:
    """An area is *leading* if it can hold thanks to a leg or a source. A path goes back through leading areas."""

    def __init__(self, variant: Variant, rivals: dict[str, str]) -> None:
        self.program, self._layout, self.rivals = variant.program, variant.planner.layout, rivals
        self.build, tests = self.program.builder, [area for area, _ in variant.planner.reads]
        self.stand = self.program.stand or self.build.hexes(self.program.land)
        self.last_legs: dict[Area, tuple[Area, ...]] = {}  # by leading area, the legs that a path meets first
        self._parts: dict[Area, list[Area]] = {}
        self._opens: set[Area] = set()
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
        self.links = list(dict.fromkeys(way.links for way in self._ways() if way.links))
        self.nodes: list[Area | Links] = [*self.areas, *self.links]
        self._graphs = {links: link_graph(self._layout, links) for links in self.links}
        self._both_ways: dict[Way, tuple[Way, Way]] = {}
        self._has_relays: dict[Area, bool] = {}
        self._efforts: dict[Any, NDArray[np.int64]] = {}

    def note(self, areas: Sequence[Area]) -> None:
        """Find which of these areas, and of all that they depend on, are leading."""
        for area in in_order(areas):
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
            parts, stack = list[Area](), list(area.inputs[::-1])
            while stack:
                if type(each := stack.pop()) is type(area) and each not in self._opens:
                    stack += each.inputs[::-1]
                else:
                    parts.append(each)
            self._parts[area] = list(dict.fromkeys(parts))
        return self._parts[area]

    def _is_passage(self, area: Area) -> bool:
        return isinstance(area, Reached | Unknown | AnyOf) and area in self.last_legs

    def is_wide(self, area: Area) -> bool:
        """Whether it is an `any` or a long `near` that no path goes through. The search takes one for a single deed."""
        is_long = isinstance(area, Reached) and isinstance(area.inputs[0], Spread)
        return (is_long or isinstance(area, AnyOf)) and area not in self.last_legs

    def _ways(self) -> Iterator[Way]:
        return (area.way for area in self.passages if isinstance(area, Reached))

    def _needed_by(self, area: Area) -> list[Area]:
        if self.is_wide(area):
            self.inverses[area] = ~starts_of(area)[0][1]
            return [starts_of(area)[0][1], self.inverses[area]]
        if not self._is_passage(area):
            return [] if isinstance(area, Spread) else self.parts(area)
        inputs: list[Any] = area.way.inputs if isinstance(area, Reached) else []
        return [start for _, start in starts_of(area)] + [
            each.cut if isinstance(each, Links) else each for each in inputs
        ]

    def _role(self, area: Area) -> int:
        if area not in self.last_legs:
            return kernel.LOCAL
        is_special = isinstance(area, And) and set(self.parts(area)) - self._opens - self.last_legs.keys()
        return kernel.RELAYING if is_special and self.last_legs[area] else kernel.LEADING

    def has_relays(self, passage: Area) -> bool:
        """Whether a passage has special starts, such as relays or ports, that other legs feed."""
        if passage not in self._has_relays:
            stack, self._has_relays[passage] = [start for _, start in starts_of(passage)], False
            while stack and not self._has_relays[passage]:
                if (area := stack.pop()) in self.last_legs and not self._is_passage(area):
                    self._has_relays[passage] = self._role(area) == kernel.RELAYING
                    stack += self.parts(area)
        return self._has_relays[passage]

    @cached
    def relays(self) -> NDArray[np.bool_]:
        """The friendly units that could supply others by moving."""
        movable = (area for area in self.areas if isinstance(area, Holding) and self.deed_keys(area, 1) == ("move",))
        return reduce(or_, (area.units[:-2] for area in movable), np.zeros_like(self.program.friendly))

    def both_ways(self, way: Way) -> tuple[Way, Way]:
        """A way through the hexes that it may both enter and leave, and the same backwards."""
        if way not in self._both_ways:
            steps, passing = way.priceless.prices[0][1], way.enter & way.leave
            self._both_ways[way] = self.build.way(steps, open=passing), self.build.way(steps.reversed(), open=passing)
        return self._both_ways[way]

    def banks(self, links: Links) -> NDArray[np.int32]:
        return self._graphs[links].banks

    def _is_hostile(self, holding: Holding) -> bool:
        return not (holding.units[-1] or (holding.units[:-2] & self.program.friendly).any())

    @cached
    def tables(self) -> dict[str, Any]:
        """The fields of a `Maze` that no position changes."""
        rows, parts, masks = [], list[int](), list[Any]()
        passages, kins = {area: number for number, area in enumerate(self.passages)}, dict[str, int]()
        for area in self.areas:
            operation, detail, first = kernel.ATOM, -1 - self.numbers[area], len(parts)
            if area in passages:
                operation, detail = kernel.PASSAGE, passages[area]
            elif isinstance(area, Holding):
                detail = kernel.REMOVAL if self._is_hostile(area) else kernel.ARRIVAL
            elif isinstance(area, Marked):
                detail = kins.setdefault(min(area.name, self.rivals.get(area.name, area.name)), len(kins) + 2)
            elif isinstance(area, Near):
                operation, detail = kernel.NEAR_OR_IN if area.itself else kernel.NEAR, len(masks)
                masks.append(area.steps)
            elif isinstance(area, And | Or | Not | Described) and not self.is_wide(area):
                operation = {Or: kernel.ANY, Not: kernel.NOT}.get(type(area), kernel.ALL)
            if operation not in (kernel.ATOM, kernel.PASSAGE):  # what cannot change comes first, to fail quickly
                parts += [self.numbers[part] for part in sorted(self.parts(area), key=lambda part: part.mask is None)]
            rows.append((operation, first, len(parts), detail, self._role(area)))
        rows += [(kernel.ATOM, 0, 0, len(kins) + 2, kernel.LOCAL)] * len(self.links)
        ways = {way: self._way_fields(way, masks) for way in dict.fromkeys(self._ways())}
        return {
            "strips": self._layout.strips,
            "nodes": np.array(rows, np.int32),
            "parts": np.array(parts, np.int32),
            "masks": [kernel.Bytes(at=np.ascontiguousarray(mask)) for mask in masks],
            "passages": [self._passage(area, ways) for area in self.passages],
            "stand": self.numbers[self.stand],
        }

    def _way_fields(self, way: Way, masks: list[Any]) -> dict[str, Any]:
        number, rows = self.numbers, []
        for price, steps in way.prices:
            sides = [self.build.everywhere] * 6 if steps.is_fixed else steps.by_side
            rows.append([price, len(masks), *(number[side] for side in sides)])
            masks.append(steps.mask)
        fields = {"enter": number[way.enter], "leave": number[way.leave], "steps": np.array(rows, np.int64)}
        if way.hubs:
            fields |= {"hubs": hub_graph(self._layout, way.hubs), "open_ports": number[way.open_ports]}
        if links := way.links:
            opened = self.links.index(links)
            fields |= {"links": self._graphs[links], "opened": opened, "transport": len(number) + opened}
            fields |= {"cut": number[links.cut], "banks_that_cut": links.banks_that_cut}
        return fields

    def _passage(self, area: Area, ways: dict[Way, dict[str, Any]]) -> kernel.Passage:
        fields = {"links": NO_LINKS, "hubs": NO_HUBS, "enter": self.numbers[self.build.everywhere]}
        if isinstance(area, Reached):
            fields |= ways[area.way] | {"bound": NO_LIMIT if area.bound is None else area.bound}
        starts = np.array([(head, self.numbers[start]) for head, start in starts_of(area)], np.int64)
        return kernel.Passage.partly(area=self.numbers[area], starts=starts, anywhere=isinstance(area, AnyOf), **fields)

    def deed_keys(self, area: Area, value: int) -> tuple[str, ...]:
        """The keys of an `Efforts` that may allow giving an area this value. The first that is there decides."""
        if isinstance(area, Marked):
            return area.name, "marker"
        if isinstance(area, Holding) and self._is_hostile(area):
            return () if value else ("remove",)
        if isinstance(area, Holding):
            return ("place" if area.units[-1] else "move",) if value else ()
        inside = in_order([area]) if area in self.inverses else []
        keys = (key for each in inside if isinstance(each, Marked | Holding) for key in self.deed_keys(each, value))
        return tuple(key for key in keys if key not in ("place", "move"))

    def efforts(self, table: Efforts) -> NDArray[np.int64]:
        """By node and value, the effort of that deed, or -1 if the table does not allow it."""
        if (key := tuple(table.items())) not in self._efforts:
            keys = [self.deed_keys(area, value) for area in self.areas for value in (0, 1)]
            keys += [("transport",)] * 2 * len(self.links)
            self._efforts[key] = np.array([next((table[k] for k in each if k in table), -1) for each in keys], np.int64)
        return self._efforts[key]
