"""Random worlds that mix own HQs, exempt ends, shared allowances, bonds, stacks, wrap-around, links and places."""

import random

import fastsupply as fs
from tests.custom.worlds import Writer, random_world

TIES = ["unit.parent == relay.id", "relay.id == unit.parent", "unit.army == relay.army"]


class FullWriter(Writer):
    def units(self):
        stack = self.pick(["at_least=2", "at_least=4, by=unit.range", "at_least=4.5, by=unit.allowance / 2 + 1"])
        whose = self.pick(["friend", "enemy"])
        return self.pick(["enemy", "friend", "near(enemy)", "mined", f"{whose}({self.unit_test(0)}, {stack})"])

    def ground(self, depth):
        ringed = [f"between({self.units()})", f"beside({self.units()}, at_least={self.rng.randint(1, 3)})"]
        return self.pick([super().ground(depth)] * 7 + [self.units(), "capital", self.pick(ringed)])

    def step(self, depth):
        more = [
            f"flanked({self.units()})",
            f"not flanked({self.pick(['enemy', 'woods', 'near(enemy)'])})",
            "ferry",
            "air",
        ]
        return self.pick([super().step(depth)] * 6 + more)

    def links(self):
        return self.pick(
            [True, "ferry", "ferry or air", "ferry and not enemy", "not out_of(near(enemy))", self.steps(1)]
        )

    def near(self, hexes):
        call = super().near(hexes)
        return self.pick([call, call, f"{call[:-1]}, links={self.links()})"])

    def hexes(self, legs, opposed, depth=2):
        if legs and self.rng.random() < 0.05:
            return self.pick([f"beside({self.pick(legs)}, at_least=2)", f"between({self.pick(legs)})"])
        return super().hexes(legs, opposed, depth)

    def leg(self, name, earlier, own):
        leg, chance = super().leg(name, earlier, own), self.rng.random
        if chance() < 0.4:
            leg["exempt"] = self.pick(["start", "end", "both"])
        if chance() < 0.4:
            leg["links"] = self.links()
        if chance() < 0.05:
            leg["steps"] = False
        return leg

    def own_term(self, leg, *, is_monotone):
        name = leg["name"]
        costs = [] if "unit" in str(leg.get("limit")) else [f"cost({name}) <= 2", f"cost({name}) < unit.allowance"]
        opposed = (
            []
            if is_monotone
            else [f"not {name}", f"(woods if {name} else hill)", *(each.replace("<", ">") for each in costs)]
        )
        return self.pick([name, name, name, self.near(name), *costs, *opposed])

    def with_allowances(self, rules):
        first = self.leg("first", [], [])
        legs = [first | {"from": "source or port"}]
        for name in ("second", "third")[: self.pick([1, 1, 2])]:
            later = self.leg(name, [], []) | {"after": legs[-1]["name"]}
            legs.append({key: value for key, value in later.items() if key != "from" or self.rng.random() < 0.3})
        for leg in legs:
            if leg.pop("relay", None) and "unit" in str(leg.get("limit")):
                leg["limit"] = self.pick([4, 6.5])
        return legs

    def with_own_legs(self, earlier):
        names = [f"own{number}" for number in range(self.pick([1, 1, 2]))]
        legs = [self.leg(name, earlier, []) | {"serves": self.pick(TIES)} for name in names]
        if self.rng.random() < 0.3:
            legs.append(self.leg("onward", earlier, []))
        own = legs[: len(names)]
        for leg in legs:
            leg["relay"] = self.pick([True, True, "unit.kind == 'hq'", "unit.zoc"])
        for leg in legs:
            drawn = [self.own_term(self.pick(own), is_monotone=True) for _ in range(self.rng.randrange(3))]
            others = [
                self.pick(["source", "woods", *earlier, *earlier]),
                *(["onward"] * (self.rng.random() < 0.5) if legs != own else []),
            ]
            leg["from"] = " or ".join(others + drawn)
        return legs, own

    def rules(self):
        rules = super().rules()
        if self.rng.random() < 0.4:
            for before, leg in zip(["source", *(leg["name"] for leg in rules["legs"])], rules["legs"], strict=False):
                leg.setdefault("from", before)
            rules["legs"] += self.with_allowances(rules)
            rules["supplied"] = self.pick([rules["legs"][-1]["name"], self.test(rules["legs"][-2:])])
        if self.rng.random() < 0.5:
            plain = list(rules["legs"])
            legs, own = self.with_own_legs([leg["name"] for leg in plain])
            rules["legs"] += legs

            def test():
                atoms = [lambda: self.own_term(self.pick(own), is_monotone=False)] * 3 + [lambda: self.test(plain)]
                return self.logic(lambda _: f"({self.pick(atoms)()})", 1) + (" or onward" if legs != own else "")

            rules |= {"supplied": test(), "grades": [*rules["grades"], {"name": "Own", "when": test()}]}
        return rules


def full_world(seed, grid=None):
    rng = random.Random(-1 - seed)
    rows, columns = rng.choice([(rng.randint(1, 8), 2 * rng.randint(2, 4))] * 8 + [(2, 66), (66, 4)])
    layout = rng.choice(["odd-q", "even-q", "odd-r", "even-r"])
    grid = grid or fs.Grid(
        rows, columns - (layout[-1] == "r") * rng.randrange(2), layout, first="0101", wrap=rng.random() < 0.4
    )
    capital = rng.randrange(grid.size)
    world = random_world(seed, grid.replace(places={"Capital": grid.label(capital)}))
    ids = [unit["id"] for unit in world["units"] if unit["side"] == "blue"]
    for unit in world["units"]:
        unit |= {"parent": rng.choice([*ids[:4], *ids, None]), "army": rng.choice([1, 2, 2, "Guard", "guard", None])}
        if rng.random() < 0.25:
            unit["hex"] = rng.choice(world["units"])["hex"]

    def links(count):
        return {tuple(rng.sample(range(grid.size), 2)) for _ in range(count)}

    ferries = links(rng.choice([0, 1, 3]))
    kinds = {
        "ferry": ferries | {pair[::-1] for pair in ferries},
        "air": links(rng.choice([0, 1, 4])) | set(list(ferries)[:1]),
    }
    return world | {"places": {"capital": capital}, "links": kinds, "supply": FullWriter(rng).rules()}


def wide_world(seed):
    """A map that takes several machine words each way, whose legs are long enough to cross them."""
    rng = random.Random(seed)
    shape = rng.choice([(12, 130), (130, 12), (66, 24), (20, 64), (20, 62)])
    world = full_world(seed, fs.Grid(*shape, rng.choice(["odd-q", "even-r"]), first="001001", wrap=seed % 4 < 3))
    for leg in world["supply"]["legs"]:
        if isinstance(leg.get("limit"), int) and "relay" not in leg:
            leg["limit"] *= rng.choice([1, 4, 15])
    return world
