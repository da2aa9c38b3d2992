import numpy as np
import pytest
from hypothesis import given

import fastsupply as fs
from fastsupply import eastfront
from tests.board.test_grid import grids
from tests.geometry import neighbour_table

GRID = fs.Grid(3, 4, "odd-q")
TERRAIN, HEXSIDES = np.zeros((3, 4), np.uint8), np.zeros((3, 4, 6), np.uint8)
BLANK = fs.Map(GRID, TERRAIN, HEXSIDES)
NOBODY = fs.Units([], [])


@given(grids)
def test_a_hexside_marked_from_one_side_is_marked_on_both(grid):
    given = np.random.default_rng(grid.size).integers(64, size=(grid.size, 6))
    marked = fs.Map(grid, np.zeros(grid.shape, int), given.reshape(*grid.shape, 6)).hexsides.reshape(-1, 6)
    for hex, row in enumerate(neighbour_table(grid)):
        for side, other in enumerate(row):
            assert marked[hex, side] == (0 if other is None else given[hex, side] | given[other, (side + 3) % 6])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: fs.Map(GRID, TERRAIN.T, HEXSIDES), r"terrain must have shape \[3, 4\], not \[4, 3\]"),
        (lambda: fs.Map(GRID, TERRAIN * 1.0, HEXSIDES), "terrain must be integers"),
        (lambda: fs.Map(GRID, TERRAIN, np.full((3, 4, 6), 256)), r"hexsides\[0, 0, 0\] is 256"),
        (lambda: fs.Map(GRID, np.full((3, 4), -1), HEXSIDES), "is -1"),
        (lambda: fs.Map((3, 4), TERRAIN, HEXSIDES), "grid must be a Grid"),
        (lambda: fs.Units(["axis"], [1, 2]), "side has 1 entries for 2 hexes"),
        (lambda: fs.Units("axis", [1, 2, 3, 4]), "side must be a list"),
        (lambda: fs.Units([["axis"]], [1]), "side must be text"),
        (lambda: fs.Units(["axis"], [1.5]), "hex must be integers"),
        (lambda: fs.Units(["axis"], [-2]), r"hex\[0\] is -2"),
        (lambda: fs.Units(["axis"], np.array([2**64 - 1], np.uint64)), "is 18446744073709551615"),
        (lambda: fs.Units(["axis"] * 2, [1, 2], id=["a", "a"]), "duplicate id 'a'"),
        (lambda: fs.Units(["axis"], [1], id=["\x1b[2J"]), "control character"),
        (lambda: fs.Units(["axis"], [1], combat=["no"]), "combat must be"),
        (lambda: eastfront.Scenario(BLANK, fs.Units(["axis"], [12])), r"units.hex\[0\] is 12"),
        (lambda: eastfront.Scenario(BLANK, fs.Units(["axsi"], [1])), "did you mean 'axis'"),
        (
            lambda: eastfront.Scenario(BLANK, NOBODY, converted=[101, 102]),
            "converted: .* a label or an index",
        ),
        (lambda: eastfront.Scenario(BLANK, NOBODY, converted=TERRAIN), "converted: found an array of uint8"),
        (lambda: eastfront.Scenario(BLANK, NOBODY, converted=np.ones(12, bool)), "found an array of bool"),
        (
            lambda: eastfront.Scenario(BLANK, NOBODY, sources={"axis": np.array([-1])}),
            "sources.axis: .* is -1",
        ),
        (lambda: eastfront.Scenario(BLANK, NOBODY, breaches="0000/0002"), "0000 and 0002 are not neighbours"),
        (lambda: eastfront.Scenario(BLANK, NOBODY, frozen="no"), "frozen must be true or false"),
        (lambda: eastfront.Scenario(BLANK, NOBODY).replace(wether="mud"), "did you mean 'weather'"),
        (lambda: eastfront.Rules(loc_limit=-1), "loc_limit must be from 0"),
        (lambda: eastfront.Rules(loc_limit=None), "loc_limit must be a whole number"),
    ],
)
def test_bad_input_is_refused_by_name(build, message):
    with pytest.raises(fs.ScenarioError, match=message):
        build()


def test_every_form_of_a_hex_set_is_the_same():
    mask = np.zeros((3, 4), bool)
    mask[1:, 2] = True
    for form in (
        "0201 0202",
        "0202 .. 0201",
        ["0201", "2.2"],
        "0201,0202",
        np.array([6, 10], np.uint8),
        mask,
    ):
        assert np.array_equal(eastfront.Scenario(BLANK, NOBODY, converted=form).converted, mask)
    assert not eastfront.Scenario(BLANK, NOBODY, converted=np.array([])).converted.any()


def test_a_scenario_keeps_its_own_copies_and_never_changes():
    hexes, mask = np.array([3]), np.zeros((3, 4), bool)
    scenario = eastfront.Scenario(BLANK, fs.Units(["AXIS"], hexes), converted=mask)
    hexes[0], mask[0, 0] = 4, True
    assert (scenario.units.hex[0], scenario.units.side[0], scenario.converted.any()) == (3, "axis", False)
    with pytest.raises(ValueError, match="read-only"):
        scenario.map.hexsides[0, 0, 0] = 1
    with pytest.raises(AttributeError, match="replace"):
        scenario.weather = "mud"
    assert scenario.replace(weather="Mud") != scenario == scenario.replace()
