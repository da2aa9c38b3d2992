"""Each mistake is refused on loading, with the file, the key and the word."""

import contextlib
import random

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom
from tests.custom.files import BOARD, leg, scenario_file

WEATHERS = 'weathers = ["dry", "rain"]\n'
TWO = 'legs = [{{ name = "a", {} }}, {{ name = "b", {} }}]'.format


def chain(count, link):
    return "define = { d0 = 'woods', " + ", ".join(f"d{n + 1} = '{link.format(f'd{n}')}'" for n in range(count)) + " }"


MISTAKES = [
    # Names
    (leg('blocked = "wods"'), ["blocked", "'wods'", "did you mean 'woods'", 'wods = ""']),
    (leg('steps = "not salt-marsh"'), ["steps", "'salt'"]),
    (leg('steps = "not salt marsh"'), ["steps", "'marsh'", "joined with _"]),
    (leg('costs = "truck"'), ["costs", "'truck'"]),
    (leg('direction = "up"'), ["direction", "'up'"]),
    (leg("limt = 3"), ["'limt'", "'limit'"]),
    ('supplied = "naer(line)"', ["supplied", "'naer'", "'near'"]),
    ('define = { unused = "swamp" }', ["define.unused", "'swamp'"]),
    ("costs.unused.enter = { swamp = 2 }", ["costs.unused.enter", "'swamp'"]),
    ("costs.truck.entre = { woods = 2 }", ["costs.truck", "'entre'"]),
    ('grades = [{ name = "full", when = "lien" }]', ["grades #1 ('full').when", "'lien'"]),
    ('grades = [{ name = "full" }]', ["grades #1", "'when'"]),
    ("legs = []", ["legs", "at least one"]),
    ("legs = [{ limit = 3 }]", ["legs #1", "'name'"]),
    ('legs = [{ name = "Woods" }]', ["legs", "'Woods'", "twice", "map.terrain"]),
    ('legs = [{ name = "a b" }, { name = "A_b" }]', ["legs", "'A_b'", "twice"]),
    ("define = { mined = true }", ["define", "'mined'", "twice"]),
    ("define = { line = true }", ["define", "'line'", "twice"]),
    ("costs = { a = {}, A = {} }", ["costs", "'A'", "twice"]),
    ('grades = [{ name = "a", when = true }, { name = "A", when = true }]', ["grades", "'A'", "twice"]),
    ('weathers = ["dry", "Dry"]', ["weathers", "'Dry'", "twice"]),
    *(
        (f"define = {{ {word} = true }}", ["define", word, "own"])
        for word in ("source", "Near", "out-of", "and", "unit")
    ),
    ('legs = [{ name = "zoc" }]', ["legs", "'zoc'", "own"]),
    # Kinds
    (leg('from = "road"'), ["from", "'road'", "hexes"]),
    (leg('from = "unit.combat"'), ["from", "'unit.combat'", "hexes"]),
    (leg('blocked = "woods and unit.combat"'), ["blocked", "unit.combat", "hexes"]),
    (leg("stops = 1"), ["stops", "'1'", "number"]),
    (leg('steps = "out_of(woods or line)"'), ["steps", "'line'", "may not use legs"]),
    (leg('steps = "road and unit.combat"'), ["steps", "'unit.combat'"]),
    (TWO("limit = 1", 'steps = "a"'), ["('b').steps", "'a'"]),
    (leg('relay = "woods"'), ["relay", "'woods'"]),
    (leg('relay = "unit.combat and woods"'), ["relay", "woods"]),
    (leg('limit = "woods"'), ["limit", "'woods'", "number"]),
    (leg("limit = true"), ["limit", "'true'", "number"]),
    (leg("limit = inf"), ["limit", "finite"]),
    (leg("limit = [3]"), ["limit", "[3]"]),
    (leg('limit = "unit.range"'), ["limit", "'unit.range'", "relay"]),
    (leg('limit = "3 if woods else 5"'), ["limit", "woods"]),
    (leg('relay = true, limit = "unit.kind"'), ["limit", "'hq'", "not a number"]),
    ('supplied = "road"', ["supplied", "'road'", "steps"]),
    ('supplied = "cost(line)"', ["supplied", "'cost(line)'"]),
    ('supplied = "cost(woods) < 3"', ["supplied", "'woods'", "leg"]),
    ('supplied = "friend(woods)"', ["supplied", "'woods'"]),
    ('supplied = "near(unit.combat)"', ["supplied", "'unit.combat'"]),
    ('supplied = "near(line, unit.range)"', ["supplied", "'unit.range'"]),
    ('supplied = "near(line, 1.5)"', ["supplied", "1.5", "whole"]),
    ('supplied = "near(line, -1)"', ["supplied", "-1"]),
    ('supplied = "near(line, across=line)"', ["supplied", "'line'"]),
    ('supplied = "near(line, over=road)"', ["supplied", "over"]),
    ('supplied = "near()"', ["supplied", "near()"]),
    ('supplied = "near"', ["supplied", "'near'"]),
    ('supplied = "any(road)"', ["supplied", "'road'"]),
    ('supplied = "any(line, woods)"', ["supplied", "any"]),
    ('supplied = "on(line)"', ["supplied", "'line'"]),
    ('supplied = "woods == 1"', ["supplied", "'woods'"]),
    ('supplied = "side == 1"', ["supplied", "'side'"]),
    ('supplied = "unit.kind > 2"', ["supplied", "'HQ'", "'hq'"]),
    ('supplied = "unit.hex == 3"', ["supplied", "unit.hex"]),
    ("supplied = \"1 + 'a' > 2\"", ["supplied", "'a'"]),
    ("costs.truck.enter = { line = 2 }", ["costs.truck.enter", "'line'"]),
    ('costs.truck.enter = { woods = "unit.range" }', ["costs.truck.enter", "unit.range"]),
    ("costs.truck.default = \"'closed'\"", ["costs.truck.default", "closed"]),
    (leg('relay = true, limit = "unit.range"') + '\nsupplied = "cost(line) < 2"', ["supplied", "cost(line)", "limit"]),
    # Sides and weathers
    ("supplied = \"side == 'green'\"", ["supplied", "side 'green'"]),
    ("supplied = \"enemy(unit.side in ('red', 'gray'))\"", ["supplied", "side 'gray'"]),
    ('define = { me = "side", it = "\'gray\'" }\nsupplied = "it != me"', ["supplied", "side 'gray'"]),
    (WEATHERS + leg("limit = \"2 if weather == 'snow' else 3\""), ["limit", "weather 'snow'"]),
    (leg("limit = \"2 if weather == 'snow' else 3\""), ["limit", "'weather'", "weathers"]),
    # Circles
    (leg('from = "source or not line"'), ["from", "'not line'", "circle"]),
    (leg('from = "not not line"'), ["from", "not line", "circle"]),
    (leg('from = "source if line else woods"'), ["from", "'line'", "condition"]),
    (leg('blocked = "near(line)"'), ["blocked", "line", "circle"]),
    (TWO('stops = "b"', "limit = 2"), ["('a').stops", "'b'", "circle"]),
    ('define = { zoc = "line" }', ["blocked", "line", "circle"]),
    ('define = { a = "woods or b", b = "a" }', ["define", "a -> b", "from"]),
    ('define = { blocked = "blocked or woods" }', ["define.blocked", "circle"]),
    # Numbers
    (leg("limit = -1"), ["limit", "-1", "negative"]),
    (WEATHERS + leg("limit = \"1 - (2 if weather == 'rain' else 0)\""), ["limit", "negative", "'rain'"]),
    (leg('relay = "unit.range", limit = "unit.range - 4"'), ["limit", "'HQ'", "negative"]),
    ("costs.truck.cross = { river = -0.5 }", ["costs.truck.cross", "river", "negative"]),
    ('costs.truck.along = { road = "1/0" }', ["costs.truck.along", "'1/0'", "zero"]),
    ('define = { unused = "2 / (1 - 1)" }', ["define.unused", "zero"]),
    ('supplied = "cost(line) < 6 / unit.allowance"', ["supplied", "'Foot'", "zero"]),
    (leg("limit = 3") + '\nsupplied = "6 / cost(line) > 2"', ["supplied", "zero"]),
    (leg('relay = "unit.combat", limit = "unit.range + 1"'), ["limit", "'Foot'", "lacks 'range'"]),
    # Other Python
    *(
        (f'supplied = "{text}"', ["supplied", word])
        for text, word in [
            ("__import__('os')", "__import__"),
            ("unit.kind.upper()", "'.'"),
            ("woods.real", "'.'"),
            ("lambda: line", "':'"),
            ("unit.kind in ['hq']", "'['"),
            ("unit.kind in 'hq'", "round brackets"),
            ("unit.range ** 2 > 1", "'**'"),
            ("unit.range // 2 > 1", "'//'"),
            ("unit.range % 2 > 1", "'%'"),
            ("unit.range is None", "'is'"),
            ("unit.kind = 'hq'", "=="),
            ("line & woods", "write and"),
            ("line; woods", "';'"),
            ("(line, woods)", "','"),
            ("line if woods", "'else'"),
            ("f'{line}'", "{line}"),
            ("unit.kind == 'hq", "not closed"),
            ("unit.range > 0x10", "'0x10'"),
            ("unit.range > 0101", "'0101'"),
            ("1 + not line", "'not'"),
            (" ", "empty"),
        ]
    ),
    # Limits
    (f'supplied = "{"line or " * 2000}line"', ["supplied", "length", "10,000"]),
    (f'supplied = "{"(" * 2000}line{")" * 2000}"', ["supplied", "depth", "100"]),
    (f'supplied = "{"not " * 2000}line"', ["supplied", "depth"]),
    (leg(f'limit = "{"1+" * 2000}1"'), ["limit", "depth"]),
    (leg('limit = "1e999"'), ["limit", "digits"]),
    (leg("limit = 1e-999999"), ["limit", "digits"]),
    (leg('limit = "1e40 * 1e40"'), ["limit", "digits"]),
    ("legs = [" + ", ".join(f'{{ name = "l{n}" }}' for n in range(257)) + "]", ["legs", "256"]),
    (chain(40, "{0} or {0}"), ["define.d", "100,000"]),
    (chain(900, "{0}"), ["define.d", "depth"]),
    (chain(1000, "woods"), ["define", "1,000"]),
    ('costs.truck.enter = { woods = "1/1009", pass = "1/1013" }', ["costs.truck", "denominator", "1,000,000"]),
    ("costs.truck.enter = { woods = 1e10 }", ["costs.truck", "4,294,967,296"]),
    ('supplied = "cost(line) * cost(line) < 9"', ["supplied", "needs a limit on 'line'"]),
    (leg("limit = 1e9") + '\nsupplied = "cost(line) * cost(line) < 9"', ["supplied", "20,000"]),
]


