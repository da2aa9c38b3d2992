"""The manual's recipes, turns, links and places, and what the additions refuse."""

import json
import tomllib
from dataclasses import replace

import pytest
import tomli_w

import fastsupply as fs
from fastsupply import custom
from fastsupply.board.links import MAX_LINKS
from tests.custom.files import BOARD, leg, scenario_file
from tests.test_docs import ROOT, blocks

FIELD = {
    "map": {
        "layout": "odd-q",
        "first": "0101",
        "last": "0805",
        "routes": {"road": ["0101 0102 0103"], "rail": ["0101 0102"]},
        "hexsides": {"river": "0103/0104"},
        "places": {"Paris": "0101", "Calais": "0801"},
    },
    "sources": {"blue": "0101"},
    "markers": {"red_control": "0401..0405", "blue_control": ""},
}
WALL = [{"hex": f"040{row}"} for row in range(1, 6)]
# For each recipe in turn: blue units, red units, and which of the blue ones are supplied.
RECIPES = [
    ([{"hex": "0303"}, {"hex": "0503"}], [], [True, False]),
    (
        [{"hex": hex, "nation": nation} for hex in ("0103", "0703") for nation in ("France", "Britain")],
        WALL,
        [True, False, False, True],
    ),
    ([{"hex": "0102"}, {"hex": "0103"}], [{"hex": "0202"}], [True, False]),
    ([{"hex": "0203"}, {"hex": "0104"}, {"hex": "0303"}], [], [True, False, False]),
    ([{"hex": "0303"}, {"hex": "0703"}], WALL[::2], [True, False]),
    (
        [
            {"id": "HQ", "hex": "0102", "kind": "hq", "range": 2},
            {"id": "Corps", "hex": "0302", "kind": "hq", "range": 2, "parent": "HQ"},
            {"hex": "0502", "parent": "Corps"},
            {"hex": "0502", "parent": "HQ"},
        ],
        [],
        [True, True, True, False],
    ),
    ([{"hex": "0301"}, {"hex": "0105"}, {"hex": "Home box"}], [], [True, False, True]),
    ([{"hex": "Amiens"}, {"hex": "Metz"}, {"hex": "0203"}], [{"hex": "Sedan"}], [True, False, False]),
]


@pytest.mark.parametrize(("text", "case"), list(zip(blocks(ROOT / "docs/recipes.md", "toml"), RECIPES, strict=True)))
def test_recipes(text, case, tmp_path):
    (blue, red, expected), recipe = case, tomllib.loads(text)
    units = [{"id": f"u{n}", "side": "blue" if n < len(blue) else "red", **unit} for n, unit in enumerate(blue + red)]
    document = {"format": 1, "rules": "custom", "sides": ["blue", "red"], **FIELD, **recipe, "units": units}
    (tmp_path / "game.toml").write_text(tomli_w.dumps(document))
    assert fs.load(tmp_path / "game.toml").solve("blue").supplied[: len(blue)].tolist() == expected


def test_two_turns_without_supply_remove_a_unit(cli, tmp_path):
    game = tmp_path / "game.toml"
    cli("example", "chain-of-command", "--output", game)
    before = game.read_text()
    assert "turns_out = 1" in cli("turn", game, "--side", "blue", "--output", game).out
    assert [new for old, new in zip(before.splitlines(), game.read_text().splitlines(), strict=True) if old != new] == [
        "turns_out = 1"
    ]
    (change,) = json.loads(cli("turn", game, "--side", "blue", "--output", game, "--format", "json").out)["changes"]
    assert (change["unit"], change["values"], change["removed"]) == ("2nd Division", {"turns_out": 2}, True)
    scenario = fs.load(game)
    assert scenario.units.hex[scenario.units.index("2nd Division")] == -1
    assert custom.play_turn(scenario, "blue").changes == ()
    assert "--side is needed" in cli("turn", game).err


def test_a_turn_works_from_the_old_values(tmp_path):
    turn = 'turn.set = { zoc = "unit.combat and not supplied", combat = "not unit.zoc", far = "cost(line) + 1" }'
    after = custom.play_turn(fs.load(scenario_file(tmp_path, turn)), "blue").scenario.units
    assert (after.zoc.tolist(), after.combat.tolist()) == ([False, False, True], [False, False, True])
    assert after.get("far") == (4, 7, None)
    with pytest.raises(fs.ScenarioError, match=r"supply.turn.set.range: unit 'Foot' would have no range"):
        custom.play_turn(fs.load(scenario_file(tmp_path, 'turn.set.range = "unit.range - 1"')), "blue")


def test_places_show_beside_labels(cli):
    assert "0304 (Westhaven) 0204 0103 2403 2303" in cli("explain", "example:round-world", "Border Watch").out
    assert "0304 (Westhaven)" in cli("threats", "example:round-world", "--side", "league").out
    assert (
        "Enemies in 0304 (Westhaven) cut"
        in cli("cut", "example:round-world", "--side", "league", "--where", "westhaven").out
    )
    assert fs.example("chain-of-command").solve("blue").to_columns()["place"][:2] == ["Millford", None]


