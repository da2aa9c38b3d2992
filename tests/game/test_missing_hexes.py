"""Nothing may stand on a hex that the map does not have."""

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar, colonial, eastfront
from fastsupply.colonial.ground import Ground
from fastsupply.game.registry import PACKAGES, examples_of

GRID = fs.Grid(6, 6, "odd-q", first="0101")
HOLED = fs.Map.from_features(GRID, hexsides={"navigable_river": "0302/0303"}, missing="0303")
NOBODY = fs.Units([], [])
MOBILE = eastfront.AttackSupply("truck", "axis", "0101", 1)
DEPOT = eastfront.Scenario(
    HOLED, NOBODY, attack_supply=[MOBILE], pools={"axis": eastfront.Pool(counters=3, allotment=1)}
)


def column(**order):
    units = fs.Units(["ours"], [GRID.index("0302")], id=["a"], strength=[1000], formation=["flying-column"])
    return colonial.Scenario(
        HOLED, units, sources={"ours": "0302"}, orders=[colonial.Order(unit="a", **order)] if order else []
    )


def boat():
    units = fs.Units(["union"], [GRID.index("0302")], kind=["river-transport"], hexside=["0302/0303"])
    return civilwar.Scenario(HOLED, units)


@pytest.mark.parametrize("rules", PACKAGES)
def test_a_unit_may_not_stand_on_one(rules):
    scenario = fs.load(examples_of(rules)[0])
    hex = scenario.units.hex.max()
    with pytest.raises(fs.ScenarioError, match=f"unit .*: hex {scenario.map.grid.label(hex)} is missing from the map"):
        scenario.replace(map=scenario.map.replace(missing=np.array([hex])))


def test_a_unit_off_the_map_is_not_on_the_last_hex():
    hexmap = fs.Map.from_features(GRID, missing="0101 0606")
    assert eastfront.Scenario(hexmap, fs.Units(["axis"], [-1]), sources={"axis": "0101..0606"}).units.hex == [-1]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: DEPOT.replace(attack_supply=[eastfront.AttackSupply("dump", "axis", "0303", 2)]),
        lambda: DEPOT.replace(pools={"axis": eastfront.Pool(counters=1, entry="0303")}),
        lambda: DEPOT.replace(strongpoints={"soviet": "0303"}),
        lambda: eastfront.pool.move(DEPOT, "truck", "0303"),
        lambda: eastfront.pool.receive(DEPOT, "axis", at="0303"),
        lambda: civilwar.Scenario(HOLED, NOBODY, dropped={"0303": 2}),
        boat,
        lambda: column(route="0303 0304"),
        lambda: column(to="0303"),
        lambda: colonial.compare_march(column(), "a", "0303"),
    ],
)
def test_nor_may_anything_else(attempt):
    with pytest.raises(fs.ScenarioError, match="0303 is missing from the map"):
        attempt()


def test_a_march_goes_round_one():
    scenario = column()
    way = Ground(scenario).way(scenario.forces[0], GRID.index("0302"), GRID.index("0304"))
    assert len(way) == 3 and GRID.index("0303") not in way


def test_a_town_drawn_on_one_earns_nothing():
    scenario = fs.example("civil-war")
    towns = scenario.map.hexes_with(fs.Terrain.TOWN) & scenario.control["confederate"]
    towns.flat[scenario.units.hex[scenario.units.hex >= 0]] = False
    holed = scenario.replace(map=scenario.map.replace(missing=towns))
    before, after = ({entry.hex for entry in civilwar.income(each, "confederate").ledger} for each in (scenario, holed))
    assert len(before - after) == towns.sum() > 0
