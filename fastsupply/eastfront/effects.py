"""Supply markers, and what they do to units, stacks and attacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.units import Units
from fastsupply.checks import as_array, flag, instance, integer_array, within
from fastsupply.eastfront.counters import ids_in
from fastsupply.eastfront.legs import LegRules
from fastsupply.eastfront.rules import EMERGENCY, MARKERS, OUT_OF_SUPPLY
from fastsupply.eastfront.scenario import Scenario
from fastsupply.errors import ScenarioError
from fastsupply.lazy import cached

MOVEMENT_LOSS = 2
DEFENDER_OUT_OF_SUPPLY = -1  # to the attacker's die
NO_ATTACK_SUPPLY = +2
_CODES = (None, *MARKERS)


def marker_codes(scenario: Scenario) -> NDArray[np.int8]:
    """Each unit's marker as a number: 0 for none, 1 for emergency, 2 for out of supply."""
    instance("scenario", scenario, Scenario)
    return scenario.supply_markers()[1]


def advance_markers(markers: Any, supplied: Any, *, where: Any = True) -> NDArray[np.int8]:
    """Return the marker codes after one supply phase, given which units were `supplied`.

    Only the entries for which `where` is true are changed. The arrays broadcast.
    """
    markers = as_array("markers", markers)
    markers = integer_array("markers", markers, markers.shape)
    within("markers", markers, 0, 2)
    supplied, where = as_array("supplied", supplied), as_array("where", where)
    if any(flags.size and flags.dtype != bool for flags in (supplied, where)):
        raise ScenarioError("supplied and where must be bools")
    try:
        return np.where(where, np.where(supplied, 0, np.minimum(markers + 1, 2)), markers).astype(np.int8)
    except ValueError:
        raise ScenarioError(f"shapes {markers.shape}, {supplied.shape} and {where.shape} do not broadcast") from None


@dataclass(frozen=True, kw_only=True)
class UnitEffects:
    """What one unit's marker does to it. `movement` is its allowance after the loss and before any halving."""

    id: str
    marker: str | None
    counts_as_supplied: bool
    movement_loss: int
    movement: int | None
    may_react: bool
    may_infiltrate: bool
    may_overrun: bool
    may_fire_in_defence: bool
    fires_only_with_attack_supply: bool
    surrender_modifier_applies: bool
    fed: bool = False  # by a burnt point, this turn

    def phrases(self) -> list[str]:
        allowance = "" if self.movement is None else f" to {self.movement}"
        said = {
            f"movement -{self.movement_loss}{allowance}": self.movement_loss > 0,
            "no reaction or infiltration or overrun": not self.may_react,
            "no fire in defence": not self.may_fire_in_defence,
            "fires only with attack supply": self.fires_only_with_attack_supply,
            f"attacked at {DEFENDER_OUT_OF_SUPPLY}": not self.counts_as_supplied,
            "surrender modifier": self.surrender_modifier_applies,
            "fed by a burnt point": self.fed,
        }
        return [phrase for phrase, applies in said.items() if applies]


def _in_axis_zone(scenario: Scenario, units: Sequence[int]) -> NDArray[np.bool_]:
    """Whether each of these units, all on the map, is in an Axis zone of control, cancelled or not."""
    grid, every = scenario.map.grid, scenario.units
    controlled = np.zeros(grid.size + 1, bool)
    controlled[every.hex[(every.side == "axis") & every.combat & every.zoc & (every.hex >= 0)]] = True
    hexes = every.hex[list(units)]
    sides = LegRules(scenario, "soviet").zoc().mask.take(hexes)[:, None] >> np.arange(6) & 1
    return (controlled[grid.neighbours(hexes)] & (sides == 1)).any(axis=1)


