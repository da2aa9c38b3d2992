"""Dropping points, and taking them up."""

from fastsupply.board.map import Terrain
from fastsupply.checks import instance, whole_number
from fastsupply.civilwar.ledger import GROUND, Books, Step
from fastsupply.civilwar.rules import MAX_POINTS, STORES
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.tables import needed
from fastsupply.errors import ScenarioError


def room(books: Books, unit: int) -> int:
    """How many more points a depot, train or army headquarters can hold."""
    scenario = books.scenario
    kind, capacity = str(scenario.unit_kinds[unit]), books.capacities[unit]
    if capacity is None:
        capacity = MAX_POINTS if kind == "depot" else needed(scenario.tables, books.step, "capacities", kind)
    return capacity - books.balances["unit", unit]


def _books_of(scenario: Scenario, name: str | int, step: str, kinds: tuple[str, ...]) -> tuple[Books, int, int]:
    instance("scenario", scenario, Scenario)
    units, unit = scenario.units, scenario.units.index(name)
    if scenario.unit_kinds[unit] not in kinds:
        raise ScenarioError(f"{units.id[unit]!r} cannot {step} points: it is not a {' or '.join(kinds)}")
    books = Books(scenario, units.side[unit], step)
    if (hex := int(books.stations[unit])) < 0:
        raise ScenarioError(f"{units.id[unit]!r} is off the map")
    if units.hex[unit] < 0 and scenario.map.terrain.item(hex) & Terrain.WATER:
        raise ScenarioError(f"{units.id[unit]!r} cannot {step} points at sea")
    return books, unit, hex


def _transfer(books: Books, unit: int, hex: int, points: int) -> Step:
    books.post(("unit", unit), points, hex=hex)
    books.post((GROUND, hex), -points, hex=hex)
    return books.close()


def drop(scenario: Scenario, train: str | int, points: int) -> Step:
    """Make a supply train leave points in its hex. They then belong to nobody."""
    books, unit, hex = _books_of(scenario, train, "drop", ("supply-train",))
    what = f"the points that {scenario.units.id[unit]!r} drops"
    return _transfer(books, unit, hex, -whole_number(what, points, 0, books.balances["unit", unit]))


def take(scenario: Scenario, unit: str | int) -> Step:
    """Make a depot, train or army headquarters load the points dropped in its hex, as far as it has room."""
    books, index, hex = _books_of(scenario, unit, "take", STORES)
    if hex not in scenario.dropped:
        raise ScenarioError(f"no points lie in {scenario.map.grid.label(hex)}")
    return _transfer(books, index, hex, min(scenario.dropped[hex], room(books, index)))
