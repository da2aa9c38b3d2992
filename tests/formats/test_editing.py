"""Saving like a file keeps its comments, however its TOML is spelt. tomllib is the reference for what a text holds."""

import itertools
import json
import random
import re
import tomllib

import pytest

import fastsupply as fs
from fastsupply import civilwar, colonial, eastfront
from fastsupply.formats import to_toml
from fastsupply.formats.editing import edited


class Speller:
    """Writes a document in a random one of the ways that TOML allows. Comments on lines of their own are numbered."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.notes = itertools.count()

    def pick(self, *options):
        return self.random.choice(options)

    def note(self):
        return self.pick("", "", "\n", f"  # note {next(self.notes)} \"[{{,'\n")

    def key(self, path):
        spelt = [key if re.fullmatch(r"[\w-]+", key, re.A) and self.pick(0, 1, 1) else json.dumps(key) for key in path]
        return self.pick(".", " . ").join(spelt)

    def pairs(self, path, value):
        if isinstance(value, dict) and value and self.pick(0, 1):
            return [pair for key, inner in value.items() for pair in self.pairs([*path, key], inner)]
        return [f"{self.key(path)}{self.pick('=', ' = ')}{self.value(value)}"]

    def value(self, value):
        if isinstance(value, dict):
            pairs = [pair for key, inner in value.items() for pair in self.pairs([key], inner)]
            return "{" + self.pick(",", ", ").join(self.shuffled(pairs)) + self.pick("}", " }")
        if isinstance(value, list) and value:
            gap = self.pick("", " ", "\n  ", " # beside\n")
            return f"[{gap}" + f",{gap}".join(map(self.value, value)) + f"{self.pick('', ',')}{gap}]"
        if isinstance(value, str) and "'" not in value and self.pick(0, 1):
            return f"'''\n{value}'''"
        return json.dumps(value, ensure_ascii=False)

    def shuffled(self, items):
        return self.random.sample(items, len(items))

    def sections(self, path, table, header):
        """Runs of text that may come in any order."""
        lines, others = [], []
        for key, value in table.items():
            inner = [*path, key]
            if isinstance(value, dict) and self.pick(0, 1):
                others += self.sections(inner, value, f"[{self.key(inner)}]\n")
            elif isinstance(value, list) and value and isinstance(value[0], dict) and self.pick(0, 1):
                runs = (self.sections(inner, entry, f"[[{self.key(inner)}]]\n") for entry in value)
                others.append("".join(itertools.chain(*runs)))
            else:
                lines += self.pairs([key], value)
        text = header + "".join(self.note() + line + self.pick("\n", " # beside\n") for line in self.shuffled(lines))
        is_implied = others and not lines and header and not header.startswith("[[") and self.pick(0, 1)
        return ["" if is_implied else self.note() + text, *self.shuffled(others)]

    def text(self, document):
        return "".join(self.sections([], document, "")).replace("\n", self.pick("\n", "\r\n"))


def notes(text):
    return sorted(re.findall(r"# note \d+", text))


def played(name):
    scenario = fs.example(name)
    if name == "pocket":
        return eastfront.allocate(eastfront.supply_phase(scenario, "soviet", rescue=True).scenario).scenario
    if name == "civil-war":
        return civilwar.play_turn(scenario, civilwar.Dice(seed=1)).scenario
    if name == "colonial":
        return colonial.play_week(scenario).scenario
    units = scenario.units.added(scenario.sides[0], -1, id="new", kind="foot")
    return scenario.replace(units=fs.Units(**{key: cells[::-1] for key, cells in units.arguments().items()}))


@pytest.mark.parametrize("name", ["pocket", "civil-war", "colonial", "relays"])
def test_any_spelling_of_a_scenario_survives_a_turn_and_its_undoing(name, tmp_path, caplog):
    before, after, path = fs.example(name), played(name), tmp_path / "game.toml"
    for seed in range(15):
        path.write_bytes((text := Speller(seed).text(tomllib.loads(to_toml(before).decode()))).encode())
        assert fs.load(path) == before
        for scenario in (after, before):
            fs.save(scenario, path, like=path)
            assert (fs.load(path), notes(path.read_text(encoding="utf-8"))) == (scenario, notes(text))
    assert "could not keep" not in caplog.text


def random_table(rng, depth):
    """Each key always holds the same kind of value, as in a scenario."""
    values = {"v": [1, True, "a # b", 'x"\ny'], "w w": [[1], [2, "]"]]}
    table = {key: rng.choice(options) for key, options in values.items() if rng.random() < 0.6}
    for key in ("t", "u.u") if depth else ():
        if rng.random() < 0.6:
            table[key] = random_table(rng, depth - 1)
    if depth and rng.random() < 0.6:
        table["list"] = [{"id": id} | random_table(rng, depth - 1) for id in rng.sample("abcd", rng.randint(1, 4))]
    return table


def without_empty_lists(value):
    if isinstance(value, dict):
        return {key: without_empty_lists(inner) for key, inner in value.items() if inner != []}
    return [*map(without_empty_lists, value)] if isinstance(value, list) else value


def test_any_document_becomes_any_other():
    for seed in range(600):
        rng = random.Random(seed)
        old, new = ({"format": 1, "top": {"id": 0} | random_table(rng, 3)} for _ in range(2))
        text = Speller(seed).text(old)
        assert tomllib.loads(text) == old
        result = edited(text, old, new)
        found = without_empty_lists(tomllib.loads(result))
        assert json.dumps(found, sort_keys=True) == json.dumps(new, sort_keys=True), seed
        assert notes(result) == notes(text), seed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '# A\n[[units]]\nid = "a"  # slow\n\n# B\n[[units]]\nid = "b"\n',
            '# B\n[[units]]\nid = "b"\nzoc = false\n\n# A\n[[units]]\nid = "a"  # slow\n\n[[units]]\nid = "c"\n',
        ),
        (
            'units = [\n  { id = "a" },  # slow\n  { id = "b" }\n]\n',
            'units = [\n  { id = "b", zoc = false },\n  { id = "a" },  # slow\n  { id = "c" },\n]\n',
        ),
    ],
    ids=["sections", "inline"],
)
def test_comments_move_with_their_units(text, expected):
    assert edited(text, tomllib.loads(text), tomllib.loads(expected)) == expected


def test_a_key_that_is_spelt_in_the_files_own_way(tmp_path, caplog):
    path = tmp_path / "game.toml"
    path.write_bytes(to_toml(fs.example("civil-war")) + b"\n[dropped]\n# heaps\n708 = 2\n911 = 1\n")
    fs.save(changed := fs.load(path).replace(dropped={"0708": 1, "0911": 1}), path, like=path)
    assert (fs.load(path), "# heaps" in path.read_text(), caplog.text) == (changed, True, "")