@pytest.mark.parametrize(("supply", "words"), MISTAKES, ids=lambda given: str(given)[:60])
def test_mistakes_in_the_rules(supply, words, tmp_path, cli):
    path = scenario_file(tmp_path, supply)
    with pytest.raises(fs.ScenarioError) as refusal:
        fs.load(path)
    assert [word for word in [str(path), "supply", *words] if word not in str(refusal.value)] == []
    run = cli("check", path)
    assert (run.code, run.out, run.err) == (2, "", f"fastsupply: {refusal.value}\n")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('hex = "0111"', 'hex = "0112"', ["'Foe'", "missing", "0112"]),
        ('side = "red"', 'side = "green"', ["'Foe'", "'green'"]),
        ('blue = "0101"', 'green = "0101"', ["sources", "'green'"]),
        ('mined = ""', 'road = ""', ["markers", "'road'", "twice"]),
        ('mined = ""', 'enemy = ""', ["markers", "'enemy'", "own"]),
        ('mined = ""', '"lost sources" = ""', ["markers", "'lost sources'"]),
        ("woods =", "blocked =", ["map.terrain", "'blocked'", "own"]),
        ("0102>0103", "0102>0104", ["hexside_markers.blown", "neighbours"]),
        ("range = 3", "range = [3]", ["'HQ'", "range", "[3]"]),
        ("range = 3", "range = nan", ["'HQ'", "range", "finite"]),
        ("range = 3", "self = 3", ["units", "'self'"]),
        ("[sources]", "[source]", ["'source'", "'sources'"]),
    ],
)
def test_mistakes_on_the_board(old, new, words, tmp_path):
    with pytest.raises(fs.ScenarioError) as refusal:
        fs.load(scenario_file(tmp_path, "", board=BOARD.replace(old, new)))
    assert [word for word in ["game.toml", *words] if word not in str(refusal.value)] == []


