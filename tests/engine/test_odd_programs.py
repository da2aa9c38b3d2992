"""The checks of test_programs.py, on the kinds of program that its generator leaves out."""

import os
import random
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

from fastsupply.engine.planning.planner import Planner
from tests.engine import test_programs as checks
from tests.engine.interpreter import Interpreter
from tests.engine.programs import Game, Term, _Lowering, scenario_of

SEEDS = range(int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("LAST_SEED", 2)))


def either(terms):
    return reduce(lambda left, right: Term("or", left, right), terms)


class Odd(Game):
    def read_from(self, *layers):
        self.layers, self.reach = list(layers), layers[-1]
        self.reads = [self.rng.choice(layers) if unit in self.friends else None for unit in range(len(self.position))]

    def plain_leg(self, starts, open, costs=None):
        every = Term("steps", set(self.pairs))
        return Term("leg", starts, every, costs or [(1, every)], open, Term("fixed", set()), None, None)


class Tall(Odd):
    """Many tiles, with gaps between them, and several strips."""

    def __init__(self, seed, plain=False):
        super().__init__(seed, [(900, 1), (2, 900), (65, 66)][seed % 3], plain)

    def hexes(self, share):
        """In patches, so that whole tiles are left out."""
        patches = [self.rng.random() < 0.5 for _ in range(8)]
        return {hex for hex in super().hexes(share) if share == 1 or patches[8 * hex // self.grid.size]}


class Crowded(Odd):
    """More roles and more stages than a word has bits."""

    def __init__(self, seed, plain=False):
        super().__init__(seed, (4, 70), plain)
        units = range(len(self.position) + 2)
        roles = [Term("holding", frozenset(self.rng.sample(units, 3))) for _ in range(90)]
        near = [Term("and", Term("near", role, 1, self.steps(0)), Term("fixed", self.hexes(0.1))) for role in roles]
        self.made += [either(near[:45]), either(near[45:])]
        self.read_from(*self.made[-2:], self.leg(self.made[-1]))


class Circles(Odd):
    """One circle feeds another. An unknown may be another's whole value, or say where a leg may go."""

    def __init__(self, seed, plain=False):
        super().__init__(seed)
        first = self.ring("first", Term("fixed", {0, self.grid.size // 2}))
        self.read_from(*first, *self.ring("second", Term("and", first[-1], Term("fixed", self.hexes(0.3)))))

    def ring(self, name, source):
        rng, every = self.rng, Term("steps", set(self.pairs))
        unknowns = [Term("unknown", name, number) for number in range(3)]
        stations = rng.choice([self.holding(False), Term("fixed", self.hexes(0.6))])
        fed = Term("or", source, Term("and", rng.choice(unknowns), stations))
        opened = Term("and", self.open(), Term("or", source, Term("near", unknowns[0], 2, every)))
        limits = rng.sample([1, 2, 3, 20, 300], 2) if rng.random() < 0.3 else [rng.choice([1, 2, 18, 300, None])]
        starts = [(limit, Term("and", fed, self.area(0)) if at else fed) for at, limit in enumerate(limits)]
        leg = self.plain_leg(starts, rng.choice([self.open(), opened]), self.costs())
        values = [
            Term("within", leg, None),
            unknowns[0],
            rng.choice([unknowns[1], Term("near", unknowns[1], 1, every)]),
        ]
        circle = Term("circle", name, values)
        return [Term("least", circle, number) for number in range(3)]


class Dear(Odd):
    """Costs that a search's labels cannot hold, and relays that may be dead ends."""

    def __init__(self, seed, plain=False):
        super().__init__(seed, plain=plain)
        rng, scale = self.rng, self.rng.choice([1, 2**26, 2**30])
        cheap = self.steps(1)
        costs = [(rng.choice([1, scale]), cheap), (2 * scale + 1, Term("other_steps", cheap))]
        limits = rng.sample([0, scale, 3 * scale + 1, 7 * scale, 2**70], 3)
        stops = rng.choice([self.area(1), self.holding(False)])
        starts = [(limit, self.holding(False)) for limit in limits]
        leg = Term("leg", starts, self.steps(1), costs, self.open(), stops, None, None)
        self.read_from(Term("within", leg, None))


class Bare(Odd):
    """Units read a marker, a constant or a role itself, perhaps with no layer."""

    def __init__(self, seed, plain=False):
        super().__init__(seed, plain=plain)
        self.read_from(self.reach, self.holding(), Term("fixed", self.hexes(0.5)), Term("marker", "flags"))
        self.layers = self.layers * (seed % 2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [Tall, Crowded, Circles, Dear, Bare])
def test_every_call(kind, seed, monkeypatch):
    monkeypatch.setattr(checks, "Game", kind)
    checks.test_solve(seed)
    checks.test_search(seed, monkeypatch)
    checks.test_threats_and_reliefs(seed)
    checks.test_solve_many(seed)
    checks.test_what_if(seed)


def test_crowded_programs_outgrow_a_word():
    plan = Planner(scenario_of(Crowded(0)).program("ours")).for_counts()
    assert min(len(plan.roles), len(plan.stages)) > 64


@pytest.mark.parametrize("seed", range(SEEDS.start, SEEDS.start + 8 * len(SEEDS)))
def test_a_map_may_lack_every_hex(seed):
    game = Game(seed)
    game.missing = set(range(game.grid.size))
    solver = scenario_of(game).solver("ours")
    search = solver.search()
    search.push(0, 1)
    assert not solver.solve(game.position).layers.any()
    assert not solver.solve_many([game.position] * 50).any()
    assert not search.count and not search.threats().any() and not search.reliefs().any()


@pytest.mark.parametrize("seed", range(SEEDS.start, SEEDS.start + 8 * len(SEEDS)))
def test_costs_and_paths(seed):
    game, rng = Game(seed), random.Random(seed)
    scenario, expected = scenario_of(game), Interpreter(game, game.position)
    supply, lower = scenario.solve("ours"), _Lowering(game, game.markers, None)
    lower.build = supply.program.builder
    for term in {
        each.parts[0]: None for each in game.made if each.kind == "within" and len(each.parts[0].parts[0]) == 1
    }:
        costs, least = supply.costs_of(lower(term)), expected.value(term)
        assert {hex: costs.points_at(hex) for hex in np.flatnonzero(costs.within()).tolist()} == least
        price_of = {pair: Fraction(price) for price, steps in term.parts[2] for pair in expected.value(steps)}
        for end in rng.sample(sorted(least), min(len(least), 5)):
            path = costs.path(end)
            assert path[-1] == (end,) and path[0][0] in expected.value(term.parts[0][0][1])
            steps = [(*one, *two) for one, two in pairwise(path) if len(one) == len(two) == 1]
            assert set(steps) <= expected.value(term.parts[1])
            assert not {place[0] for place in path[:-1] if len(place) == 1} & expected.value(term.parts[4])
            assert sum(map(price_of.get, steps)) == least[end]
