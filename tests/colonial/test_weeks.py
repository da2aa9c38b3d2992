"""The rules, cell by cell and sentence by sentence, on one column of hexes with a base at 0100."""

import json
from fractions import Fraction

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import colonial
from fastsupply.colonial import Order, Rules, Stores

GRID = fs.Grid(60, 1, "odd-q", first="0100")
HEAVY, LIGHT, FLYING = (
    {"formation": name, "strength": 800} for name in ("heavy-march", "light-march", "flying-column")
)
WET = {"waterless": "0100..0159"}


def track(*units, terrain=None, roads=(), **arguments):
    kinds, sides = np.zeros(GRID.shape, int), np.zeros((*GRID.shape, 6), int)
    for row, kind in (terrain or {}).items():
        kinds[row] = fs.Terrain[kind.upper()]
    sides[list(roads), 0, 3] = fs.Hexside.MINOR_ROAD
    given = [unit[2] if len(unit) > 2 else {} for unit in units]
    columns = {key: [each.get(key) for each in given] for key in set().union(*given)}
    ids = [unit[0] for unit in units]
    forces = fs.Units(
        ["foe" if name == "x" else "ours" for name in ids], [unit[1] for unit in units], id=ids, **columns
    )
    return colonial.Scenario(fs.Map(GRID, kinds, sides), forces, **{"sources": {"ours": "0100"}} | arguments)


def to(row, start=0, unit="a", **more):
    return [
        Order(unit=unit, route=list(range(start, row + (1 if row > start else -1), 1 if row > start else -1)), **more)
    ]


def week(*units, seed=0, **arguments):
    return colonial.play_week(track(*units, **arguments), seed=seed)


def odds(*units, days=1, **arguments):
    return colonial.simulate(track(*units, **arguments), runs=60_000, days=days)[0]


TABLE = [
    ("infantry", "garrison", 1, 0, 0, 0),
    ("infantry", "heavy-march", 1, 2, 1, 4),
    ("infantry", "light-march", 2, 4, 2, 6),
    ("infantry", "flying-column", 1, 3, 1, 8),
    ("infantry", "detachment", 0, 0, 0, 6),
    ("cavalry", "garrison", 1, 0, 0, 0),
    ("cavalry", "march", 2, 2, 2, 12),
    ("cavalry", "flying-column", 2, 2, 2, 12),
    ("cavalry", "detachment", 0, 0, 0, 12),
    ("artillery", "garrison", 1, 0, 0, 0),
    ("artillery", "march", 1, 2, 1, 6),
    ("artillery", "mountain-guns", 1, 1, 1, 8),
]


@pytest.mark.parametrize(("arm", "formation", "supply", "integral", "weekly", "movement"), TABLE)
def test_the_formation_table(arm, formation, supply, integral, weekly, movement):
    unit = {"arm": arm, "formation": formation, "parent": "p"}
    needs = colonial.sheet(track(("a", 0, unit), ("b", 0, unit | {"carried": 3 * supply}), ("p", 0)), "ours").units
    assert (needs[0].supply, needs[0].transport, needs[1].transport) == (
        supply,
        integral + weekly,
        integral + 3 * weekly,
    )
    cheap = {"costs": {arm: {"open": 1}}}
    for forced, bonus in ((False, 0), (True, 4 if arm == "cavalry" else 2)) if movement else ():
        orders = to(17, forced=forced)
        log = week(("a", 0, unit | {"carried": 9}), ("p", 0), orders=orders, tables=cheap).log
        assert next(entry.hex for entry in log if entry.unit == "a") == GRID.label(movement + bonus)


def test_a_light_march_battalion_needs_two_points_and_six_assets_and_odd_sizes_need_fractions():
    found = colonial.sheet(
        track(("a", 0, LIGHT), ("b", 0, HEAVY | {"size": "1/3"}), ("c", 0, HEAVY | {"stages": 3})), "ours"
    )
    assert [(each.supply, each.transport) for each in found.units] == [(2, 6), (Fraction(1, 3), 1), (1, 5)]
    assert found.units[0].animals == {"horses_or_camels": 600, "mules": 900, "wagons": 60, "trucks": 30}
    assert (found.total.supply, found.total.transport) == (Fraction(10, 3), 12)