@pytest.mark.parametrize("supply", ["", WEATHERS])
def test_a_weather_must_be_listed(supply, tmp_path):
    with pytest.raises(fs.ScenarioError, match=r"weather: .*'snow'"):
        fs.load(scenario_file(tmp_path, supply, top='weather = "snow"'))


def test_too_many_costs_are_refused_only_if_the_map_has_them():
    grid, rng = fs.Grid(30, 30, "odd-q"), np.random.default_rng(0)
    rules = custom.Rules(
        [custom.Leg("line", costs="odd")], costs={"odd": {"cross": {f"t{n}": 2**n for n in range(30)}}}
    )

    def scenario(share):
        hexmap = fs.Map.from_features(grid, terrain={f"t{n}": rng.random(grid.shape) < share for n in range(30)})
        return custom.Scenario(hexmap, fs.Units([], []), rules=rules, sides=["blue"], sources={"blue": np.array([0])})

    assert scenario(0.005).solve("blue").reach.all()
    with pytest.raises(fs.ScenarioError, match=r"supply\.costs\.odd: .* 254 different costs"):
        scenario(0.5)


def test_warnings(tmp_path, cli, caplog):
    path = scenario_file(tmp_path, "supplied = \"line or unit.rnage > 2 or unit.kind in ('HQ', 'fot')\"")
    warnings = (
        "supply.supplied: no unit has the property 'rnage'; did you mean 'range'?",
        "supply.supplied: no unit's kind is 'fot'; did you mean 'foot'?",
    )
    assert fs.load(path).warnings == warnings
    assert caplog.messages == [f"fastsupply: warning: {path}: {warning}" for warning in warnings]
    run = cli("check", path)
    assert (run.code, run.out.splitlines()[-2:]) == (0, [f"warning: {path}: {warning}" for warning in warnings])


