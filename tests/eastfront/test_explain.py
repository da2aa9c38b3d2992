from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import SMALL_SHAPES, scenarios, sides
from tests.eastfront.test_general_supply import CASES


def assert_legal(explanation, reference, unit):
    index = reference.scenario.map.grid.index
    at = index(explanation.source)
    assert at in reference.source
    assert list(explanation.legs) == [leg for leg in ("rail", "road", "loc") if leg in explanation.legs]
    for leg, labels in explanation.legs.items():
        hexes = [index(label) for label in labels]
        assert hexes[0] == at
        assert all(reference.may_step(leg, *step) for step in pairwise(hexes))
        shortened = leg == "loc" and any(reference.shortens(*step) for step in pairwise(hexes))
        assert reference.fits(leg, len(hexes) - 1, shortened)
        at = hexes[-1]
    assert at == reference.hexes[unit]
    assert explanation.loc_length == reference.loc_length[unit] == len(explanation.legs.get("loc", "-")) - 1


@settings(max_examples=200)
@given(scenarios(), sides)
def test_every_path_is_legal_and_every_failure_has_a_cause(scenario, side):
    supply, reference = scenario.solve(side), Reference(scenario, side)
    for unit in range(min(len(scenario.units), 25)):
        explanation = supply.explain(unit)
        assert explanation.supplied == reference.supplied[unit]
        assert bool(explanation.causes) != explanation.supplied
        if explanation.supplied:
            assert_legal(explanation, reference, unit)


@settings(max_examples=200)
@given(scenarios(SMALL_SHAPES), sides)
def test_where_only_enemies_are_blamed_removing_them_restores_supply(scenario, side):
    solver = scenario.solver(side)
    supply = solver.solve(scenario.units.hex)
    for unit in range(len(scenario.units)):
        explanation = supply.explain(unit)
        lines = explanation.obstacles
        assert len(set(lines)) == len(lines)
        if lines and all(fact.kind in ("enemy", "zone") for fact in explanation.facts):
            hexes = np.where(np.isin(scenario.units.id, explanation.blockers), -1, scenario.units.hex)
            assert solver.solve(hexes).supplied[unit]


@pytest.mark.parametrize(
    ("case", "unit", "cause"),
    [
        ("diagram-1-blocked-road", "axis-1841", "LOC would be 9, limit 7; in supply at 1843"),
        ("diagram-1-blocked-road", "axis-1841", "road is cut at 1245 by soviet-1245; clear the hex"),
        ("diagram-2-major-river", "axis-1837", "LOC would be 8, limit 7; in supply at 1737"),
        ("diagram-3-railhead", "axis-2923", "is not converted; convert it"),
        ("marsh", "axis-0107", "marsh at 0102 limits the LOC to 5"),
        ("lingering-mud", "axis-0107", "woods at 0103 limits the LOC to 5"),
        ("road-limit", "axis-0130", "road supply reaches its limit of 21 at 0122"),
        ("blown-bridge", "axis-0105", "is cut by the blown bridge at 0104/0105"),
        ("fortified-line", "axis-0105", "fortified line at 0104/0105"),
        ("frozen-lake", "axis-0105", "major river at 0104/0105"),
        ("swamp", "axis-0105", "may enter a swamp only along a route; build a road at 0104/0105"),
        ("strongpoint", "axis-0104", "enemy strongpoint at 0103"),
        ("soviet-gauge", "soviet-0127", "rail at 0120 is converted"),
        ("source-in-zoc", "axis-0104", "is cut at 0101 by the zone of control of soviet-0201"),
        ("zoc-needs-combat-unit", "axis-0104", "at 0104 by the zone of control of soviet-0204"),
        ("source-in-zoc", "soviet-0201", "its side has no source"),
    ],
)
def test_the_cause_is_named(cli, case, unit, cause):
    assert cause in cli("explain", CASES / f"{case}.toml", unit).out


def test_units_that_cannot_trace_at_all():
    scenario = fs.example("diagram-1-blocked-road")
    hexes = scenario.units.hex.copy()
    hexes[:2] = -1, scenario.map.grid.index("1036")
    supply = scenario.solver("axis").solve(hexes)
    assert supply.explain(0).causes == ("it is off the map",)
    assert supply.explain(1).remedies == ((f"move {scenario.units.id[1]} to 1040",),)
    assert supply.explain("SOVIET-1245").causes == ("it is soviet, and this is axis supply",)
    assert str(supply.explain("soviet-1245")) == "soviet-1245 at 1245: it is soviet, and this is axis supply"
    assert [supply.explain(unit).applies for unit in (0, 1, "soviet-1245")] == [False, True, False]
    with pytest.raises(fs.ScenarioError, match="did you mean 'axis-1841'"):
        supply.explain("axs-1841")


def test_a_loc_that_is_both_blocked_and_too_long():
    scenario = fs.load(CASES / "marsh.toml")
    scenario = scenario.replace(units=fs.Units(["axis", "soviet"], [6, 3], id=["A", "S"]))
    explanation = scenario.solve("axis").explain("A")
    assert explanation.blockers == ("S",)
    assert explanation.causes == (
        "LOC is cut at 0104 by S; clear the hex",
        "even then it is too far away; in supply at 0106",
    )
    assert explanation.remedies[0] == ("remove S", "move A to 0106")


def test_a_marsh_is_named_even_where_a_full_loc_would_fall_short():
    scenario = fs.load(CASES / "marsh.toml").replace(units=fs.Units(["axis"], [8]))
    causes = scenario.solve("axis").explain(0).causes
    assert causes == ("marsh at 0102 limits the LOC to 5", "LOC would be 8, limit 5; in supply at 0106")
