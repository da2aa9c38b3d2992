"""Random programs of every kind of stage, written as plain terms, and a scenario that lowers them for the engine."""

import random
from fractions import Fraction
from types import SimpleNamespace

import numpy as np

import fastsupply as fs
from fastsupply.engine.program import Builder, Hubs, Links, Program
from fastsupply.game.hazards import Hazard
from fastsupply.whatif import WhatIf
from tests.geometry import neighbour_table

SHAPES = [(6, 7), (9, 5), (1, 40), (3, 75), (130, 2), (2, 140), (12, 12)]
PRICES = [(1,), (1,), (1,), (1, 2), (2,), (Fraction(1, 2), 1, 3), (0, 1), (1, 40)]


class Term:
    def __init__(self, kind, *parts):
        self.kind, self.parts = kind, parts
        self.terms = [*_terms_in(parts)]


def _terms_in(parts):
    for part in parts:
        if isinstance(part, Term):
            yield part
        elif isinstance(part, list | tuple):
            yield from _terms_in(part)


class Game:
    """`plain` keeps to what blocks of worlds can trace."""

    def __init__(self, seed, shape=None, plain=False):
        self.rng = rng = random.Random(seed)
        self.plain, layout = plain, rng.choice(["odd-q", "even-q", "odd-r", "even-r"])
        self.grid = fs.Grid(*(shape or SHAPES[seed % len(SHAPES)]), layout, first="0.0")
        self.pairs = [(a, b) for a, row in enumerate(neighbour_table(self.grid)) for b in row if b is not None]
        self.missing = self.hexes(rng.choice([0, 0, 0.06]))
        count = max(self.grid.size // 12, 6)
        self.friends = {unit for unit in range(count) if rng.random() < 0.6}
        carried = not plain and rng.random() < 0.2
        self.carrier = [rng.randrange(count) if carried and rng.random() < 0.4 else -1 for _ in range(count)]
        self.position = [self.somewhere() for _ in range(count)]
        self.markers = {"cuts": self.hexes(0.1), "flags": self.hexes(0.5), "bridges": self.two_way(0.2)}
        self.made = []
        self.layers = [self.leg() for _ in range(rng.randint(1, 3))]
        if not plain and rng.random() < 0.3:
            self.layers += self.circle()
        self.reach = self.layers[-1]
        if rng.random() < 0.3:
            self.reach = Term("or", *self.twins()) if rng.random() < 0.5 else self.area(2)
        others = [self.reach] * 3 + [self.area(1) for _ in range(rng.choice([0, 0, 2]))]
        self.reads = [rng.choice(others) if unit in self.friends else None for unit in range(count)]

    def somewhere(self):
        return self.rng.randrange(self.grid.size) if self.rng.random() < 0.85 else -1

    def hexes(self, share):
        return {hex for hex in range(self.grid.size) if self.rng.random() < share}

    def two_way(self, share):
        some = {(a, b) for a, b in self.pairs if a < b and self.rng.random() < share}
        return some | {(b, a) for a, b in some}

    def holding(self, enemy=None):
        """The two indices past the last are the trial enemy and the trial friend."""
        rng, count = self.rng, len(self.position)
        enemy = rng.random() < 0.6 if enemy is None else enemy
        units = {*range(count), count} - self.friends if enemy else self.friends | {count + 1}
        share = rng.choice([1, 0.7, 0.3])
        return Term("holding", frozenset(unit for unit in units if rng.random() < share))

    def area(self, depth, units=True):
        rng = self.rng
        kind = rng.choice(["leaf", "and", "or", "not", "near", "on", "and", "or", "any"]) if depth else "leaf"
        if kind == "leaf" or (kind == "any" and self.plain):
            leaves = [
                Term("fixed", self.hexes(rng.choice([0, 0.1, 0.5, 1]))),
                Term("marker", rng.choice(["cuts", "flags"])),
            ]
            return rng.choice(leaves + ([self.holding(), self.holding(), *self.made[-4:]] if units else []))
        parts = [self.area(depth - 1, units) for _ in range(1 + (kind in ("and", "or")))]
        if kind == "near":
            parts += [rng.choice([1, 1, 1, 0, 2, 3]), self.steps(depth - 1)]
        term = Term(kind, self.steps(depth - 1)) if kind == "on" else Term(kind, *parts)
        self.made += [term] * units
        return term

    def steps(self, depth):
        rng = self.rng
        kind = rng.choice(["steps"] * 4 + ["step_marker", "into", "out_of", "and", "or", "other_steps", "reversed"])
        if kind == "step_marker":
            return Term(kind, "bridges")
        if kind == "steps" or not depth:
            share = rng.choice([1, 0.9, 0.5, 0.12])
            return Term(
                "steps", self.two_way(share) if rng.random() < 0.6 else {p for p in self.pairs if rng.random() < share}
            )
        if kind in ("into", "out_of"):
            return Term(kind, self.area(depth - 1, units=rng.random() < 0.2))
        return Term(kind, *(self.steps(depth - 1) for _ in range(1 + (kind in ("and", "or")))))

    def open(self):
        if self.rng.random() < 0.2:
            return self.area(2)
        zone = Term("and", Term("near", self.holding(True), 1, self.steps(0)), Term("not", self.holding(False)))
        return Term("not", Term("or", self.holding(True), zone))

    def costs(self):
        left, costs = Term("steps", set(self.pairs)), []
        *cheaper, dearest = self.rng.choice(PRICES[:6] if self.plain else PRICES)
        for price in cheaper:
            steps = self.steps(1)
            costs.append((price, Term("and", left, steps)))
            left = Term("and", left, Term("other_steps", steps))
        return [*costs, (dearest, left)]

    def links(self):
        every = {frozenset(pair) for pair in self.two_way(0.35) if not self.missing & set(pair)}
        some = {side for side in sorted(every, key=sorted) if self.rng.random() < 0.6}
        opens = [(unit, self.rng.randrange(2)) for unit in sorted(self.friends)[:4]]
        return Term("links", [every, some], opens, self.area(1), self.rng.choice([1, 2]))

    def hubs(self):
        """One hub of every hex, or several that overlap. Their own generator leaves the rest of a seed's game alone."""
        open = self.area(1)
        rng, hexes = random.Random(str(self.position)), range(self.grid.size)
        count = rng.choice([1, 3, 12])
        return Term("hubs", [{hex for hex in hexes if rng.random() < count**-1.3} for _ in range(count)], open)

    def leg(self, start=None):
        rng, nowhere = self.rng, Term("fixed", set())
        earlier = [term for term in self.made if term.kind == "within"]
        start = start or (
            rng.choice(earlier) if earlier and rng.random() < 0.7 else Term("fixed", self.hexes(0.04) | {0})
        )
        limits = [None, None, 0, 1, 3, 5, 7, Fraction(9, 2), 20] + [300] * (not self.plain)
        starts = [(rng.choice(limits), start)]
        if rng.random() < 0.25:
            starts = [(rng.choice([1, 2, 4, 6]), Term("and", start, self.holding(False))) for _ in range(3)]
        jumps = not self.plain and rng.random() < 0.2
        leg = Term(
            "leg",
            starts,
            self.steps(2),
            self.costs(),
            self.open(),
            rng.choice([nowhere, nowhere, self.area(1)]),
            self.links() if jumps else None,
            self.hubs() if jumps and rng.random() < 0.5 else None,
        )
        if start.kind != "or" or start.parts[0].kind != "fixed":  # not in a circle
            self.made += [
                Term("within", leg, rng.choice([0, 2, 4])) for _ in range(rng.choice([0, 0, 2]) * (len(starts) == 1))
            ]
            self.made.append(Term("within", leg, None))
            return self.made[-1]
        return Term("within", leg, None)

    def twins(self):
        """Two plain legs from the same starts, which the planner can give one plane."""
        open, start, every, nowhere = self.open(), self.layers[-1], Term("steps", set(self.pairs)), Term("fixed", set())
        start = Term("and", start, open)
        legs = (
            Term("leg", [(limit, start)], self.steps(0), [(1, every)], open, nowhere, None, None) for limit in (2, 4)
        )
        return [Term("within", leg, None) for leg in legs]

    def circle(self):
        values, count = [], self.rng.randint(1, 2)
        for _ in range(count):
            fed = Term("and", Term("unknown", "circle", self.rng.randrange(count)), self.area(1))
            if self.rng.random() < 0.3:
                ports = Term("fixed", self.hexes(0.05))
                fed = Term("or", fed, Term("and", ports, Term("any", Term("and", ports, Term("unknown", "circle", 0)))))
            values.append(self.leg(Term("or", Term("fixed", self.hexes(0.03) | {0}), fed)))
        circle = Term("circle", "circle", values)
        return [Term("least", circle, number) for number in range(count)]


class _Lowering:
    def __init__(self, game, markers, live):
        self.game, self.markers, self.known = game, markers, {}
        self.build = Builder(game.grid, missing=self.mask(game.missing), live=live)

    def mask(self, hexes):
        return np.isin(np.arange(self.game.grid.size), list(hexes)).reshape(self.game.grid.shape)

    def sides(self, pairs):
        mask, table = np.zeros(self.game.grid.size, np.uint8), neighbour_table(self.game.grid)
        for a, b in pairs:
            mask[b] |= 1 << table[b].index(a)
        return mask.reshape(self.game.grid.shape)

    def __call__(self, term):
        if term is not None and term not in self.known:
            self.known[term] = self.lower(term.kind, *term.parts)
        return self.known.get(term)

    def lower(self, kind, first, *rest):
        build, count = self.build, len(self.game.position)
        match kind:
            case "fixed":
                return build.hexes(self.mask(first))
            case "marker":
                return build.marker(first, self.mask(self.markers[first]))
            case "steps":
                return build.steps(self.sides(first))
            case "step_marker":
                return build.step_marker(first, self.sides(self.markers[first]))
            case "holding":
                return build.holding(
                    np.isin(np.arange(count), list(first)), new_enemy=count in first, new_friend=count + 1 in first
                )
            case "and":
                return self(first) & self(rest[0])
            case "or":
                return self(first) | self(rest[0])
            case "not" | "other_steps":
                return ~self(first)
            case "any" | "on" | "into" | "out_of":
                return getattr(build, kind)(self(first))
            case "reversed":
                return self(first).reversed()
            case "near":
                return build.near(self(first), rest[0], across=self(rest[1]))
            case "within":
                return self(first).area if rest[0] is None else self(first).within(rest[0])
            case "unknown":
                return self.unknowns[rest[0]]
            case "least":
                return self(first)[rest[0]]
            case "circle":

                def values(unknowns):
                    self.unknowns = unknowns
                    return [*map(self, rest[0])]

                return build.repeat(len(rest[0]), values)
            case "hubs":
                ports = [(number, hex) for number, hexes in enumerate(first) for hex in hexes]
                return Hubs(np.array(ports, int).reshape(-1, 2), self(rest[0]))
            case "links":
                opens = np.array([dict(rest[0]).get(unit, -1) for unit in range(count)])
                kinds = [self.sides([pair for a, b in each for pair in ((a, b), (b, a))]) for each in first]
                return Links(kinds, opens, np.full((count, 2), -1), self(rest[1]), rest[2])
        steps, costs, open, stops, links, hubs = rest
        costs = [(price, self(priced)) for price, priced in costs]
        way = build.way(
            self(steps), costs=costs, open=self(open), stops=self(stops), links=self(links), hubs=self(hubs)
        )
        if len(first) > 1:
            return build.relay([(limit, self(hexes)) for limit, hexes in first], way)
        return build.spread(self(first[0][1]), way, first[0][0])


class Scenario(fs.Scenario):
    """In its what-ifs `cut-rail` sets "cuts", `lose-source` clears "flags", and `blow-bridge` sets "bridges"."""

    rules_key, result, sides, title = "generated", fs.Supply, ("ours", "theirs"), ""
    argument_names = ("generated", "events", "live")

    def __init__(self, generated, events=(), live=None):
        grid, count = generated.grid, len(generated.position)
        units = fs.Units(
            ["ours" if unit in generated.friends else "theirs" for unit in range(count)], generated.position
        )
        hexmap = fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int))
        self.initialise(generated=generated, events=events, live=live, units=units, map=hexmap)
        self.initialise(what_if=WhatIf(events=events).fitted(grid, units, ()))

    def program(self, side, live=None):
        game = self.generated
        lower = _Lowering(game, game.markers, live or self.live)
        special = {term: [unit for unit, read in enumerate(game.reads) if read is term] for term in game.reads}
        return Program(
            builder=lower.build,
            friendly=self.units.side == side,
            layers={f"layer {number}": lower(term) for number, term in enumerate(game.layers)},
            reach=lower(game.reach),
            reads=[(lower(term), np.array(units)) for term, units in special.items() if term not in (None, game.reach)],
            carrier=np.array(game.carrier) if max(game.carrier) >= 0 else None,
            land=np.ones(game.grid.shape, bool),
            sources=lower.build.nowhere,
        )

    def hazard(self, event):
        if event.kind == "blow-bridge":
            return Hazard("bridges", event.hexsides)
        return Hazard("cuts", event.hexes) if event.kind == "cut-rail" else Hazard("flags", event.hexes, False)


def solver_for(program, threads=1):
    """A solver for a program that belongs to no scenario."""
    units = fs.Units(np.where(program.friendly, "ours", "theirs"), np.full(len(program.friendly), -1))
    source = SimpleNamespace(
        grid=program.builder.grid, units=units, weathers=(), weather="", markers=dict, program=lambda *_: program
    )
    return fs.Solver(source, "ours", fs.Supply, threads)


def scenario_of(game):
    """In half of them every marker is left free to change, which gives other stages and the same answers."""
    everywhere = np.ones(game.grid.shape, bool)
    live = {"cuts": everywhere, "flags": everywhere, "bridges": game.grid.inner_sides}
    return Scenario(game, live=live if len(game.friends) % 2 else None)