def unit_effects(scenario: Scenario, *, units: Iterable[str | int] | None = None) -> list[UnitEffects]:
    """Say what each unit's marker does to it. By default, this covers every unit, in scenario order."""
    instance("scenario", scenario, Scenario)
    every = scenario.units
    wanted = range(len(every)) if units is None else [every.index(unit) for unit in ids_in("units", units)]
    markers, kinds, allowances = (every.get(name) for name in ("marker", "kind", "movement"))
    at_risk = [unit for unit in wanted if markers[unit] and every.side[unit] == "soviet" and every.hex[unit] >= 0]
    surrenders = dict(zip(at_risk, _in_axis_zone(scenario, at_risk).tolist(), strict=True))

    def effects(unit: int) -> UnitEffects:
        out, allowance = markers[unit] == OUT_OF_SUPPLY, allowances[unit]
        loss = MOVEMENT_LOSS if out and kinds[unit] != "cavalry" else 0
        return UnitEffects(
            id=every.id[unit],
            marker=markers[unit],
            counts_as_supplied=markers[unit] in (None, EMERGENCY),
            movement_loss=loss,
            movement=None if allowance is None else max(allowance - loss, 0),
            may_react=not out,
            may_infiltrate=not out,
            may_overrun=not out,
            may_fire_in_defence=not (out and kinds[unit] == "artillery"),
            fires_only_with_attack_supply=out and kinds[unit] == "artillery",
            surrender_modifier_applies=surrenders.get(unit, False),
            fed=bool(scenario.fed_units) and (every.side[unit], every.id[unit]) in scenario.fed_units,
        )

    return list(map(effects, wanted))


def defence_modifiers(scenario: Scenario, side: str) -> NDArray[np.int8]:
    """The die modifier, -1 or 0, for an attack on this side's stack in each hex, as [rows, columns]."""
    instance("scenario", scenario, Scenario)
    units, modifiers = scenario.units, np.zeros(scenario.map.grid.shape, np.int8)
    out = (marker_codes(scenario) == _CODES.index(OUT_OF_SUPPLY)) & (units.side == scenario.side_named(side))
    modifiers.flat[units.hex[out & (units.hex >= 0)]] = DEFENDER_OUT_OF_SUPPLY
    return modifiers


@dataclass(frozen=True, kw_only=True)
class AttackEffects:
    """What supply, or the lack of it, does to an attack.

    `silent_artillery` has the ids of the units that cannot fire, and `no_integrity_bonus` the names of the divisions
    that lose their bonus.
    """

    die_modifier: int
    artillery_support: bool
    extra_loss_on_starred_results: bool
    silent_artillery: tuple[str, ...]
    no_integrity_bonus: tuple[str, ...]

    def phrases(self) -> list[str]:
        if not self.die_modifier:
            return []
        penalties = [f"{self.die_modifier:+} on the die", "no artillery support", "extra loss on starred results"]
        return penalties + [f"no integrity bonus for {division}" for division in self.no_integrity_bonus]


class Attackers:
    """The facts about units that attacks need. They are looked up once, however many attacks there are."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._markers, self._kinds, self._divisions = (units.get(name) for name in ("marker", "kind", "division"))

    @cached
    def _mobile_divisions(self) -> set[str]:
        return {
            division
            for division, kind, side in zip(self._divisions, self._kinds, self._units.side, strict=True)
            if division and kind in ("panzer", "motorized") and side == "axis"
        }

    def effects(self, members: Sequence[int], supplied: bool) -> AttackEffects:
        units, short = self._units, [] if supplied else members
        out = [unit for unit in short if self._markers[unit] == OUT_OF_SUPPLY and units.side[unit] == "axis"]
        denied = dict.fromkeys(self._divisions[unit] for unit in out)
        return AttackEffects(
            die_modifier=0 if supplied else NO_ATTACK_SUPPLY,
            artillery_support=supplied,
            extra_loss_on_starred_results=not supplied,
            silent_artillery=tuple(units.id[unit] for unit in short if self._kinds[unit] == "artillery"),
            no_integrity_bonus=tuple(division for division in denied if division in self._mobile_divisions),
        )


def attack_effects(scenario: Scenario, units: Iterable[str | int], supplied: bool) -> AttackEffects:
    """Say what happens to an attack by these units, with attack supply or without it."""
    instance("scenario", scenario, Scenario)
    members = [scenario.units.index(unit) for unit in ids_in("units", units)]
    return Attackers(scenario.units).effects(members, flag("supplied", supplied))
