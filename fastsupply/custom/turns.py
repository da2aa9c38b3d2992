"""The end of a turn under custom rules: `[supply.turn]` changes the units by their supply, and takes some off the map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.board.units import Units
from fastsupply.checks import instance
from fastsupply.custom.language.arithmetic import Scalar, Written, calculate, written
from fastsupply.custom.language.expressions import Expression, Kind, Op
from fastsupply.custom.language.kinds import GRADE, SUPPLIED
from fastsupply.custom.language.roster import Indices, Roster
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.engine.solving.slack import costs_of_one_start
from fastsupply.errors import ScenarioError, fold, located, shown


@dataclass(frozen=True)
class Change:
    """What a turn did to one unit. `values` are the properties that differ from before."""

    unit: str
    supplied: bool
    grade: str | None
    values: dict[str, Written]
    removed: bool


@dataclass(frozen=True, eq=False)
class Turn:
    """The next `scenario`, the `supply` that was traced, and a change for each unit that the turn altered."""

    scenario: Scenario
    supply: Supply
    changes: tuple[Change, ...]


def _values(supply: Supply, settled: Expression, units: Indices) -> list[Scalar]:
    """A settled expression's value for each of some units, where they stand."""
    if settled.is_constant:
        return [settled.value] * len(units)
    if settled.op is Op.COST:
        costs = costs_of_one_start(supply, supply.program.legs_of(settled.value)[0])
        return [costs.points_at(hex) for hex in supply.stations[units].tolist()]
    if settled.op is Op.ARITHMETIC:
        return [
            calculate(settled.value, *pair)
            for pair in zip(*(_values(supply, part, units) for part in settled.parts), strict=True)
        ]
    if settled.op is Op.IF:
        return [
            first if test else second
            for test, first, second in zip(*(_values(supply, part, units) for part in settled.parts), strict=True)
        ]
    assert settled.kind is Kind.HEXES
    return supply.units_in(supply.program.compiler.hexes(settled))[units].tolist()


def _worked_out(supply: Supply, units: Units, expression: Expression, among: np.ndarray) -> dict[int, Scalar]:
    rules = supply.program.compiler.rules
    roster = Roster(units, rules.roster.sides, {SUPPLIED: supply.supplied.tolist(), GRADE: supply.grade})
    found: dict[int, Scalar] = {}
    for settled, members in rules.settler.with_roster(roster).by_class(expression, among):
        found.update(zip(members.tolist(), _values(supply, settled, members), strict=True))
    return dict(sorted(found.items()))


def _checked(units: Units, unit: int, name: str, expression: Expression, value: Scalar) -> Written:
    if value is None:
        roster = Roster(units, ())
        lacking = [
            each.replace("-", "_")
            for each in sorted(expression.properties, key=lambda each: (each != fold(name), each))
            if each.isprintable() and roster.value(unit, each) is None
        ]
        cause = (
            f"it lacks {shown(lacking[0])}; give it a first value"
            if lacking
            else "its grade is missing, or a cost is infinite there"
        )
        raise ScenarioError(f"unit {shown(units.id[unit])} would have no {name}, since {cause}")
    return written(value)


def play_turn(scenario: Scenario, side: str) -> Turn:
    """Trace one side's supply, and apply `[supply.turn]` to each of its units that is on the map and needs supply.

    >>> from fastsupply import custom
    >>> turn = custom.play_turn(fs.example("chain-of-command"), "blue")
    >>> turn.changes[0].values
    {'turns_out': 1}
    """
    if not instance("scenario", scenario, Scenario).rules.turn:
        raise ScenarioError("these rules have no turn to play; add [supply.turn], with `set` or `remove`")
    supply, book, units = scenario.solve(side), scenario.checked.book, scenario.units
    among = supply.program.friendly & scenario.needs & (supply.stations >= 0)
    spellings = {fold(name): name for name in ("combat", "zoc", *units.properties)}
    changed: dict[int, dict[str, Any]] = {unit: {} for unit in np.flatnonzero(among).tolist()}
    for key, expression in book.settings.items():
        name = spellings.get(fold(key), key)
        with located(f"supply.turn.set.{key}"):
            for unit, value in _worked_out(supply, units, expression, among).items():
                if repr(cell := _checked(units, unit, name, expression, value)) != repr(units.cell(unit, name)):
                    changed[unit][name] = cell
    after = units.changed(changed)
    with located("supply.turn.remove"):
        removed = _worked_out(supply, after, book.removal, among)
    hexes = units.hex.copy()
    hexes[[unit for unit, goes in removed.items() if goes]] = -1
    changes = (
        Change(units.id[unit], supply.supplied.item(unit), supply.grade[unit], values, bool(removed[unit]))
        for unit, values in changed.items()
        if values or removed[unit]
    )
    return Turn(scenario.replace(units=after.replace(hex=hexes)), supply, tuple(changes))
