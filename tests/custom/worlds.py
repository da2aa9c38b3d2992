"""Random rule sets, maps and units as plain data, and the scenarios that they make."""

import random

import numpy as np

import fastsupply as fs
from fastsupply import custom
from tests.geometry import neighbour_table

SIDES, WEATHERS = ["blue", "red", "grey"], ["dry", "heavy-rain"]
SIGNS = ["<", "<=", "<=", ">", ">=", "==", "!="]
FLAGS = ["side == 'Blue'", "weather == 'heavy rain'", "weather not in ('dry',)", "side in ('red', 'grey')", "true"]
UNIT_TESTS = [
    *("unit.combat", "unit.zoc", "unit.elite", "unit.kind == 'HQ'", "unit.kind != 'foot'", "unit.side != 'grey'"),
    *("unit.kind in ('hq', 'depot')", "unit.kind not in ('hq',)", "unit.allowance * 2 > 7", "1 < unit.range <= 3"),
    *("unit.id == 'u1'", "unit.allowance != 4", "unit.allowance"),
]


class Writer:
    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice

    def logic(self, atom, depth, *, against=None):
        """`against` makes the parts under `not` and in conditions."""
        against, form = against or atom, self.rng.randrange(9) if depth > 0 else 8

        def part():
            return f"({self.logic(atom, depth - 1, against=against)})"

        if form < 4:
            return f"{part()} {'and' if form < 1 else 'or'} {part()}"
        if form == 4:
            return f"{part()} and not ({self.logic(against, depth - 1)})"
        if form == 5:
            return f"{part()} if {self.pick([self.pick(FLAGS), against(0)])} else {part()}"
        return atom(depth - 1)

    def ground(self, depth):
        if depth > 0 and self.rng.random() < 0.3:
            return self.pick([f"on({self.steps(0)})", self.near(self.ground(0)), f"any({self.ground(0)} and port)"])
        return self.pick(["woods", "hill", "port", "mined", "source"])

    def step(self, depth):
        end = f"{self.pick(['into', 'out_of', ''])}({self.logic(self.ground, depth)})"
        return self.pick(["road", "road", "river", "cliff", "blown", end, end, "not river"])

    def steps(self, depth=2):
        return self.logic(self.step, depth)

    def near(self, hexes):
        return f"near({hexes}{self.pick(['', '', ', 0', ', 2'])}{self.pick(['', '', f', across={self.steps(1)}'])})"

    def unit_test(self, depth=1):
        return self.logic(lambda _: self.pick(UNIT_TESTS), depth)

    def hexes(self, legs, opposed, depth=2):
        """`legs` may be named where more of them means more, and `opposed` anywhere."""

        def atom(names, depth):
            match self.rng.randrange(8):
                case 0 | 1 | 2 | 3 if names:
                    return self.pick(names)
                case 4:
                    return self.pick([f"friend({self.unit_test()})", f"enemy({self.unit_test()})", "zoc", "friend"])
                case 5 if depth >= 0:
                    return self.pick([self.near(atom(names, -1)), f"(port and any(port and {atom(names, -1)}))"])
            return self.ground(depth)

        return self.logic(lambda depth: atom(legs, depth), depth, against=lambda depth: atom(opposed, depth))

    def price(self):
        return self.pick([0, 1, 1, 2, 3, 0.5, "1/3", "barred", "2 if side == 'red' else 1", "mud"])

    def table(self):
        parts = {
            part: {self.steps(1): self.price() for _ in range(self.rng.randrange(3))}
            for part in ("enter", "cross", "along")
        }
        return parts | self.pick([{}, {}, {"default": self.price()}])

    def leg(self, name, earlier, own):
        leg, chance = {"name": name}, self.rng.random
        if chance() < 0.6:
            leg["from"] = self.pick(["source or ", "source or ", ""]) + f"({self.hexes(earlier + own * 2, earlier)})"
        if chance() < 0.35:
            leg["relay"] = self.pick([True, "unit.kind == 'hq'", self.unit_test()])
        if chance() < 0.4:
            leg["steps"] = self.pick([self.steps(), f"not ({self.steps(1)})"])
        if chance() < 0.5:
            leg["costs"] = self.pick(["truck", "foot"])
        if "relay" in leg and chance() < 0.7:
            leg["limit"] = self.pick(["unit.range", "unit.range / 2", "unit.range + 1 if unit.elite else 2"])
        elif chance() < 0.7:
            leg["limit"] = self.pick([0, 1, 2, 3, 5, 2.5, "7/3", "2 if weather == 'dry' else 4"])
        if chance() < 0.35:
            leg["direction"] = "inward"
        if chance() < 0.4:
            leg["blocked"] = self.pick([False, "enemy", f"hill and ({self.hexes(earlier, earlier, 1)})"])
        if chance() < 0.35:
            leg["stops"] = self.pick(["near(enemy)", "woods", "mined", self.hexes(earlier, earlier, 1)])
        return leg

    def comparison(self, legs):
        costed = [leg for leg in legs if "unit" not in str(leg.get("limit"))]
        if not costed:
            return "true"
        cost = f"cost({self.pick(costed)['name']})"
        forms = [
            cost,
            cost,
            cost,
            f"2 * {cost} - 1",
            f"6 - {cost}",
            f"-{cost} / 2 + 4",
            f"{cost} * 0",
            f"{cost} - {cost}",
        ]
        forms.append(f"{cost} + (1 if woods else 0)")
        if limited := [f"cost({leg['name']})" for leg in costed if "limit" in leg]:
            one, two = self.pick(limited), self.pick(limited)
            forms += [
                f"{one} + {cost}",
                f"{one} * {two}",
                f"{cost} - {one}",
                f"6 / ({one} + 1)",
                f"{cost} / ({one} + 2)",
            ]
        bound = self.pick(["0", "2", "3", "1.5", "unit.allowance", "unit.allowance / 2", "(2 if hill else unit.range)"])
        sides = self.rng.sample([self.pick(forms), bound], 2)
        return self.pick([f"{sides[0]} {self.pick(SIGNS)} {sides[1]}"] * 9 + [f"{cost} in (1, 2)"])

    def test(self, legs):
        names = [leg["name"] for leg in legs]
        atoms = [self.unit_test, lambda: self.hexes(names, names, 1), *[lambda: self.comparison(legs)] * 2]
        return self.logic(lambda _: f"({self.pick(atoms)()})", 2)

    def rules(self):
        legs = []
        for group in range(self.rng.randint(1, 3)):
            own = [f"leg{group}{letter}" for letter in "abc"[: self.pick([1, 1, 2, 3])]]
            earlier = [leg["name"] for leg in legs]
            legs += [self.leg(name, earlier, own) for name in own]
        if self.rng.random() < 0.3:  # so that legs name later ones
            for before, leg in zip(["source", *(leg["name"] for leg in legs)], legs, strict=False):
                leg.setdefault("from", before)
            self.rng.shuffle(legs)
        define = {"mud": "1.5 if weather == 'dry' else 'barred'"}
        if self.rng.random() < 0.3:
            define["zoc"] = f"near(enemy({self.unit_test()}), across={self.steps(1)}) and not friend"
        rules = {"legs": legs, "costs": {"truck": self.table(), "foot": self.table()}, "define": define}
        rules["grades"] = [{"name": f"Grade {n}", "when": self.test(legs)} for n in range(self.rng.randrange(3))]
        return rules | ({"supplied": self.test(legs)} if self.rng.random() < 0.7 else {})


