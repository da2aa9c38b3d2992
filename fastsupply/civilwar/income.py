"""Each strategic turn's income, town by town."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from fastsupply.board.map import Hexside, Terrain
from fastsupply.board.masks import Hexes
from fastsupply.civilwar.chains import NAVIGABLE, chains
from fastsupply.civilwar.ledger import Books, Step
from fastsupply.civilwar.rules import INCOME, UNION
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.supply import Supply
from fastsupply.civilwar.tables import for_turn
from fastsupply.engine.program import Live, Program, Way
from fastsupply.engine.solver import Solver
from fastsupply.game.source import ScenarioSource

_TOWNS = Terrain.MAJOR_CITY | Terrain.CITY | Terrain.TOWN
Earnings = Iterator[tuple[int, list[str], str]]  # a hex, the multiples that it earns, and why


class _ByRiverTransports(ScenarioSource):
    """The rules of income, in which a naval transport opens nothing."""

    def program(self, side: str, weather: str, live: Live | None = None) -> Program:
        return chains(cast(Scenario, self.scenario), side, live, transports=("river-transport",))


def _way(supply: Supply, *, rivers: bool) -> Way:
    program = supply.program
    links = program.rivers if rivers else None
    return program.builder.way(program.rail, open=program.overland.open, links=links).priceless


def _by_rail_from_edge(scenario: Scenario, supply: Supply, edge: tuple[int | slice, ...]) -> Hexes:
    starts = np.zeros(scenario.map.grid.shape, bool)
    starts[edge] = True
    on_line = scenario.map.sides_with(Hexside.RAIL) != 0
    starts &= on_line & scenario.control[supply.side] & ~scenario.rail_cuts
    return supply.trace(_way(supply, rivers=False), starts).within()


def _union_towns(scenario: Scenario, supply: Supply, held: Hexes) -> Earnings:
    joined = _by_rail_from_edge(scenario, supply, np.s_[0, :])
    for hex in np.flatnonzero(held & scenario.captured).tolist():
        if joined.item(hex):
            yield hex, ["town"], "captured town, with rail to the north edge"
        else:
            yield hex, [], "captured town, but no Union rail to the north edge"


def _with_way_out(scenario: Scenario, supply: Supply, way: Way, cities: Hexes) -> set[int]:
    """The cities that rail or river joins to another held town of any kind, or to another hex on the map's edge."""
    edge = np.ones(cities.shape, bool)
    edge[1:-1, 1:-1] = False
    ends = edge | (scenario.map.hexes_with(_TOWNS | Terrain.DOT_TOWN) & scenario.control[supply.side])
    on_a_way = scenario.map.sides_with(Hexside.RAIL | NAVIGABLE) != 0
    found: set[int] = set()
    for city in np.flatnonzero(cities & on_a_way).tolist():
        if city not in found:
            joined = supply.trace(way, np.arange(cities.size).reshape(cities.shape) == city).within()
            if np.count_nonzero(joined & ends) > 1:  # the city is one of them
                found.update(np.flatnonzero(joined & cities).tolist())
    return found


def _confederate_towns(scenario: Scenario, supply: Supply, held: Hexes) -> Earnings:
    cities, coast = held & scenario.map.hexes_with(Terrain.MAJOR_CITY), scenario.map.hexes_with(Terrain.COAST)
    way = _way(supply, rivers=True)
    joined, with_way_out = supply.trace(way, cities).within(), _with_way_out(scenario, supply, way, cities)
    western = scenario.west_edge_towns & _by_rail_from_edge(scenario, supply, np.s_[:, 0])
    for hex in np.flatnonzero(held).tolist():
        if western.item(hex):
            link = "rail to the west edge"
        elif cities.item(hex):
            link = "a major city" if hex in with_way_out else ""
        else:
            link = "joined to a major city" if joined.item(hex) else ""
        if not link:
            yield hex, [], "cut off by rail and river"
        elif not coast.item(hex):
            yield hex, ["town"], f"town; {link}"
        elif scenario.blockaded.item(hex):
            yield hex, ["town"], f"blockaded port, counted as a town; {link}"
        else:
            multiples = ["town", "port"] if scenario.town_and_port.item(hex) else ["port"]
            yield hex, multiples, f"{' and '.join(multiples)}; {link}"


def income(scenario: Scenario, side: str) -> Step:
    """Add a side's income to its pool. It costs no rail points, and only river transports open rivers for it."""
    books = Books(scenario, side, INCOME)
    side = books.side

    def figure(name: str) -> int:
        return for_turn(scenario.tables, f"{side} income", scenario.turn, name)

    if side == UNION:
        books.post(books.pool, figure("union_income"), note=f"turn {scenario.turn} on the chart")
    solver = Solver(_ByRiverTransports(scenario), side, Supply, 1)
    held = scenario.map.hexes_with(_TOWNS) & scenario.control[side] & ~scenario.map.missing
    towns = _union_towns if side == UNION else _confederate_towns
    for hex, multiples, note in towns(scenario, solver.solve(scenario.units.hex), held):
        books.post(books.pool, sum(figure(f"{name}_multiple") for name in multiples), hex=hex, note=note)
    return books.close()
