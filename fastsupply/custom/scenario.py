"""A game of your own at one moment."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from operator import or_
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.masks import Hexes, Sides, reverse
from fastsupply.board.names import check_name
from fastsupply.board.steps import step_flags, step_pairs
from fastsupply.board.units import Units
from fastsupply.checks import choose, instance
from fastsupply.custom.language.arithmetic import Written, written
from fastsupply.custom.language.checked import CheckedRules, checked_rules
from fastsupply.custom.language.compiler import Compiler
from fastsupply.custom.language.expressions import Op, changeable_names
from fastsupply.custom.language.limits import MAX_MARKERS, MAX_PROPERTIES, MAX_SIDES
from fastsupply.custom.language.names import Names
from fastsupply.custom.language.program import Program
from fastsupply.custom.language.roster import misplaced, properties_read
from fastsupply.custom.language.rules import Rules, by_name, distinct_names
from fastsupply.custom.language.side_rules import SideRules
from fastsupply.custom.looks import checked_looks
from fastsupply.custom.supply import Supply
from fastsupply.engine.program import Live
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.game.events import NOTHING_HAPPENS, Event, WhatIf
from fastsupply.game.hazards import LOST_SOURCES, Hazard, bridges, marker_of
from fastsupply.game.prices import Priced
from fastsupply.game.scenario import Scenario as BaseScenario
from fastsupply.lazy import cached
from fastsupply.render.shapes import BADGE_SHAPES, HEX_SHAPES, LINE_SHAPES
from fastsupply.values import read_only


def checked_property(name: str, value: Any) -> Written:
    if type(value) is bool or (type(value) is int and abs(value) < 2**63):
        return value
    try:
        checked = written(value)
        if isinstance(checked, str) and checked.strip():
            check_name("text", checked)
    except ScenarioError as error:
        raise ScenarioError(f"{name}: {error}") from None
    return value if type(value) is type(checked) and value == checked else checked


def check_property_names(names: Iterable[str]) -> None:
    for name in distinct_names("units' properties", names, MAX_PROPERTIES):
        if fold(name) in (*Units.argument_names, "self"):
            raise ScenarioError(f"units: {shown(name)} cannot be the name of a property")


class Scenario(BaseScenario[Supply]):
    """A map, its units and markers, and the rules by which they trace supply. `replace` makes the next one.

    `markers` read back as bool [rows, columns], and `hexside_markers` as bool [rows, columns, 6].
    `looks` says how pictures draw the scenario's names, as a file's `[looks]` does.
    `warnings` are about rules that are valid but look mistaken.
    """

    rules: Rules
    markers: Mapping[str, Hexes]
    hexside_markers: Mapping[str, NDArray[np.bool_]]
    looks: Mapping[str, Mapping[str, str]]
    warnings: tuple[str, ...]
    checked: CheckedRules
    _telling: list[str]
    rules_key = "custom"
    bridge_marker = "blown_bridges"
    result = Supply
    one_way_markers = True
    sends_anywhere = False
    shares_solvers = True

    def __init__(
        self,
        map: Map,
        units: Units,
        *,
        rules: Rules,
        sides: Iterable[str],
        sources: Mapping[str, Any] | None = None,
        markers: Mapping[str, Any] | None = None,
        hexside_markers: Mapping[str, Any] | None = None,
        weather: str | None = None,
        title: str = "",
        what_if: WhatIf = NOTHING_HAPPENS,
        looks: Mapping[str, Any] | None = None,
    ) -> None:
        self.initialise_board(map, units, title)
        instance("rules", rules, Rules)
        grid, sides = map.grid, distinct_names("sides", sides, MAX_SIDES)
        if not sides:
            raise ScenarioError("sides: there must be at least one")
        check_property_names(units.properties)
        self.initialise(rules=rules, sides=sides, weathers=rules.weathers)
        self.initialise_forces(units, dict.fromkeys(units.properties, checked_property), sources, what_if)
        self.initialise(
            weather=_chosen_weather(weather, rules.weathers),
            markers=by_name("markers", markers, MAX_MARKERS, lambda hexes: hex_mask(grid, hexes)),
            hexside_markers=by_name(
                "hexside_markers", hexside_markers, MAX_MARKERS, lambda steps: step_flags(grid, step_pairs(grid, steps))
            ),
        )
        names, origin = self._names(), f"{rules.origin}: " if rules.origin else ""
        with self._in_rules_file():
            self.initialise(checked=checked_rules(rules, names, sides, self.units))
            for case, settled in self.checked.settled.items():
                with self.checked.naming(*case):
                    self._check_prices(settled)
        for number, event in enumerate(self.what_if.events, 1):
            if event.marker is not None:
                with located(f"what_if.events #{number}"):
                    if not self.marker_masks():
                        raise ScenarioError(f"neither [markers] nor [hexside_markers] defines {shown(event.marker)}")
                    marker_of(event, self.marker_masks())
        self._note_properties(properties_read(self.checked.book.mentions))
        self.initialise(looks=checked_looks(looks, self._shapes_by_name()))
        self.initialise(warnings=(*(origin + each for each in self.checked.warnings), *misplaced(self.units, grid)))

    def _note_properties(self, read: set[str]) -> None:
        """A search may give a unit any property that the rules read, even if no unit has it yet."""
        names = {name: name.replace("-", "_") for name in read} | {fold(name): name for name in self.units.properties}
        names = {key: name for key, name in names.items() if key not in ("side", "combat", "zoc")}
        checks = {name: checked_property for key, name in sorted(names.items()) if key != "id"}
        self.initialise(unit_checks=checks, _telling=sorted(name for key, name in names.items() if key in read))

    def telling_properties(self, unit: int) -> Collection[str]:
        return self._telling

    def _names(self) -> Names:
        names = Names()
        names.add("map.terrain", Op.TERRAIN, self.map.terrain_names)
        names.add("map.routes", Op.ROUTE, self.map.route_names)
        names.add("map.hexsides", Op.HEXSIDE, self.map.hexside_names)
        names.add("map.links", Op.LINK, self.map.links)
        names.add("map.places", Op.PLACE, self.map.grid.places)
        names.add("markers", Op.MARKER, self.markers)
        names.add("hexside_markers", Op.HEXSIDE_MARKER, self.hexside_markers)
        if LOST_SOURCES in (*self.markers, *self.hexside_markers):
            raise ScenarioError(f"markers: {LOST_SOURCES!r} is the marker that what-ifs set; choose another name")
        return names

    def _shapes_by_name(self) -> Iterator[tuple[Iterable[str], Collection[str]]]:
        """The names that may be given a look, and the shapes that suit them."""
        yield (*self.map.terrain_names, *self.markers, *(leg.name for leg in self.rules.legs)), HEX_SHAPES
        yield (*self.map.route_names, *self.map.hexside_names, *self.map.links), LINE_SHAPES
        yield (*self.hexside_markers, *(grade.name for grade in self.rules.grades)), BADGE_SHAPES
        yield self.sides, ()

    def _in_rules_file(self) -> AbstractContextManager[None]:
        return located(self.rules.origin) if self.rules.origin else nullcontext()

    def _compiler(self, rules: SideRules, live: Live | None = None) -> Compiler:
        build = self.builder(live)
        return Compiler(self, rules, build, self.unless_lost(build, build.hexes(self.sources[rules.side])))

    def _check_prices(self, rules: SideRules) -> None:
        if rules.doubtful_tables:
            compiler = self._compiler(rules)
            for name in rules.doubtful_tables:
                compiler.prices(name)

    def program(self, side: str, live: Live | None = None) -> Program:
        rules = self.checked.of(self.side_named(side), self.weather)
        with self._in_rules_file():
            return Program.of(self._compiler(rules, live))

    @cached
    def needs(self) -> NDArray[np.bool_]:
        return read_only(np.any([self.checked.of(side, self.weather).needy for side in self.sides], axis=0))

    def standing_room(self, side: str) -> Hexes:
        self.checked.book.check_stand()
        rules = self.checked.of(side, self.weather)
        return self._compiler(rules).hexes(rules.stand).fixed

    @property
    def assumes_room(self) -> bool:
        return not self.checked.book.has_own_stand

    def marker_masks(self) -> Mapping[str, NDArray[np.bool_]]:
        return {**self.markers, **self.hexside_markers}

    def with_markers(self, masks: Mapping[str, NDArray[np.bool_]]) -> Self:
        kinds = {"markers": self.markers, "hexside_markers": self.hexside_markers}
        return self.replace(**{key: {name: masks.get(name, now[name]) for name in now} for key, now in kinds.items()})

    def named_costs(self, program: Program, name: str) -> Priced:
        return program.compiler.prices(choose("cost table", name, self.rules.costs))

    def _either_way(self, names: Iterable[str]) -> Sides:
        steps = reduce(or_, map(self.map.steps_named, names), np.zeros(self.map.grid.shape, np.uint8))
        return steps | reverse(self.map.grid, steps)

    def hazard(self, event: Event) -> Hazard:
        hazard, book = self._hazard(event), self.checked.book
        name = "source" if hazard.marker == LOST_SOURCES else hazard.marker
        if name not in changeable_names(book.deciding()):
            raise ScenarioError(
                f"no rule that decides supply reads `{name}`, so {event.kind} would change nothing;"
                " name a marker that the rules read, with set-marker or clear-marker"
            )
        moves = any(each.kind in ("move", "arrive", "advance") for each in self.what_if.events)
        if moves and name in changeable_names(book.stand.walk()):
            raise ScenarioError(
                f"`stand` reads `{name}`, which this event changes, so the events that move units would have no"
                f" fixed choice of hexes; leave `{name}` out of `stand`"
            )
        return hazard

    def _hazard(self, event: Event) -> Hazard:
        if event.kind == "blow-bridge":
            rivers = [name for name in self.map.hexside_names if "river" in fold(name)]
            routes, waters = self._either_way(self.map.route_names), self._either_way(rivers)
            hazard = Hazard(self.bridge_marker, bridges(self.map.grid, event, routes, waters))
        else:
            hazard = super().hazard(event)
        if event.marker is not None or hazard.marker == LOST_SOURCES:
            return hazard
        key = "markers" if hazard.places.ndim == 1 else "hexside_markers"
        for name in getattr(self, key):
            if fold(name) == fold(hazard.marker):
                return hazard._replace(marker=name)
        raise ScenarioError(
            f"{event.kind} {'sets' if hazard.value else 'clears'} the marker {hazard.marker}, which [{key}] does not define"
        )


def _chosen_weather(weather: str | None, weathers: tuple[str, ...]) -> str:
    if weather is None or (isinstance(weather, str) and not weather):  # as `replace` passes on, if there was none
        return weathers[0] if weathers else ""
    with located("weather"):
        if not weathers:
            raise ScenarioError(f"{shown(weather)} is not listed, since supply.weathers is empty")
        return choose("weather", weather, weathers)
