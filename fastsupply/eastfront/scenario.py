"""An East Front game at one moment."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Map
from fastsupply.board.masks import Hexes
from fastsupply.board.steps import hexside_pairs, step_flags, step_pairs
from fastsupply.board.units import Units
from fastsupply.checks import choose, flag, instance
from fastsupply.eastfront import counters
from fastsupply.eastfront.counters import Attack, AttackSupply, Pool, TurnRecord
from fastsupply.eastfront.legs import LegRules, Program
from fastsupply.eastfront.rules import MARKERS, SIDES, UNIT_PROPERTIES, WEATHERS, Rules
from fastsupply.eastfront.supply import Supply
from fastsupply.engine.program import Live
from fastsupply.errors import ScenarioError, located
from fastsupply.game.events import NOTHING_HAPPENS, Event, WhatIf
from fastsupply.game.hazards import Hazard, usual_hazard
from fastsupply.game.scenario import Scenario as BaseScenario
from fastsupply.game.scenario import hexes_by_side
from fastsupply.lazy import cached

HEX_MARKERS = ("converted", "rail_cuts", "captured")
HEXSIDE_MARKERS = ("breaches", "blown_bridges")
_STANDARD_RULES = Rules()


class Scenario(BaseScenario[Supply]):
    """A map, its units and its markers. It never changes: `replace` makes the next one.

    It gives back each set of hexes as bool [rows, columns], and each set of hexsides as [n, 2] flat indices.
    """

    strongpoints: Mapping[str, Hexes]
    emergency_strongpoints: Mapping[str, Hexes]
    attack_supply: tuple[AttackSupply, ...]
    pools: Mapping[str, Pool]
    attacks: tuple[Attack, ...]
    converted: Hexes
    rail_cuts: Hexes
    captured: Hexes
    breaches: NDArray[np.int64]
    blown_bridges: NDArray[np.int64]
    frozen: bool
    rules: Rules
    this_turn: Mapping[str, TurnRecord]
    rules_key = "east-front"
    bridge_marker = "blown_bridges"
    result = Supply
    hex_markers = HEX_MARKERS
    sides = SIDES
    weathers = WEATHERS
    shares_solvers = True

    def __init__(
        self,
        map: Map,
        units: Units,
        *,
        sources: Mapping[str, Any] | None = None,
        strongpoints: Mapping[str, Any] | None = None,
        emergency_strongpoints: Mapping[str, Any] | None = None,
        attack_supply: Iterable[AttackSupply] = (),
        pools: Mapping[str, Pool] | None = None,
        attacks: Iterable[Attack] = (),
        converted: Any = (),
        rail_cuts: Any = (),
        captured: Any = (),
        breaches: Any = (),
        blown_bridges: Any = (),
        weather: str = "dry",
        frozen: bool = False,
        rules: Rules = _STANDARD_RULES,
        title: str = "",
        what_if: WhatIf = NOTHING_HAPPENS,
        this_turn: Mapping[str, TurnRecord] | None = None,
    ) -> None:
        self.initialise_board(map, units, title)
        self.initialise_forces(units, UNIT_PROPERTIES, sources, what_if)
        self.initialise(
            strongpoints=hexes_by_side("strongpoints", strongpoints, SIDES, map.grid),
            weather=choose("weather", weather, WEATHERS),
            frozen=flag("frozen", frozen),
            rules=instance("rules", rules, Rules),
            this_turn=counters.checked_turn_records(this_turn),
        )
        marked = hexes_by_side("emergency_strongpoints", emergency_strongpoints, SIDES, map.grid)
        for side in SIDES:
            if map.has_missing and (absent := self.strongpoints[side] & map.missing).any():
                with located(f"strongpoints.{side}"):
                    map.present_hex(absent.argmax())
            if (strays := marked[side] & ~self.strongpoints[side]).any():
                label = map.grid.label(strays.argmax())
                raise ScenarioError(f"emergency_strongpoints.{side}: it has no strongpoint in {label}")
        self.initialise(emergency_strongpoints=marked, attacks=counters.checked_attacks(attacks, self.units))
        self.initialise(attack_supply=counters.checked_counters(attack_supply, map))
        self.initialise(pools=counters.checked_pools(pools, map, self.attack_supply))
        self.initialise_hex_sets(converted=converted, rail_cuts=rail_cuts, captured=captured)
        for name, given in zip(HEXSIDE_MARKERS, (breaches, blown_bridges), strict=True):
            with located(name):
                self.initialise(**{name: hexside_pairs(map.grid, given)})

    def program(self, side: str, live: Live | None = None) -> Program:
        return LegRules(self, self.side_named(side), live).program()

    def telling_properties(self, unit: int) -> Collection[str]:
        return ()

    def marker_masks(self) -> Mapping[str, NDArray[np.bool_]]:
        grid = self.map.grid
        hexsides = {name: step_flags(grid, step_pairs(grid, getattr(self, name))) for name in HEXSIDE_MARKERS}
        strongpoints = {f"{side}_strongpoints": self.strongpoints[side] for side in SIDES}
        return {**super().marker_masks(), **hexsides, **strongpoints}

    def with_markers(self, masks: Mapping[str, NDArray[np.bool_]]) -> Self:
        changes: dict[str, Any] = {name: masks[name] for name in HEX_MARKERS if name in masks}
        changes |= {name: step_pairs(self.map.grid, masks[name]) for name in HEXSIDE_MARKERS if name in masks}
        held = {side: masks.get(f"{side}_strongpoints", self.strongpoints[side]) & ~self.map.missing for side in SIDES}
        marked = {side: self.emergency_strongpoints[side] & held[side] for side in SIDES}
        return self.replace(**changes, strongpoints=held, emergency_strongpoints=marked)

    def turn_records_with(self, side: str, **facts: Any) -> dict[str, TurnRecord]:
        """A copy of `this_turn`, with these facts changed for one side."""
        return {**self.this_turn, side: replace(self.this_turn[side], **facts)}

    @cached
    def fed_units(self) -> frozenset[tuple[str, str]]:
        """The side and id of each unit that a burnt point has fed this turn."""
        return frozenset((side, name) for side, record in self.this_turn.items() for name in record.fed)

    def supply_markers(self) -> tuple[tuple[str, ...], NDArray[np.int8]]:
        return tuple(MARKERS), np.array([(None, *MARKERS).index(each) for each in self.units.get("marker")], np.int8)

    def hazard(self, event: Event) -> Hazard:
        if event.marker is not None:
            return super().hazard(event)
        return usual_hazard(
            self.map, event, lambda: [LegRules(self, side).sources().fixed for side in SIDES], self.bridge_marker
        )
