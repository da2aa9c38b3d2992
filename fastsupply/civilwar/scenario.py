"""A Civil War game at one moment."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import directions
from fastsupply.board.map import Hexside, Map, Terrain
from fastsupply.board.masks import Hexes
from fastsupply.board.steps import hexside_pairs
from fastsupply.board.units import Units, a_name, count_up_to, one_of
from fastsupply.checks import by_key, choose, instance, listed, whole_number
from fastsupply.civilwar.carriers import Carriers
from fastsupply.civilwar.chains import NAVIGABLE, Program, chains
from fastsupply.civilwar.rules import AFLOAT, HEADQUARTERS, KINDS, MAX_POINTS, SIDES, STEPS, STORES, TRANSPORTS, Rules
from fastsupply.civilwar.supply import Supply
from fastsupply.civilwar.tables import checked_tables, none_if_empty
from fastsupply.engine.program import Live
from fastsupply.errors import ScenarioError, located
from fastsupply.game.events import NOTHING_HAPPENS, Event, WhatIf
from fastsupply.game.hazards import Hazard
from fastsupply.game.placing import moved_units
from fastsupply.game.prices import Priced
from fastsupply.game.scenario import Scenario as BaseScenario
from fastsupply.game.scenario import every_side, hexes_by_side
from fastsupply.lazy import cached
from fastsupply.wording import counted

HEX_MARKERS = ("rail_cuts", "captured", "blockaded", "town_and_port", "west_edge_towns")
_COUNT = count_up_to(MAX_POINTS)
UNIT_CHECKS = {"kind": one_of(KINDS), "strength": _COUNT, "points": _COUNT, "capacity": _COUNT, "carrier": a_name}
UNIT_PROPERTIES = (*UNIT_CHECKS, "hexside")  # whose check needs the map
_STANDARD_RULES = Rules()


def _points(value: Any) -> int:
    return whole_number("points", value, 0, MAX_POINTS)


def _points_by(what: str, given: Any, key_of: Callable[[Any], Any]) -> Mapping[Any, int]:
    entries = by_key(what, none_if_empty(given), key_of, _points)
    return MappingProxyType({key: points for key, points in entries.items() if points})


def checked_steps(given: Any) -> tuple[str, ...]:
    """Take the name of one step of a turn, or of several, and return them in the order of play."""
    given = [given] if isinstance(given, str) else listed("steps", given, 1000)
    names = {choose("step", name, STEPS) for name in given}
    return tuple(step for step in STEPS if step in names)


def _hexside(hexmap: Map, what: str, given: Any) -> tuple[int, int]:
    pairs = hexside_pairs(hexmap.grid, given if isinstance(given, str) else np.array([given]))
    if len(pairs) != 1:
        raise ScenarioError(f"{what} must be one hexside, as in 1537/1637")
    return hexmap.present_hex(pairs[0, 0]), hexmap.present_hex(pairs[0, 1])


class Scenario(BaseScenario[Supply]):
    """A map, its units, each side's points, and the game's tables. It never changes: `replace` makes the next one."""

    max_hexes = 20_000_000
    rules_key = "civil-war"
    bridge_marker = "blown_bridges"
    result = Supply
    shares_solvers = True
    batch_work = 2**15
    sides = SIDES
    hex_markers = HEX_MARKERS[:3]
    rival_markers = MappingProxyType({f"{one}_control": f"{other}_control" for one, other in (SIDES, SIDES[::-1])})
    control: Mapping[str, Hexes]
    rail_cuts: Hexes
    captured: Hexes
    blockaded: Hexes
    town_and_port: Hexes
    west_edge_towns: Hexes
    tables: Mapping[str, Any]
    pool: Mapping[str, int]
    rail_used: Mapping[str, int]
    dropped: Mapping[int, int]
    broadcasts: Mapping[str, int]
    turn: int
    rules: Rules
    played: Mapping[str, tuple[str, ...]]
    received: Mapping[str, int]
    unit_kinds: NDArray[np.str_]
    carriers: Carriers

    def __init__(
        self,
        map: Map,
        units: Units,
        *,
        sources: Mapping[str, Any] | None = None,
        control: Mapping[str, Any] | None = None,
        rail_cuts: Any = (),
        captured: Any = (),
        blockaded: Any = (),
        town_and_port: Any = (),
        west_edge_towns: Any = (),
        tables: Mapping[str, Any] | None = None,
        pool: Mapping[str, int] | None = None,
        rail_used: Mapping[str, int] | None = None,
        dropped: Mapping[Any, int] | None = None,
        broadcasts: Mapping[str, int] | None = None,
        turn: int = 1,
        rules: Rules = _STANDARD_RULES,
        title: str = "",
        what_if: WhatIf = NOTHING_HAPPENS,
        played: Mapping[str, Any] | None = None,
        received: Mapping[str, int] | None = None,
    ) -> None:
        self.initialise_board(map, units, title)
        self.initialise_forces(units, UNIT_CHECKS | {"hexside": partial(_hexside, map)}, sources, what_if)
        grid = map.grid

        def unit_id(name: Any) -> str:
            return units.id[units.index(name)]

        self.initialise(
            control=hexes_by_side("control", control, SIDES, grid),
            tables=checked_tables(tables),
            turn=whole_number("turn", turn, 1, MAX_POINTS),
            rules=instance("rules", rules, Rules),
            unit_kinds=np.array([kind or "combat" for kind in self.units.get("kind")], str),
            pool=every_side("pool", pool, SIDES, _points, 0),
            rail_used=every_side("rail_used", rail_used, SIDES, _points, 0),
            played=every_side("played", played, SIDES, checked_steps, ()),
            dropped=_points_by("dropped", dropped, map.present_hex),
            broadcasts=_points_by("broadcasts", broadcasts, unit_id),
            received=_points_by("received", received, unit_id),
        )
        markers = (rail_cuts, captured, blockaded, town_and_port, west_edge_towns)
        self.initialise_hex_sets(**dict(zip(HEX_MARKERS, markers, strict=True)))
        if (both := np.all(list(self.control.values()), axis=0)).any():
            raise ScenarioError(f"control: both sides hold {grid.label(both.argmax())}")
        for unit, properties in enumerate(zip(*(self.units.get(key) for key in UNIT_PROPERTIES[2:]), strict=True)):
            if self.unit_kinds[unit] != "combat" or any(properties):
                with located(f"unit {units.id[unit]!r}"):
                    self._check_unit(unit, *properties)
        carrier = np.array([units.index(name) if name else -1 for name in self.units.get("carrier")], np.int64)
        afloat = np.isin(self.unit_kinds, AFLOAT)
        self.initialise(carriers=Carriers(carrier, afloat, self.unit_kinds == "naval-transport"))

    def replace(self, **changes: Any) -> Self:
        """Return a new scenario with these arguments changed. A new `turn` begins with nothing played or received."""
        if "turn" in changes and whole_number("turn", changes["turn"], 1, MAX_POINTS) != self.turn:
            changes = {"played": None, "received": None} | changes
        if self.received and isinstance(changes.get("units"), Units) and changes["units"].id != self.units.id:
            ids = set(changes["units"].id)
            changes.setdefault("received", {name: points for name, points in self.received.items() if name in ids})
        return super().replace(**changes)

    def with_units(self, units: Units) -> Self:
        if berths := units.properties.get("hexside"):
            pairs = zip(berths, units.hex.tolist(), strict=True)
            kept = tuple(berth if berth and hex in (-1, *berth) else None for berth, hex in pairs)
            units = units if kept == berths else units.replace(hexside=kept)
        return self.replace(units=units)

    def moved(self, moves: Mapping[Any, Any]) -> Self:
        """Return a new scenario with some units elsewhere. `moves` maps a unit's id or index to its new hex.

        A transport that leaves both banks of its `hexside` takes the default hexside of its new hex.
        """
        return self.with_units(moved_units(self.map, self.units, moves))

    def follow_units(self, before: Units) -> None:
        units = self.units
        moved = np.flatnonzero(units.hex != before.hex)
        for unit in moved[np.isin(self.unit_kinds[moved], TRANSPORTS)].tolist():
            with located(f"unit {units.id[unit]!r}"):
                self._check_unit(unit, *(units.get(key)[unit] for key in UNIT_PROPERTIES[2:]))

    def _check_unit(self, unit: int, points: Any, capacity: Any, carrier: Any, berth: Any) -> None:
        units, grid, kind, hex = self.units, self.map.grid, self.unit_kinds[unit], int(self.units.hex[unit])
        if points and kind not in (*STORES, *TRANSPORTS):
            raise ScenarioError(f"a {kind} unit holds no points")
        capacity = self.tables.get("capacities", {}).get(kind) if capacity is None else capacity
        if points and capacity is not None and points > capacity:
            raise ScenarioError(f"it holds {counted(points, 'point')}, and its capacity is {capacity}")
        if carrier is not None:
            other = units.index(carrier)
            if self.unit_kinds[other] not in (*HEADQUARTERS, *TRANSPORTS) or units.side[other] != units.side[unit]:
                raise ScenarioError(f"its carrier {carrier!r} is not a friendly headquarters or transport")
        if berth is not None and kind not in TRANSPORTS:
            raise ScenarioError("only a transport stands on a hexside")
        if kind not in TRANSPORTS:
            return
        naval = kind == "naval-transport"
        water = "tidal" if naval else "navigable"
        sides = self.map.sides_with(Hexside.TIDAL_RIVER if naval else NAVIGABLE)
        if berth is not None and not sides.item(berth[0]) >> directions(grid, np.array([berth]))[0] & 1:
            hexside = "/".join(map(grid.label, berth))
            raise ScenarioError(f"this transport is off navigable water: {hexside} is not {water}")
        if berth is not None and hex >= 0 and hex not in berth:
            raise ScenarioError(f"its hex {grid.label(hex)} is not a bank of its hexside")
        at_sea = naval and hex >= 0 and self.map.terrain.item(hex) & (Terrain.WATER | Terrain.COAST)
        if hex >= 0 and not at_sea and not sides.item(hex):
            raise ScenarioError(f"this transport is off navigable water: {grid.label(hex)} has no {water} hexside")

    def is_troops(self) -> NDArray[np.bool_]:
        return (self.unit_kinds == "combat") & self.units.combat

    def is_empty(self) -> NDArray[np.bool_]:
        """Whether each unit holds no points and carries nobody."""
        empty = np.array([not points for points in self.units.get("points")], bool)
        return empty & ~self._carries[self.units.original]

    @cached
    def _carries(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.units)), self.carriers.carrier)

    def telling_properties(self, unit: int) -> Collection[str]:
        return [*self.unit_checks, *(["id"] if self._carries[unit] else [])]

    def lasting_properties(self, unit: int) -> Collection[str]:
        """A change to these would change other units' supply rules too."""
        return ("carrier", "kind") if self._carries[unit] or self.carriers.carrier[unit] >= 0 else ("carrier",)

    def stations(self) -> NDArray[np.int64]:
        """The hex where each unit stands. One with no hex of its own stands wherever its carrier does."""
        return self.carriers.stations(self.units.hex)

    def keeps_to_water(self, unit: int) -> bool:
        return self.unit_kinds[unit] in TRANSPORTS

    def program(self, side: str, live: Live | None = None) -> Program:
        return chains(self, self.side_named(side), live)

    def marker_masks(self) -> Mapping[str, NDArray[np.bool_]]:
        return {**super().marker_masks(), **{f"{side}_control": self.control[side] for side in SIDES}}

    def with_markers(self, masks: Mapping[str, NDArray[np.bool_]]) -> Self:
        control = {side: masks.get(f"{side}_control", self.control[side]) for side in SIDES}
        return self.replace(**{name: masks[name] for name in self.hex_markers if name in masks}, control=control)

    def named_costs(self, program: Program, name: str) -> Priced:
        choose("cost table", name, ["infantry"])
        return [(price * program.overland.unit, steps) for price, steps in program.overland.prices]

    def hazard(self, event: Event) -> Hazard:
        if event.kind == "convert-rail":
            raise ScenarioError("convert-rail does nothing under Civil War rules")
        return super().hazard(event)
