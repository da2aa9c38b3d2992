"""Who needs supply, where a unit may stand, what a trial unit can do, and the warnings of `check`."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.board.water import names_water
from fastsupply.render.view import View
from tests.custom.files import scenario_file

FAULTS = Path(__file__).with_name("faults")
MOVE = whatif.Event("move", unit="Raider", within=1)


def strip(units, *, terrain=None, markers=None, what_if=None, legs=None, **rules):
    """Ten hexes in a row, with the source in the first."""
    return custom.Scenario(
        fs.Map.from_features(fs.Grid(1, 10, "odd-r"), terrain=terrain or {}),
        units,
        rules=custom.Rules(legs or [custom.Leg("line")], **rules),
        sides=["blue", "red"],
        sources={"blue": "0000"},
        markers=markers,
        what_if=what_if or whatif.WhatIf(),
    )


def raided(**options):
    """A is cut off if the raider comes to hex 5, and not if it is in 6 or 7."""
    return strip(fs.Units(["blue", "red"], [4, 6], id=["A", "Raider"], combat=[False, True]), **options)


def with_dumps(**options):
    units = fs.Units(["blue"] * 3 + ["red"], [1, 2, 8, 5], kind=["dump", "foot", "dump", None])
    return strip(units, needs="unit.kind != 'dump'", grades=[custom.Grade("any", True)], **options)


def test_a_unit_that_needs_no_supply_is_not_supplied_and_not_cut_off():
    scenario = with_dumps()
    supply, search = scenario.solve("blue"), scenario.solver("blue").search()
    assert scenario.needs.tolist() == [False, True, False, True]
    assert (supply.supplied.tolist(), supply.grade) == ([False, True, False, False], (None, "any", None, None))
    assert (search.count, search.threats().max(), search.exposed().tolist()) == (1, 1, [False, True, False, False])
    assert not supply.reach_of(0).any()
    assert repr(supply) == "<Supply for blue: 1 of 1 units>"
    assert str(supply.explain(2)) == "2 at 0800: it needs no supply"


@pytest.mark.parametrize("turns", [1, 3])
def test_a_what_if_leaves_out_units_that_need_no_supply(turns):
    outcome = whatif.run(with_dumps(), "blue", worlds=300, turns=turns)
    assert (outcome.cut_off.tolist(), outcome.to_columns()["id"]) == ([1, 0], ["1"])
    assert not outcome.cut_off_for(1).any()
    with pytest.raises(fs.ScenarioError, match="needs no supply"):
        whatif.run(with_dumps(), "blue", watch=["0"])


@pytest.mark.parametrize("name", ["dumps.toml", "dumps.npz"])
def test_tables_and_pictures_do_not_call_a_dump_cut_off(name, cli, tmp_path):
    fs.save(with_dumps(), path := tmp_path / name)
    assert fs.load(path) == with_dumps()
    lines = cli("solve", path, "--side", "blue").out.splitlines()
    assert [line.split()[3] for line in lines[1:4]] == ["-", "yes", "-"]
    assert lines[-1] == "blue: 1 of 1 in supply, and 2 more units with no need of it"
    fs.draw(with_dumps().solve("blue"), tmp_path / "dumps.svg")
    assert "1 of 1 unit traces, 2 need no supply" in (tmp_path / "dumps.svg").read_text()


@pytest.mark.parametrize("needs", ["woods", "cost(line) < 3", "weather == 'dry'"])
def test_needs_is_a_test_of_the_unit_alone(needs, tmp_path):
    with pytest.raises(fs.ScenarioError, match=r"supply\.needs: "):
        fs.load(scenario_file(tmp_path, f'weathers = ["dry"]\nneeds = "{needs}"'))


def test_which_terrain_is_water():
    assert all(
        map(names_water, ["sea", "Deep Sea", "all_sea", "Lakes", "ocean", "shallow-water", "sea zone", "coastal sea"])
    )
    assert not any(map(names_water, ["sea coast", "dry_lake", "water hole", "river", "wadi", "seaside", "ferry"]))


def test_no_unit_is_put_in_the_sea():
    scenario = fs.load(FAULTS / "enemy-at-sea.toml")
    search, sea = scenario.solver("blue").search(), scenario.map.hexes_named("sea")
    assert [whatif.run(scenario, "blue", worlds=2000, turns=turns).probability[0] for turns in (1, 3)] == [1, 1]
    assert not search.threats()[sea].any()
    assert not sea.take(search.reachable("Raider", 9)).any()
    assert not sea.take(search.best_cut(2).hexes).any()
    afloat = scenario.replace(rules=scenario.rules.replace(define={"stand": True}))
    assert afloat.solver("blue").search().threats()[sea].any()
    assert whatif.run(afloat, "blue", worlds=2000).probability[0] < 0.8


@pytest.mark.parametrize("name", ["move-into-sea", "inward-barred"])
def test_no_remedy_moves_a_unit_to_where_it_cannot_stand(name):
    scenario = fs.load(FAULTS / f"{name}.toml")
    (water,) = scenario.map.grid.label(np.flatnonzero(~scenario.standing_room("blue")))
    assert not any(water in action for remedy in scenario.solve("blue").explain("A").remedies for action in remedy)


def test_stand_follows_a_searchs_markers_and_weather():
    define = {"stand": "not flooded and (weather == 'frost' or not lake)"}
    scenario = raided(terrain={"lake": "0700"}, markers={"flooded": ""}, define=define, weathers=["dry", "frost"])
    search = scenario.solver("blue").search()
    assert (search.reachable("Raider", 2).tolist(), search.threats()[0, 2]) == ([5, 6], 1)
    search.push_weather("frost")
    search.push_marker("flooded", 2)
    search.push_marker("flooded", 5)
    assert (search.reachable("Raider", 2).tolist(), search.threats()[0, 1:4].tolist()) == ([6, 7, 8], [1, 0, 1])


@pytest.mark.parametrize("turns", [1, 2])
def test_a_what_ifs_moves_go_by_each_worlds_weather(turns):
    event = whatif.Event("move", unit="Raider", within=1, turns=(turns, turns))
    options = {"define": {"stand": "weather == 'frost' or not lake"}, "weathers": ["dry", "frost"]}
    scenario = raided(
        terrain={"lake": "0500"}, what_if=whatif.WhatIf(weather={"dry": 1, "frost": 1}, events=[event]), **options
    )
    assert whatif.run(scenario, "blue", worlds=40_000, turns=turns).probability[0] == pytest.approx(5 / 6, abs=0.01)


def test_named_destinations_keep_to_where_a_unit_may_stand():
    def chance(to, sea="0500", **options):
        events = whatif.WhatIf(events=[whatif.Event("move", unit="Raider", to=to)])
        return whatif.run(raided(terrain={"sea": sea}, what_if=events, **options), "blue", worlds=500).probability[0]

    assert chance("0500..0700") == 1
    assert 0.5 < chance("0500..0700", sea="0500 0600") < 0.8  # it is a ship
    for to in ("0500", {"0500": 1, "0700": 1e-9}):
        assert chance(to) == 0
        with pytest.raises(fs.ScenarioError, match="no unit may stand in 0500"):
            chance(to, define={"stand": "not sea"})


def test_check_warns_of_a_ship_that_threats_would_keep_ashore(cli, tmp_path):
    fs.save(raided(terrain={"sea": "0600"}), tmp_path / "ship.toml")
    assert "'Raider' is on water" in cli("check", tmp_path / "ship.toml").out
    with pytest.raises(fs.ScenarioError, match="'Raider' is on water"):
        whatif.run(raided(terrain={"sea": "0600"}, what_if=whatif.WhatIf(events=[MOVE])), "blue")


def test_a_what_if_cannot_both_move_units_and_change_where_they_may_stand():
    events = whatif.WhatIf(events=[MOVE, whatif.Event("set-marker", marker="flooded", hexes="0500")])
    legs = [custom.Leg("line", steps="not flooded")]
    with pytest.raises(fs.ScenarioError, match="`stand` reads `flooded`"):
        whatif.run(raided(markers={"flooded": ""}, define={"stand": "not flooded"}, what_if=events, legs=legs), "blue")


@pytest.mark.parametrize("stand", ["not enemy", "line", "unit.combat", "3", "road"])
def test_stand_uses_only_terrain_markers_and_constants(stand, cli, tmp_path):
    path = scenario_file(tmp_path, f'define.stand = "{stand}"')
    scenario = fs.load(path)  # since an earlier release may have saved it
    assert scenario.solve("blue").supplied.any() and "where a unit may stand" in scenario.warnings[0]
    search = scenario.solver("blue").search()
    for call in (search.threats, lambda: search.reachable(0, 1), lambda: whatif.run(scenario, "blue")):
        with pytest.raises(fs.ScenarioError, match=r"supply\.define\.stand: .*where a unit may stand"):
            call()
    assert cli("check", path).code == 2


def test_a_rule_sets_own_use_of_the_name_stand_wins():
    for scenario in (
        raided(terrain={"sea": "0100", "stand": "0400"}, supplied="line and stand"),
        raided(terrain={"sea": "0100"}, define={"stand": "not unit.combat"}, supplied="line and stand"),
    ):
        assert scenario.solve("blue").supplied[0]
        assert np.flatnonzero(~scenario.standing_room("blue")).tolist() == [1]


def test_check_prints_who_needs_supply_and_where_units_stand(cli):
    assert "may put a unit in a hex that is not sea." in cli("check", FAULTS / "enemy-at-sea.toml").out
    assert "needs supply only when its kind is not 'dump'." in cli("check", FAULTS.parent / "cases/needs-none.toml").out


def test_a_trial_unit_can_do_what_a_present_unit_can(cli):
    path = FAULTS / "trial-enemy.toml"
    search = fs.load(path).solver("blue").search()
    assert (search.trial_units(), search.exposed().tolist(), search.best_cut(1).like) == (("R",), [True, False], 1)
    for command in (["threats"], ["threats", "--exposed"], ["cut"]):
        assert cli(*command, path, "--side", "blue").out.endswith("Each new unit is a copy of R.\n")
    assert json.loads(cli("threats", path, "--side", "blue", "--format", "json").out)["like"] == ["R"]


def test_units_with_different_powers_are_each_tried_and_never_combined():
    units = fs.Units(["blue", "blue", "red", "red"], [2, 6, 9, 9], id=[*"ABXY"], kind=[None, None, "x", "y"])
    legs = [
        custom.Leg("one", blocked="enemy(unit.kind == 'x')"),
        custom.Leg("two", from_="source", blocked="enemy(unit.kind == 'y')"),
    ]
    search = strip(units, legs=legs, supplied="one if unit.id == 'A' else two").solver("blue").search()
    assert search.trial_units() == ("X", "Y")
    assert search.threats()[0, :7].tolist() == [1, 1, 0, 1, 1, 1, 0]
    assert (search.victims(4).tolist(), search.exposed().tolist()[:2], search.best_cut(2).loss) == (
        [1],
        [True, True],
        1,
    )
    assert (search.best_cut(1).stopped, search.best_cut(2).stopped) == (None, "kinds")
    search.push("Y", -1)
    assert search.trial_units() == ("X",)


def test_an_event_that_no_rule_reads_is_refused():
    with pytest.raises(fs.ScenarioError, match=r"what_if\.events #1: no rule that decides supply reads `rail_cuts`"):
        whatif.run(fs.load(FAULTS / "event-unread.toml"), "blue")
    mines = whatif.WhatIf(events=[whatif.Event("set-marker", marker="mined", rate=0.5)])
    with pytest.raises(fs.ScenarioError, match="reads `mined`"):
        whatif.run(raided(markers={"mined": ""}, grades=[custom.Grade("risky", "mined")], what_if=mines), "blue")
    lost = whatif.WhatIf(events=[whatif.Event("lose-source", hexes="0000")])
    with pytest.raises(fs.ScenarioError, match="reads `source`"):
        whatif.run(raided(legs=[custom.Leg("line", from_=True)], what_if=lost), "blue")


def test_a_relay_does_not_supply_itself():
    assert fs.load(FAULTS / "relay-slack.toml").solve("blue").slack.tolist() == [0, 4]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("misspelt-value", "the kind of 'HQ2' is 'headquaters', which no rule tests; did you mean 'headquarters'?"),
        ("relay-alone", "'A' is cut off on its own source; name the leg draw too"),
        ("barred-along", "supply.costs.truck.cross: 'blown' does not bar a step along 'road'"),
    ],
)
def test_check_warns(name, warning, cli):
    assert warning in cli("check", FAULTS / f"{name}.toml").out.splitlines()[-1]


def test_the_mends_that_the_warnings_offer_end_them(cli, tmp_path):
    for name, before, after in [
        ("barred-along", '{ road = "1/2" }', '{ "road and not blown" = "1/2" }'),
        ("barred-along", "limit = 5", 'limit = 5, steps = "not blown"'),
        ("relay-alone", "[supply]", '[supply]\nsupplied = "draw or throw"'),
    ]:
        (path := tmp_path / "mended.toml").write_text((FAULTS / f"{name}.toml").read_text().replace(before, after))
        assert cli("check", path).out.endswith("No mistakes were found.\n")


@pytest.mark.parametrize(
    ("kind", "warned"), [("hg", True), ("qh", True), ("hqs", True), ("hq2", False), ("art", False)]
)
def test_values_one_letter_from_a_tested_one(kind, warned):
    scenario = strip(fs.Units(["blue"] * 2, [0, 1], kind=["hq", kind]), supplied="unit.kind == 'hq'")
    assert bool(scenario.warnings) == warned


def test_numbered_formations_are_not_slips_for_each_other():
    units = fs.Units(["blue"] * 4, [0] * 4, parent=["II Corps", "III Corps", "Army A", "Army B"])
    assert not strip(units, supplied="unit.parent in ('II Corps', 'Army A')").warnings


def test_control_characters_in_rules_stay_text(cli):
    for command in (["check", FAULTS / "escape.toml"], ["explain", FAULTS / "escape.toml", "A"]):
        run = cli(*command)
        assert "\x1b" not in run.out + run.err
        assert "\\x1b[31mhq" in run.out


def test_a_picture_shades_no_more_than_units_can_use():
    units = fs.Units(["blue"] * 2, [1, 1], id=["Foot", "Lorry"], allowance=[2, 4])
    scenario = strip(units, supplied="cost(line) <= unit.allowance")
    supply = scenario.solve("blue")
    assert [supply.reach.sum(), supply.reach_of("Foot").sum(), supply.reach_of("Lorry").sum()] == [10, 3, 5]
    shaded = [next(iter(View(supply, unit).layers.items())) for unit in (None, "Foot")]
    assert [(words, hexes.sum()) for words, hexes in shaded] == [
        ("in supply for some units", 5),
        ("in supply for Foot", 3),
    ]
    assert (
        View(supply, values=whatif.run(scenario, "blue", worlds=10)).overlay.caption == "chance that a leg reaches it"
    )
