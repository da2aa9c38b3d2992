"""A program's margins and costs as the recipes of kernels/margins.py, with a plan that keeps all that those read.

Only tests made of `and` and `or` have recipes. Any other is left to slack.py.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.choice import MOST_WAVES
from fastsupply.engine.planning.lowering import Lowering
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.planning.stages.ways import PlannedWay, new_frontier, new_window
from fastsupply.engine.program.areas import Node
from fastsupply.engine.program.margins import Inside, Joined, Test, Within
from fastsupply.kernels import margins as kernels
from fastsupply.kernels.ripples import Ripples
from fastsupply.kernels.run import NOTHING

MOST_OPERATIONS = 256  # in one recipe, with its shared parts written out
_EXACT = 2**53  # a score must be a whole number that a float holds


class _Goal(Enum):
    SLACK = auto()
    SHORTFALL = auto()
    COST = auto()


def _leaves(test: Test | None) -> list[Inside | Within] | None:
    """The simple tests of one that may have a recipe."""
    leaves, stack = list[Inside | Within](), [test]
    for _ in range(MOST_OPERATIONS):
        match stack.pop():
            case Joined(parts):
                stack += parts
            case Inside() | Within(earlier=None) as leaf:
                leaves.append(leaf)
            case _:
                break
        if not stack:
            return leaves
    return None


def _inputs(leaf: Inside | Within) -> list[Node]:
    return (
        [leaf.area] if isinstance(leaf, Inside) else [leaf.area, *leaf.way.inputs, *(area for _, area in leaf.starts)]
    )


def _merged(parts: Sequence[Test]) -> Iterator[tuple[Test, bool]]:
    """The alternatives, with those on one way as one search. The flag says that it may be true outside its `area`."""
    by_way: dict[object, list[Test]] = {}
    for part in parts:
        may_merge = isinstance(part, Within) and not (part.strict or part.relays)
        by_way.setdefault(part.way if may_merge else part, []).append(part)  # type: ignore[attr-defined]
    for first, *others in by_way.values():
        legs = [each for each in (first, *others) if isinstance(each, Within)]
        yield (
            (replace(legs[0], starts=[start for leg in legs for start in leg.starts]) if others and legs else first),
            bool(others),
        )


class Recipes:
    def __init__(self, planner: Planner) -> None:
        program = planner.program
        margins, self.grades = program.margins(), program.grades()
        slacks = [
            Joined([each.test, each.unaided], True) if each.unaided else None if each.are_relays else each.test
            for each in margins
        ]
        costs = [Joined(legs) if (legs := program.legs_of(name)) else None for name in program.layers]
        tests = [*slacks, *(each.test for each in margins), *costs]
        leaves = list(dict.fromkeys(leaf for test in tests for leaf in _leaves(test) or ()))
        kept = [*program.layers.values(), *(area for areas in self.grades.values() for area, _ in areas)]
        kept += [node for leaf in leaves for node in _inputs(leaf)]  # type: ignore[misc]
        self.plan = Lowering(planner, list(dict.fromkeys(kept)), reads=True, friends=True).plan
        legs = [leaf for leaf in leaves if isinstance(leaf, Within)]
        self._ways = {
            way: PlannedWay(planner, self.plan, way, self.plan.kept_at.__getitem__)
            for way in dict.fromkeys(leg.way for leg in legs)
        }
        amounts = [*(way.unit for way in self._ways), *(limit or 0 for leg in legs for limit, _ in leg.starts)]
        self.denominator = math.lcm(*(Fraction(amount).denominator for amount in amounts))
        self._operations, self._allowances = list[int](), list[kernels.Allowance]()
        self._numbers: dict[Hashable, int] = {}  # of the allowances
        self.for_slack, self.for_shortfall = np.full((2, len(program.friendly)), -1, np.int32)
        for margin, slack in zip(margins, slacks, strict=True):
            self.for_slack[margin.units] = self._recipe(slack, _Goal.SLACK)
        self._slack_allowances = len(self._allowances)
        # Searching from each unit suits a whole side only if the searches are short.
        self.suit_every_unit = all(each.backward.ring for each in self._allowances)
        self.suit_every_unit &= all((self.for_slack[margin.units] >= 0).all() for margin in margins)
        for margin in margins:
            self.for_shortfall[margin.units] = self._recipe(margin.test, _Goal.SHORTFALL)
        self.for_cost: NDArray[np.int32] = np.array([self._recipe(test, _Goal.COST) for test in costs], np.int32)
        self._recipes = kernels.Recipes(operations=np.array(self._operations, np.int32), allowances=self._allowances)

    def _is_exact(self, leg: Within) -> bool:
        dearest = max(leg.way.all_prices, default=1) * leg.way.unit * self._ways[leg.way].table.nodes
        return max(dearest, 1, *(limit or 0 for limit, _ in leg.starts)) * self.denominator < _EXACT

    def _recipe(self, test: Test | None, goal: _Goal) -> int:
        leaves, start = _leaves(test), len(self._operations)
        if not (test and leaves and all(self._is_exact(leaf) for leaf in leaves if isinstance(leaf, Within))):
            return -1
        self._add(test, goal)
        self._operations.append(kernels.DONE)
        return start

    def _add(self, test: Test, goal: _Goal, is_merged: bool = False, search: int = kernels.SEARCH) -> None:
        if isinstance(test, Joined):
            parts = ((part, False) for part in test.parts) if test.needs_all else _merged(test.parts)
            for number, (part, merged) in enumerate(parts):
                improves = number and not test.needs_all and isinstance(part, Within) and bool(part.starts)
                self._add(part, goal, merged, kernels.BETTER if improves else kernels.SEARCH)
                if number and not improves:
                    self._operations += kernels.LEAST if test.needs_all else kernels.MOST, 0
        elif isinstance(test, Within) and test.starts:
            key = test.way, *test.starts, test.strict, bool(test.relays), goal
            if self._numbers.setdefault(key, len(self._allowances)) == len(self._allowances):
                self._allowances.append(self._allowance(test, goal, is_merged))
            self._operations += search, self._numbers[key]
        else:
            self._operations += kernels.HOLDS, self.plan.kept_at[test.area] if isinstance(test, Inside) else NOTHING

    def _allowance(self, leg: Within, goal: _Goal, is_merged: bool) -> kernels.Allowance:
        limits = [
            limit if limit is None or goal is not _Goal.SHORTFALL else leg.most_spent(limit) for limit, _ in leg.starts
        ]
        worths = np.array(
            [kernels.ALWAYS // 2 if each is None else int(each * self.denominator) for each in limits], np.int64
        )
        order, way, models = np.argsort(-worths), self._ways[leg.way], len(self.for_slack)
        floors = {_Goal.SLACK: leg.strict - 1, _Goal.SHORTFALL: kernels.NEVER, _Goal.COST: -int(worths.max()) - 1}
        starts = np.array([self.plan.kept_at[area] for _, area in leg.starts], np.int32)[order]
        price, graph = int(leg.way.unit * self.denominator), way.nodes.graph
        may_sweep = goal is _Goal.SLACK and not leg.relays and len(np.unique(worths % price)) == 1
        may_sweep = may_sweep and worths.max() // price <= MOST_WAVES
        return kernels.Allowance(
            graph=way.nodes,
            backward=way.ripples(graph, starts.tolist(), backward=True),
            forward=way.ripples(graph, self.plan.friends) if may_sweep else Ripples.partly(),
            price=price,
            starts=starts,
            worths=worths[order],
            counts_worth=int(goal is not _Goal.COST),
            floor=floors[goal],
            gate=-1 if is_merged or goal is _Goal.SHORTFALL else self.plan.kept_at[leg.area],
            relays=np.array([leg.relays[at][:models] for at in order] if leg.relays else [], np.uint8),
        )

    def new_scorer(self, *, for_every_unit: bool = False) -> kernels.Scorer:
        return kernels.Scorer(
            recipes=self._recipes,
            stack=np.empty(MOST_OPERATIONS, np.int64),
            window=new_window(self.plan, (each.backward for each in self._allowances)),
            frontier=new_frontier([*self._ways.values()]),
            swept=np.empty(self._slack_allowances * len(self.for_slack) * for_every_unit, np.int64),
        )
