"""Combat supply for one battle."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fastsupply.board.units import MAX_UNITS
from fastsupply.checks import instance, listed, whole_number
from fastsupply.civilwar.ledger import Books, Dice, Entry
from fastsupply.civilwar.maintenance import strengths
from fastsupply.civilwar.rules import HEADQUARTERS, MAX_POINTS
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.tables import band
from fastsupply.errors import ScenarioError, shown
from fastsupply.game.scenario import by_side

STEP = "combat supply"


@dataclass(frozen=True, kw_only=True)
class Combatant:
    """One side's combat supply. `fights_at` is its combat factors, which are halved if it could not pay in full."""

    side: str
    factors: int
    roll: int
    due: int
    paid: bool
    fights_at: int
    loss_multiple: int
    may_advance: bool


@dataclass(frozen=True)
class Battle:
    scenario: Scenario
    ledger: tuple[Entry, ...]
    sides: tuple[Combatant, ...]


def combat_supply(
    scenario: Scenario,
    units: Iterable[str | int],
    intensity: str | int,
    dice: Dice,
    *,
    factors: Mapping[str, int] | None = None,
) -> Battle:
    """Roll and pay combat supply for both sides of a battle between `units`. The first unit's side goes first.

    A headquarters brings the troops on its roster. A side's combat factors are the total strength of its units, unless
    `factors` gives them.
    """
    instance("scenario", scenario, Scenario)
    instance("dice", dice, Dice)
    every, stations, strength, troops = scenario.units, scenario.stations(), strengths(scenario), scenario.is_troops()
    named = list(dict.fromkeys(map(every.index, listed("units", units, MAX_UNITS))))
    fighting = scenario.carriers.with_rosters(named, np.isin(scenario.unit_kinds, HEADQUARTERS), stations)
    if isinstance(intensity, bool) or not isinstance(intensity, str | Real):
        raise ScenarioError(f"intensity must be a name or a number, not {shown(intensity)}")
    given = by_side("factors", factors, scenario.sides, lambda value: whole_number("it", value, 1, MAX_POINTS))
    if absent := [unit for unit in fighting if stations[unit] < 0]:
        raise ScenarioError(f"{every.id[absent[0]]!r} is off the map")
    order = list(dict.fromkeys(str(every.side[unit]) for unit in fighting))
    if len(order) < 2:
        raise ScenarioError("a battle needs units of both sides")
    ledger, results = [], []
    for side in order:
        books, own = Books(scenario, side, STEP), [unit for unit in fighting if every.side[unit] == side]
        total = given.get(side) or sum(strength[unit] for unit in own if troops[unit])
        roll = dice.roll(f"{side} {STEP}")
        if not total:
            raise ScenarioError(f"the {side} units in this battle have no strength; give that side's factors")
        due = band(scenario.tables, STEP, "combat_supply", total, str(intensity).casefold())["points"][roll - 1]
        stores = books.stores_near(stations[own].tolist())
        paid, owing = sum(books.balances[store] for store in stores) >= due, due
        need = f"1 factor needs {due}" if total == 1 else f"{total} factors need {due}"
        for store in stores:
            if points := min(owing, books.balances[store]):
                books.post(store, -points, roll=roll, note=need if paid else f"{need}; not paid in full")
                owing -= points
        results.append(
            Combatant(
                side=side,
                factors=total,
                roll=roll,
                due=due,
                paid=paid,
                fights_at=total if paid else total // 2,
                loss_multiple=1 if paid else 2,
                may_advance=paid,
            )
        )
        scenario = books.close().scenario
        ledger += books.entries
    return Battle(scenario, tuple(ledger), tuple(results))