@pytest.mark.parametrize(
    ("arm", "costs"), [("infantry", [4, 6, 8]), ("cavalry", [4, 8, np.inf]), ("artillery", [4, np.inf, np.inf])]
)
def test_the_cost_table_and_roads(arm, costs):
    pace = {"infantry": 4, "cavalry": 12, "artillery": 6}[arm]
    for level, terrain in enumerate([{}, {7: "rough"}, {7: "very_rough"}]):
        for roads, cost in (((), costs[level]), ([6], costs[max(level - 1, 0)])):
            assert track(terrain=terrain, roads=roads).solve("ours").days(arm)[7, 0] == cost / pace


@pytest.mark.parametrize(("unit", "terrain", "row", "chance"), [(HEAVY, {1: "rough"}, 1, 67), (LIGHT, {}, 2, 50)])
def test_left_over_movement_buys_a_chance(unit, terrain, row, chance):
    assert f"needs {chance} or less" in week(("a", 0, unit), terrain=terrain, orders=to(row)).log[0].event
    assert odds(("a", 0, unit), terrain=terrain, orders=to(row)).arrival == pytest.approx(
        {1: chance / 100, None: 1 - chance / 100}, abs=0.008
    )


def test_arrival_days_follow_the_exact_distribution():
    """Light infantry gains one hex a day, and a second half the time."""
    assert odds(("a", 0, LIGHT), orders=to(4), days=4).arrival == pytest.approx(
        {2: 1 / 4, 3: 5 / 8, 4: 1 / 8}, abs=0.008
    )


def test_the_line_its_stages_and_enemies():
    units = (
        ("a", 6),
        ("b", 7),
        ("c", 12, {"stages": 2}),
        ("d", 13, {"stages": 2}),
        ("e", 30, {"carried": 1}),
        ("f", 2, FLYING),
    )
    assert track(*units).solve("ours").via == ("line", None, "line", None, "carried", None)
    assert track(("a", 2), ("b", 4), ("x", 3)).solve("ours").supplied.tolist() == [True, False, False]
    assert week(("a", 0, HEAVY), ("x", 3), orders=to(3)).scenario.units.hex[0] == 2
    assert "2 stages need 1 more transport" in str(track(("a", 7, HEAVY)).solve("ours").explain("a"))


def test_a_unit_may_stray_three_days_or_further_while_its_load_lasts():
    assert week(("a", 6, HEAVY), orders=to(9, 6)).scenario.units.hex[0] == 9
    played = week(("a", 6, HEAVY | {"carried": "5/7"}), orders=to(20, 6))
    assert (played.scenario.units.hex[0], played.scenario.units.get("carried")[0]) == (11, None)
    assert [entry.day for entry in played.log if "idle" in entry.event or "out of supply" in entry.event] == [5, 6, 7]
    assert week(("a", 20, HEAVY), orders=to(15, 20)).scenario.units.hex[0] == 15


def test_detachments_need_no_supply_and_keep_near_their_parent():
    scouts = {"formation": "detachment", "parent": "p", "arm": "cavalry"}
    played = week(("a", 30, scouts), ("p", 30, HEAVY | {"carried": 5}), orders=to(44, 30) + to(35, 30, "p"))
    days = {entry.day: GRID.index(entry.hex) for entry in played.log if entry.unit == "a"}
    assert [days[day] for day in range(1, 6)] == [33, 36, 39, 42, 44] and not any(entry.roll for entry in played.log)
    slow = week(("a", 38, scouts), ("p", 30, HEAVY | {"carried": 5}), orders=to(44, 38) + to(35, 30, "p"))
    assert next(entry.hex for entry in slow.log if entry.unit == "a") == "0140"
    assert played.warnings == ("ours has 1 cavalry detachments out, and the advised limit is 0",)
    assert colonial.sheet(track(("a", 0, scouts | {"arm": "infantry"}), ("p", 0)), "ours").warnings == ()