OWN = 'legs = [{ name = "line" }, { name = "throw", relay = true, serves = "unit.parent == relay.id" }%s]\n'
MISTAKES = [
    (leg('serves = "unit.parent == relay.id"'), r"serves: it needs a `relay`"),
    (leg('relay = true, serves = "unit.a == unit.b"'), r"serves: 'unit.a == unit.b' .* as in unit.parent == relay.id"),
    (leg('relay = "relay.id == 1"'), r"relay: 'relay.id' belongs only in `serves`"),
    (OWN % "" + 'supplied = "near(line or throw)"', r"supplied: .* write near\(line\) or near\(throw\)"),
    (OWN % "" + 'supplied = "any(throw)"', r"supplied: 'any\(throw\)': throw has `serves`"),
    (OWN % ', { name = "last" }', r"from \(by default the leg before\): 'throw': .* a leg with a `relay`"),
    (OWN % ', { name = "last", after = "throw" }', r"after: 'throw': .* write `from` in place of `after`"),
    (leg('after = "line"'), r"after: 'line': .* lies in a circle"),
    (leg('exempt = "middle"'), r"exempt: unknown end 'middle' \(one of: start, end, both\)"),
    (leg('links = "line"'), r"links: .* may not use legs"),
    (leg('blocked = "beside(enemy, at_least=7)"'), r"blocked: .* from 1 to 6, not 7"),
    (leg('blocked = "enemy(true, at_least=0)"'), r"blocked: .* above 0"),
    (leg('blocked = "enemy(true, by=unit.range)"'), r"blocked: .* lacks `at_least`"),
    (leg('blocked = "friend(true, at_least=2, by=-unit.range)"'), r"for unit 'HQ', .* may not be negative"),
    ("legs = []", r"legs: .* or else `supplied`"),
    ('turn.set."unit.range" = "1"', "write just the property's name"),
    ('turn.set.hex = "1"', r"'hex' cannot be set"),
    ('turn.set.state = "out"', r"turn.set.state: unknown name 'out'; text goes in quotes"),
]


@pytest.mark.parametrize(("rules", "message"), MISTAKES)
def test_mistakes_in_the_rules(rules, message, tmp_path):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.load(scenario_file(tmp_path, rules))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("wrap = true", "an even number of columns"),
        ('links.ferry = "0101/0101"', "links.ferry: a link joins two different hexes"),
        ('links.ferry = "0101"', "links.ferry: '0101' is not a link"),
        ('links.road = "0101/0105"', "'road' is defined twice"),
        ('places."El Agheila" = "0101"\nroutes.track = "El Agheila 0102"', "write El Agheila as El_Agheila"),
        ('places.0102 = "0101"', "'0102' reads as a label"),
        ('places."a/b" = "0101"', "holds '/'"),
        ('places.Tobruk = "0101 0102"', "a place is one hex"),
        ('places.Tobruk = "0101"\nlinks.ferry = "Tobruck/0105"', "did you mean 'Tobruk'"),
    ],
)
def test_mistakes_in_the_map(keys, message, tmp_path):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.load(
            scenario_file(
                tmp_path,
                "",
                board=BOARD.replace("routes = { road", "routes.road").replace('0104"] }', f'0104"]\n{keys}'),
            )
        )


def test_slips_in_a_chain_of_command():
    scenario = fs.example("chain-of-command")
    units, (railway, command) = scenario.units, scenario.rules.legs

    def warning(**changes):
        (only,) = scenario.replace(**changes).warnings
        return only

    turned = scenario.rules.replace(legs=[railway, replace(command, serves="unit.id == relay.parent")])
    assert "did you mean unit.parent == relay.id" in warning(rules=turned)
    assert "'I Corps', which is no relay of its side" in warning(units=units.changed({1: {"kind": None}}))
    assert "did you mean 'turns_out'" in warning(rules=scenario.rules.replace(turn={"set": {"turn_out": "1"}}))
    with pytest.raises(fs.ScenarioError, match="'I Corps' and 'i-corps' are the same id"):
        scenario.added("blue", "0101", id="i-corps", kind="hq", range=1)


def test_too_many_links():
    grid = fs.Grid(500, 500, "odd-q")
    pairs = grid.neighbours(range(grid.size // 2))[:, 2:4].clip(0).reshape(-1, 2)
    with pytest.raises(fs.ScenarioError, match=f"{MAX_LINKS:,}"):
        fs.Map.from_features(grid, links={"one": pairs, "other": pairs[:, ::-1]})


def test_published_games_refuse_a_round_world():
    scenario = fs.example("spearhead")
    hexmap = scenario.map
    with pytest.raises(fs.ScenarioError, match="custom"):
        scenario.replace(map=fs.Map(hexmap.grid.replace(wrap=True), hexmap.terrain, hexmap.hexsides))