@pytest.mark.parametrize(
    "make",
    [
        lambda: custom.Rules("line"),
        lambda: custom.Rules([{"name": "line"}]),
        lambda: custom.Rules([custom.Leg(3)]),
        lambda: custom.Rules([custom.Leg("line", steps=lambda step: True)]),
        lambda: custom.Rules([custom.Leg("line", costs=["truck"])]),
        lambda: custom.Rules([custom.Leg("line")], costs={"truck": 3}),
        lambda: custom.Rules([custom.Leg("line")], costs={"truck": {"enter": {1: 2}}}),
        lambda: custom.Rules([custom.Leg("line")], define=["zoc"]),
        lambda: custom.Rules([custom.Leg("line")], grades={"full": "line"}),
        lambda: custom.Rules([custom.Leg("line")], weathers="dry"),
    ],
)
def test_wrong_arguments(make):
    with pytest.raises(fs.ScenarioError):
        make()


def test_any_jumble_of_words_is_solved_or_refused(tmp_path):
    scenario, rng, solved = fs.load(scenario_file(tmp_path, "")), random.Random(0), 0
    atoms = ["line", "woods", "road", "enemy", "unit.kind", "unit.range", "unit.zoc", "cost(line)", "2", "0", "side"]
    atoms += ["true", "'blue'", "'3'", "barred", "blown", "zoc", "unit.none"]
    forms = [f"({{}} {sign} {{}})" for sign in ("and", "or", "+", "-", "*", "/", "<", "==", "!=")]
    forms += ["(not {})", "({} if {} else {})", "near({}, {})", "on({})", "any({})", "friend({})", "into({})"]
    forms += ["({} in ({}, {}))", "-{}", "{} {}"]

    def jumble(depth):
        return rng.choice(forms).format(*(jumble(rng.randrange(depth)) for _ in "abc")) if depth else rng.choice(atoms)

    for _ in range(2000):
        keys = {key: jumble(rng.randint(0, 3)) for key in [rng.choice(["from_", "relay", "steps", "limit", "", "$"])]}
        supplied, price = keys.pop("", None), keys.pop("$", 1)
        with contextlib.suppress(fs.ScenarioError):
            line = custom.Leg("line", **{"limit": 4, "costs": "foot"} | keys)
            rules = custom.Rules([line], supplied=supplied, costs={"foot": {"default": price}})
            solved += len(scenario.replace(rules=rules).solve("blue").via) > 0
    assert solved > 100