@pytest.mark.parametrize(
    ("arm", "formation", "percentages"),
    [
        ("infantry", "light-march", [5, 5, 0]),
        ("infantry", "heavy-march", [10, 5, 5]),
        ("infantry", "flying-column", [10, 5, 0]),
        ("cavalry", "march", [10, 5, 5]),
        ("cavalry", "flying-column", [10, 5, 0]),
        ("artillery", "march", [10, 5, 0]),
    ],
)
def test_the_straggler_table(arm, formation, percentages):
    unit, seen = {"arm": arm, "formation": formation, "strength": 100}, {}
    for seed in range(8):
        rolls = [entry for entry in week(("a", 30, unit), seed=seed).log if "straggler roll" in entry.event]
        seen |= {entry.roll: entry.event.split()[2] for entry in rolls}
    assert [seen[roll] for roll in range(1, 7)] == [str(each or "none") for each in (*percentages, 0, 0, 0)]
    exact = {men: [*percentages, 0, 0, 0].count(men) / 6 for men in {0, *percentages}}
    assert odds(("a", 30, unit)).stragglers == pytest.approx(exact, abs=0.008)


@pytest.mark.parametrize(
    ("row", "arguments", "rolls"),
    [
        (0, {"orders": to(6)}, 0),
        (0, {"orders": to(1, forced=True)}, 1),
        (7, {}, 7),
        (0, WET, 7),
        (7, WET | {"orders": to(9, 7, forced=True)}, 7),
    ],
)
def test_stragglers_are_rolled_once_a_day_for_any_cause(row, arguments, rolls):
    assert sum("straggler roll" in entry.event for entry in week(("a", row, HEAVY), **arguments).log) == rolls


def test_percentages_are_of_original_strength_and_the_die_stays_within_one_to_six():
    assert odds(("a", 30, HEAVY | {"morale": -5}), days=2).stragglers == {160: 1}
    assert odds(("a", 30, HEAVY | {"morale": -5}), days=20).stragglers == {800: 1}
    assert odds(("a", 30, HEAVY | {"morale": 5})).stragglers == {0: 1}


def test_a_unit_in_supply_that_does_not_move_recovers_five_per_cent_a_day():
    tired = HEAVY | {"stragglers": 400, "morale": 5}
    left = [
        week(("a", row, tired), orders=orders).scenario.units.get("stragglers")[0]
        for row, orders in ((0, ()), (0, to(3)), (7, ()))
    ]
    assert left == [120, 240, 400]


def test_stragglers_in_hostile_country_may_be_lost_for_good():
    arguments = {"hostile": "0130", "rules": Rules(loss_percent=100)}
    after = week(("a", 30, HEAVY | {"morale": -5}), ("b", 31, HEAVY | {"morale": -5}), **arguments).scenario.units
    assert (after.get("lost"), after.get("stragglers")) == ((560, None), (None, 560))


def test_a_flying_column_from_setting_out_to_its_rest():
    out_and_back = [Order(unit="a", formation="flying-column", load=1, route=[1, 2, 3, 4, 3, 2, 1, 0])]
    home = week(("a", 0, {"slowed": False}), orders=out_and_back).scenario
    assert (home.units.hex[0], home.units.get("rest")[0], home.units.get("carried")[0]) == (0, 4, Fraction(4, 7))
    again = colonial.play_week(home.replace(units=home.units.replace(slowed=[True], carried=[5]), orders=to(30)))
    assert [entry.day for entry in again.log if "marches" in entry.event] == [5, 6, 7]
    assert (again.scenario.units.hex[0], again.scenario.units.get("slowed")[0]) == (6, None)
    assert "does not end at a base" in again.warnings[0]


def test_a_flying_column_is_not_resupplied_and_slows_on_two_or_three():
    assert odds(("a", 2, FLYING | {"carried": "1/7"}), days=2).runs_out == 1
    assert odds(("a", 2, FLYING | {"carried": "2/7"}), days=2).runs_out == 0
    # Two hexes a day; once slowed, one and an even chance of a second.
    found = odds(("a", 10, FLYING | {"carried": 9}), orders=to(14, 10), days=2, **WET)
    assert found.arrival[None] == pytest.approx(1 / 12 * 1 / 2, abs=0.004)


def stores(supply, transport, allotment=0):
    return {"stores": {"ours": Stores(supply=supply, transport=transport, allotment=allotment)}}


def test_leaving_garrison_needs_supply_and_transport_on_hand():
    found = colonial.sheet(track(("a", 0), **stores(1, 4)), "ours").activations
    assert [(each.formation, each.possible, each.supply_short, each.transport_short) for each in found] == [
        ("heavy-march", True, 0, 0),
        ("light-march", False, 1, 2),
        ("flying-column", True, 0, 0),
    ]
    after = week(("a", 0), orders=to(9, formation="heavy-march"), **stores("1/2", 3, 2)).scenario
    assert (after.stores["ours"].supply, after.orders, after.week) == (
        Fraction(5, 2) - Fraction(6, 7),  # its seventh day ends beyond the line
        (Order(unit="a", route=(8, 9)),),
        2,
    )


