"""Each strategic turn's income, town by town."""

from collections.abc import Iterator

import numpy as np

from fastsupply.board.map import Hexside, Terrain
from fastsupply.civilwar.ledger import Books, Step
from fastsupply.civilwar.network import NAVIGABLE, network
from fastsupply.civilwar.rules import INCOME, UNION
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.supply import Supply
from fastsupply.civilwar.tables import for_turn
from fastsupply.engine.chain import Hexes
from fastsupply.engine.routes.solver import RouteSolver

_TOWNS = Terrain.MAJOR_CITY | Terrain.CITY | Terrain.TOWN
Account = Iterator[tuple[int, list[str], str]]  # a hex, the multiples that it earns, and why


def _joined(supply: Supply, starts: Hexes, *modes: str) -> Hexes:
    return supply._within(supply._spread(np.flatnonzero(starts), 0, modes), 0)


def _by_rail_from_edge(scenario: Scenario, supply: Supply, edge: tuple[int | slice, ...]) -> Hexes:
    starts = np.zeros(scenario.map.grid.shape, bool)
    starts[edge] = True
    on_line = scenario.map.sides_with(Hexside.RAIL) != 0
    return _joined(supply, starts & on_line & scenario.control[supply._solver._side] & ~scenario.rail_cuts, "rail")


def _union_towns(scenario: Scenario, supply: Supply, held: Hexes) -> Account:
    joined = _by_rail_from_edge(scenario, supply, np.s_[0, :])
    for hex in np.flatnonzero(held & scenario.captured).tolist():
        if joined.item(hex):
            yield hex, ["town"], "captured town, with rail to the north edge"
        else:
            yield hex, [], "captured town, but no Union rail to the north edge"


def _with_way_out(scenario: Scenario, supply: Supply, cities: Hexes) -> set[int]:
    """The cities that rail or river joins to another held town of any kind, or to another hex on the map's edge."""
    edge = np.ones(cities.shape, bool)
    edge[1:-1, 1:-1] = False
    ends = edge | (scenario.map.hexes_with(_TOWNS | Terrain.DOT_TOWN) & scenario.control[supply._solver._side])
    on_a_way = scenario.map.sides_with(Hexside.RAIL | NAVIGABLE) != 0
    found: set[int] = set()
    for city in np.flatnonzero(cities & on_a_way).tolist():
        if city not in found:
            joined = supply._within(supply._spread([city], 0, ["rail", "river"]), 0)
            if np.count_nonzero(joined & ends) > 1:  # the city is one of them
                found.update(np.flatnonzero(joined & cities).tolist())
    return found


def _confederate_towns(scenario: Scenario, supply: Supply, held: Hexes) -> Account:
    cities, coast = held & scenario.map.hexes_with(Terrain.MAJOR_CITY), scenario.map.hexes_with(Terrain.COAST)
    joined = _joined(supply, cities, "rail", "river")
    with_way_out = _with_way_out(scenario, supply, cities)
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
    solver = RouteSolver(network(scenario, side, ("river-transport",)), Supply, scenario, side, 1)
    held = scenario.map.hexes_with(_TOWNS) & scenario.control[side] & ~scenario.map.missing
    towns = _union_towns if side == UNION else _confederate_towns
    for hex, multiples, note in towns(scenario, solver.solve(scenario.units.hex), held):
        books.post(books.pool, sum(figure(f"{name}_multiple") for name in multiples), hex=hex, note=note)
    return books.close()