def random_world(seed, grid=None):
    rng = random.Random(seed)
    shape = rng.choice([(rng.randint(1, 8), rng.randint(2, 8))] * 8 + [(2, 66), (66, 2)])
    usual = fs.Grid(*shape, rng.choice(["odd-q", "even-q", "odd-r", "even-r"]), first=rng.choice(["0101", "0202"]))
    grid = grid or usual
    pairs = [(a, b) for a, row in enumerate(neighbour_table(grid)) for b in row if b is not None]

    def hexes(share):
        return {hex for hex in range(grid.size) if rng.random() < share}

    def steps(share, both=True):
        found = {pair for pair in pairs if rng.random() < share}
        return found | {pair[::-1] for pair in found if both}

    missing = hexes(rng.choice([0, 0.1]))
    present = sorted(set(range(grid.size)) - missing) or [-1]
    units = [
        {
            "id": f"u{number}",
            "side": rng.choice(["blue", "blue", "blue", "blue", "red", "grey"]),
            "hex": rng.choice([*present, -1]),
            "combat": rng.random() < 0.8,
            "zoc": rng.random() < 0.7,
            "kind": rng.choice(["hq", "Hq", "foot", "depot", None]),
            "range": rng.choice([0, 1, 2, 3, 4.5]),
            "allowance": rng.choice([0, 3, 4, 4.5, 8, None]),
            "elite": rng.choice([True, False, None]),
        }
        for number in range(rng.randint(1, 3 + min(grid.size, 60) // 4))
    ]
    return {
        "grid": grid,
        "missing": missing,
        "terrain": {"woods": hexes(0.25), "hill": hexes(0.2), "port": hexes(0.12)},
        "routes": {"road": steps(0.25)},
        "hexsides": {"river": steps(0.1), "cliff": steps(0.15, both=False)},
        "markers": {"mined": hexes(0.1)},
        "hexside_markers": {"blown": steps(0.1, both=rng.random() < 0.5)},
        "sources": {side: hexes(0.03) | {rng.randrange(grid.size)} for side in SIDES},
        "weather": rng.choice(WEATHERS),
        "units": units,
        "supply": Writer(rng).rules(),
    }


def scenario_of(world):
    grid, supply = world["grid"], world["supply"]

    def hexes(key):
        return {name: np.array(sorted(found), int) for name, found in world[key].items()}

    def steps(key):
        return {name: [f"{grid.label(a)}>{grid.label(b)}" for a, b in found] for name, found in world[key].items()}

    missing = np.array(sorted(world["missing"]), int)
    features = {"terrain": hexes("terrain"), "routes": steps("routes"), "hexsides": steps("hexsides")}
    legs = [custom.Leg(**{key.replace("from", "from_"): value for key, value in leg.items()}) for leg in supply["legs"]]
    grades = [custom.Grade(**grade) for grade in supply["grades"]]
    return custom.Scenario(
        fs.Map.from_features(grid, missing=missing, links=steps("links") if "links" in world else None, **features),
        fs.Units(**{key: [unit[key] for unit in world["units"]] for key in world["units"][0]}),
        rules=custom.Rules(**supply | {"legs": legs, "grades": grades}, weathers=WEATHERS),
        sides=SIDES,
        sources=hexes("sources"),
        markers=hexes("markers"),
        hexside_markers=steps("hexside_markers"),
        weather=world["weather"],
    )