def test_the_allotment_may_be_rolled_and_those_it_does_not_cover_go_short():
    assert {week(seed=seed, **stores(0, 0, "d3+1")).scenario.stores["ours"].supply for seed in range(30)} == {2, 3, 4}
    played = week(("a", 1), ("b", 1), **stores(1, 0))
    assert {entry.unit for entry in played.log if "out of supply" in entry.event} == {"b"}


def test_a_line_against_carrying_everything():
    found = colonial.compare_march(track(("a", 0)), "a", "0114", formation="heavy-march", stay=7, and_back=True)
    assert (found.days, found.supply, found.stages, found.line_transport, found.carrying_transport) == (35, 5, 3, 5, 7)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (
            lambda: track(("a", 0, {"arm": "artillery", "formation": "light-march"})),
            "unit 'a': artillery has no light-march",
        ),
        (
            lambda: track(("a", 0, {"arm": "artillery", "formation": "march"}), terrain={2: "rough"}, orders=to(3)),
            "0102, which is barred to artillery",
        ),
        (lambda: track(("a", 0, {"formation": "detachment"})), "unit 'a': a detachment needs a parent"),
        (lambda: track(("a", 0), orders=to(2)), "garrison does not move"),
        (
            lambda: track(("a", 0, HEAVY), orders=[Order(unit="a", route="0101 0103")]),
            "0101 and 0103 are not neighbours",
        ),
        (
            lambda: week(("a", 0), orders=to(2, formation="light-march"), **stores(1, "9/2")),
            "short of 1 supply points and 3/2 transport",
        ),
        (lambda: week(("a", 0, HEAVY), orders=to(10)), "'a' cannot march to 0110: it is more than 3 days"),
        (
            lambda: week(("a", 0, {"formation": "detachment", "parent": "p"}), ("p", 0), orders=to(5)),
            "more than 3 days' movement from 'p'",
        ),
        (lambda: week(("a", 0, FLYING), orders=to(2)), "cannot set out with nothing"),
        (lambda: week(("a", 3, FLYING), orders=to(4, 3, load=1)), "only at a base"),
        (lambda: week(("a", 0, FLYING | {"rest": 2}), orders=to(2, formation="heavy-march")), "has rested"),
        (lambda: track(("a", 0), sources={"ourss": "0100"}), "did you mean 'ourss'"),
        (lambda: track(tables={"costs": {"infantry": {"open": 0}}}), "open: it must be above 0"),
    ],
)
def test_bad_input_is_refused_by_name(action, message):
    with pytest.raises(fs.ScenarioError, match=message):
        action()


def test_weeks_from_the_command_line_keep_comments_and_load_back(cli, tmp_path, caplog):
    expected, path = fs.example("colonial"), "example:colonial"
    for seed in range(3):
        run = cli("turn", path, "--seed", seed, "--format", "json", "--output", path := tmp_path / f"{seed}.toml")
        played = colonial.play_week(expected, seed=seed)
        expected = played.scenario
        assert (fs.load(path), len(json.loads(run.out)["log"])) == (expected, len(played.log))
        for name in ("plain.toml", "plain.npz"):
            fs.save(expected, tmp_path / name)
            assert fs.load(tmp_path / name) == expected
    assert "# The besieged" in path.read_text() and "could not keep" not in caplog.text
    for command in (
        ["odds", "--runs", 9],
        ["sheet", "--side", "Empire"],
        ["solve"],
        ["compare", "Scouts", "--to", "0906"],
    ):
        assert json.loads(cli(command[0], "example:colonial", *command[1:], "--format", "json").out)


def test_the_sheet_warns_of_a_shortfall():
    assert (
        "short of 2 points and 6 transport"
        in colonial.sheet(track(("a", 0, LIGHT), **stores(0, 0)), "ours").warnings[0]
    )


def test_a_what_if_with_no_units():
    assert fs.whatif.run(track(), "ours", worlds=3).hex_probability.sum() == 7
