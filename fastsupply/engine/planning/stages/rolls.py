"""The stage that says who is on a roll. kernels/rolls/tables.py explains its tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.choice import MOST_WAVES
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.engine.planning.stages.ways import PlannedWay, new_frontier, new_window
from fastsupply.engine.program import Area, Way
from fastsupply.engine.program.areas import Node
from fastsupply.engine.program.legs import MOST_UNITS
from fastsupply.engine.program.rolls import Choice, Command, Condition, Flags, Roll, Served
from fastsupply.kernels.graphs import NodeGraph
from fastsupply.kernels.ripples import Ripples
from fastsupply.kernels.rolls import passes as kernels
from fastsupply.kernels.rolls import tables
from fastsupply.kernels.run import TRIAL_UNITS
from fastsupply.kernels.vectors import LANES
from fastsupply.ordering import in_groups


class _Keys:
    """The keys of some commands, numbered so that each comes after those that feed it."""

    def __init__(self, commands: Sequence[Command]) -> None:
        needs: dict[tuple[Command, int], set[tuple[Command, int]]] = {}
        for command in commands:
            needs |= {(command, key): set() for key in np.unique(command.leads[command.leads >= 0]).tolist()}
        for command in commands:
            for condition, relays in command.starts:
                for asked in {
                    choice.test.command for choice in _own_choices(condition) if isinstance(choice.test, Served)
                }:
                    for led, followed in zip(
                        command.leads[relays].tolist(), asked.follows[relays].tolist(), strict=True
                    ):
                        if led >= 0 and (asked, followed) in needs:
                            needs[command, led].add((asked, followed))
        self.order, knots = list[tuple[Command, int]](), []
        for group in in_groups(needs):
            first, is_knot = len(self.order), len(group) > 1 or group[0] in needs[group[0]]
            knots += [(first, first + len(group) * is_knot)] * len(group)
            self.order += group
        self.knots = np.array(knots, np.int32)

    def renumbered(self, command: Command, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        numbers = {key: number for number, (own, key) in enumerate(self.order) if own is command}
        return np.array([numbers.get(key, -1) for key in keys.tolist()], np.int32)


def _own_choices(condition: Condition) -> Iterator[Choice]:
    seen, stack = set[Choice](), [condition]
    while stack:
        if isinstance(choice := stack.pop(), Choice) and choice not in seen:
            seen.add(choice)
            stack += choice.yes, choice.no
            yield choice


def _question(served: Served) -> Served:
    return served._replace(bound=None)


class RollStage(Stage):
    kernel = "roll"
    has_worlds_form = False
    is_local = True
    members: Flags

    def __init__(
        self,
        plan: PlaneTable,
        roll: Roll,
        outlines: Mapping[Command, int],
        plane_of: Callable[[Node], int],
        planned: Callable[[Way], PlannedWay],
    ) -> None:
        """`outlines` are the planes, which the plan has anyway, that hold all that some commands reach."""
        self._roll, self._plane_of, self._planned = roll, plane_of, cache(planned)
        self.members, inputs = roll.members.units, [*map(plane_of, roll.inputs), *outlines.values()]
        self._keys, self._units = _Keys(roll.commands), len(self.members) - 2 + TRIAL_UNITS
        served = [choice.test for choice in roll.choices if isinstance(choice.test, Served)]
        self._questions = list(dict.fromkeys(map(_question, served)))
        self._size = 0
        self._take(self._units // 64 + 1)
        keys, size = len(self._keys.order), plan.layout.strips.size
        places = {name: self._take(keys) for name in ("boxes", "first_follower", "first_leader")}
        places |= {name: self._take(self._units) for name in ("listed", "asks")}
        answers = [self._take(self._units) for _ in self._questions]
        lists = [
            {name: self._take(self._units) for name in ("started", "next_follower", "next_leader")}
            for _ in roll.commands
        ]
        super().__init__(plan, inputs, roll.name, [plan.exists] * (self._size // size + 2))
        self.verdicts = self.outputs[: self._units // (64 * size) + 1]
        self._numbers: dict[Choice, int] = {}
        tested = [plane_of(choice.test) for choice in roll.choices if isinstance(choice.test, Area)]
        ways = [*(command.way for command in roll.commands), *(each.near for each in self._questions if each.near)]
        self._ways = [*map(self._planned, ways)]
        self.struct = tables.Muster(
            choices=self._choices(outlines),
            tests=self._first_choices(roll.tests),
            may_lead=np.any([self.members & False, *(each.leads >= 0 for each in roll.commands)], axis=0).astype(
                np.uint8
            ),
            chains=[
                self._chain(command, served, answers, own) for command, own in zip(roll.commands, lists, strict=True)
            ],
            answers=np.array(answers, np.int64),
            chain_of=np.array([roll.commands.index(command) for command, _ in self._keys.order], np.int32),
            knot=self._keys.knots,
            exists=plan.exists,
            output=self.output,
            goals=self.outputs[-1],
            members=plane_of(roll.members),
            tested=plan.changing([*tested, *outlines.values()]),
            barriers=plan.changing([plane_of(node) for way in ways for node in (*way.inputs, way.passing)]),
            **places,
        )
        del self._plane_of, self._planned  # which refer to the lowering

    def _take(self, words: int) -> int:
        """Reserve whole vectors among the stage's words, and return where they start."""
        first = self._size
        self._size += -(-words // LANES) * LANES
        return first

    def _number(self, condition: Condition) -> int:
        return (
            self._numbers[condition] if isinstance(condition, Choice) else tables.PASSES if condition else tables.FAILS
        )

    def _choices(self, outlines: Mapping[Command, int]) -> NDArray[np.int64]:
        rows: list[list[int]] = []
        for choice in sorted(
            self._roll.choices, key=lambda each: each.serial
        ):  # each comes after those that it leads to
            test, (yes, no) = choice.test, map(self._number, (choice.yes, choice.no))
            asks = (rows[yes][tables.ASKS] if yes >= 0 else 0) | (rows[no][tables.ASKS] if no >= 0 else 0)
            if isinstance(test, Served):
                number, bound = self._questions.index(_question(test)), MOST_UNITS if test.bound is None else test.bound
                rows.append([~number, bound, yes, no, asks | np.left_shift(1, number & 63).item()])
                if test.command in outlines and not test.near:  # most of those that fail then need no search
                    rows.append([outlines[test.command], 0, len(rows) - 1, no, rows[-1][tables.ASKS]])
            else:
                rows.append([self._plane_of(test), 0, yes, no, asks])
            self._numbers[choice] = len(rows) - 1
        return np.array(rows, np.int64)

    def _first_choices(self, tests: Sequence[tuple[Condition, Flags]]) -> NDArray[np.int32]:
        firsts = np.full(len(self.members), tables.FAILS, np.int32)
        for condition, units in tests:
            firsts[units] = self._number(condition)
        return firsts

    def _chain(self, command: Command, served: list[Served], answers: list[int], lists: dict[str, Any]) -> tables.Chain:
        way, planned, questions = command.way, self._planned(command.way), []
        for number, asked in enumerate(self._questions):
            if asked.command is command:
                bounds = (
                    MOST_UNITS if each.bound is None else each.bound for each in served if _question(each) == asked
                )
                near = self._planned(asked.near).nodes if asked.near else NodeGraph.partly()
                questions.append(
                    tables.Question(
                        number=number, limit=max(bounds), near=near, distance=asked.distance, costs=answers[number]
                    )
                )
        nodes = planned.nodes_leaving(way.passing)
        is_short = command.limits.max() <= MOST_WAVES
        nears = [asked.near for asked in self._questions if asked.command is command and asked.near]
        return tables.Chain(
            leads=self._keys.renumbered(command, command.leads),
            follows=self._keys.renumbered(command, command.follows),
            limits=command.limits,
            starts=self._first_choices(command.starts),
            graph=nodes,
            ripples=planned.ripples(nodes.graph, [self.outputs[-1]]) if is_short else Ripples.partly(),
            departure=planned.graph().leave,
            questions=questions,
            is_boundless=_hides_far_steps(way) or any(_hides_far_steps(near, backward=True) for near in nears),
            **lists,
        )

    def passes(self, space: Memory) -> list[Call]:
        hexes, members, keys = self.layout.grid.size, space.candidates(self.members), len(self._keys.order)
        kept = self._size * space.is_searching
        wanted = 2 * (2 * hexes + 8 * len(members))
        clerk = tables.Clerk(
            members=members,
            is_kept=space.is_searching,
            waiting=np.zeros(keys // 64 + 1, np.int64),
            noted=np.zeros(kept, np.uint8),
            touched=np.empty(kept, np.int32),
            old=np.empty(kept, np.int64),
            window=new_window(self.plan, (chain.ripples for chain in self.struct.chains)),
            frontier=new_frontier(self._ways, len(members)),
            wanted=np.empty(wanted, np.int32),
            nearby=np.empty(wanted // 2, np.int32),
            **dict.fromkeys(tables.Clerk.variables, 0),
        )
        return [Call(kernels.evaluate, self.struct, clerk)]

    def search_repair(self, space: Memory, passes: list[Call]) -> Call:
        return passes[0]._replace(kernel=kernels.repair)

    def words(self) -> str:
        return f"{np.count_nonzero(self.members[:-2])} units, {len(self._keys.order)} keys"


def _hides_far_steps(way: Way, *, backward: bool = False) -> bool:
    """Whether a step that is shut for now could lead to a hex that does not lie beside its other end in the planes."""
    ends = [area for _, bundle in way.arcs for area in (bundle.out_of, bundle.into)]
    changes = any(area.mask is None for area in (*ends, *([way.enter, way.leave] if backward else ())))
    changes = changes or way.leave.mask is None or not all(steps.is_fixed for _, steps in way.prices)
    return changes and (way.builder.grid.wrap or bool(way.arcs))
