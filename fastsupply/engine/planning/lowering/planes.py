"""Give the nodes of a program planes, in order, and stages to fill them."""

import weakref
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from fastsupply.engine.planning.lowering.formulas import Formulas
from fastsupply.engine.planning.lowering.roles import add_roles
from fastsupply.engine.planning.lowering.sharing import shared_nodes
from fastsupply.engine.planning.lowering.spreads import Spreads
from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.stages import Stage
from fastsupply.engine.planning.stages.circles import CircleStage
from fastsupply.engine.planning.stages.formulas import AnyStage
from fastsupply.engine.planning.stages.graphs import link_graph
from fastsupply.engine.planning.stages.lists import LinksStage
from fastsupply.engine.planning.stages.neighbours import LandingsStage, RingStage, SeamStage, compass_of
from fastsupply.engine.planning.stages.rolls import RollStage
from fastsupply.engine.planning.stages.stacks import StacksStage
from fastsupply.engine.planning.stages.ways import PlannedWay
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import (
    Across,
    AnyOf,
    Area,
    Circle,
    Described,
    Holding,
    Marked,
    Node,
    Not,
    Or,
    Ringed,
    Stacked,
    in_order,
)
from fastsupply.engine.program.legs import Spread
from fastsupply.engine.program.rolls import Roll
from fastsupply.kernels.run import NOTHING


def _ring_of(node: Node) -> Ringed | None:
    """The node if it is a ring, or the ring that it is the opposite of."""
    ring = node.inputs[0] if isinstance(node, Not) else node
    return ring if isinstance(ring, Ringed) else None


def _ring_key(node: Node, ring: Ringed) -> object:
    return ring.inputs[0], ring.pattern, node is ring, node.circle


class Lowering:
    """Makes a `plan` that keeps some nodes. It may also say who is supplied (`reads`), and mark all the `friends`."""

    def __init__(self, packer: Packer, kept: Sequence[Node], *, reads: bool = False, friends: bool = False) -> None:
        self.packer, program = packer, packer.program
        self.plan = plan = Plan(packer.layout, packer.exists, program=program)
        plan.add_plane("nothing", np.zeros_like(plan.exists), changes=False)
        read = packer.reads if reads else []
        results = [*kept, *(area for area, _ in read)]
        friendly = program.builder.holding(program.friendly) if friends else program.builder.nowhere
        nodes = in_order([*results, friendly])
        self.names = {node: node.name for node in nodes} | {area: name for name, area in program.layers.items()}
        self.roles_of = add_roles(plan, [node for node in nodes if type(node) is Holding], self.names)
        self.shared = shared_nodes(nodes, results)
        owner = weakref.proxy(self)  # a cycle would keep the plan after its solver has gone
        self.formulas = Formulas(owner)
        self._spreads = Spreads(owner, self.formulas, (node for node in nodes if isinstance(node, Spread)))
        self._planes = plan.nodes
        self._links: dict[Node, LinksStage] = {}
        self._rolls: dict[Node, range] = {}
        self._seams: dict[int, int] = {NOTHING: NOTHING}
        self._rings = defaultdict[object, list[Node]](list)
        for node in nodes:
            if ring := _ring_of(node):
                self._rings[_ring_key(node, ring)].append(node)
        for circle, members in groupby(nodes, lambda node: node.circle):
            self._add_nodes([node for node in members if node in self.shared], circle)
        for node in kept:
            first = self._result(node)
            numbers = self.stage_of(node).outputs if isinstance(node, Links) else self._rolls.get(node, [first])
            plan.kept += numbers
            plan.kept_at[node] = numbers[0]
        for area, units in read:
            number = -self._result(area) if isinstance(area, Roll) else self._result(area)
            plan.reads[number] = np.append(plan.reads.get(number, []), units).astype(np.int32)
        plan.reads.pop(NOTHING, None)
        if friendly in self.roles_of:
            plan.friends = self.roles_of[friendly][0], self.roles_of[friendly][-1]
        self._ask_for_results()

    def add(self, stage: Stage) -> int:
        self.plan.stages.append(stage)
        return stage.output

    def plane_of(self, node: Node | int) -> int:
        if isinstance(node, int):
            return node
        if node not in self._planes:
            self._planes[node] = self._new_plane(node, self.names.get(node, ""))
        return self._planes[node]

    def stepped_through(self, number: int) -> int:
        """A plane as a stage that steps through it must have it. That is the same plane, unless the map wraps."""
        if self.plan.layout.grid.wrap and number not in self._seams:
            self._seams[number] = self.add(SeamStage(self.plan, number))
        return self._seams.get(number, number)

    def stage_of(self, links: Links) -> LinksStage:
        if links not in self._links:
            graph = self.packer.packed("links", [links], lambda: link_graph(self.plan.layout, links))
            self._links[links] = LinksStage(self.plan, links, graph, self.plane_of(links.cut))
            self.add(self._links[links])
        return self._links[links]

    def _add_nodes(self, nodes: list[Node], circle: Circle | None) -> None:
        plan, first = self.plan, len(self.plan.stages)
        for unknown in circle.unknowns if circle else ():
            self._planes[unknown] = plan.add_plane(f"#{len(plan.planes)}", plan.exists)
        for node in nodes:
            self.plane_of(node)
        if circle:
            unknowns, values = ([*map(self.plane_of, each)] for each in (circle.unknowns, circle.values))
            # A value that is itself an unknown is copied, so that every unknown lags its value by one round.
            values = [self.formulas.copy_of(number) if number in unknowns else number for number in values]
            plan.stages[first:] = [CircleStage(plan, unknowns, values, plan.stages[first:])]

    def _new_plane(self, node: Node, name: str) -> int:
        if isinstance(node, Area) and node.mask is not None:
            return NOTHING if node.is_none else self._constant(node, name)
        if isinstance(node, Described):
            return self.plane_of(node.inputs[0])
        if isinstance(node, Marked):
            return self._marker(node, name)
        if isinstance(node, Stacked):
            rolls = [self._rolls[roll] for roll in node.inputs if self.plane_of(roll)]
            return self.add(StacksStage(self.plan, name, node, rolls[0] if rolls else range(0)))
        if isinstance(node, Roll):
            known = {command: self._planes[area] for command, area in node.outlines.items() if area in self._planes}
            stage = RollStage(
                self.plan,
                node,
                known,
                self.plane_of,
                lambda way: PlannedWay(self.packer, self.plan, way, self.plane_of),
            )
            self._rolls[node] = stage.verdicts
            return self.add(stage)
        if isinstance(node, Across):
            return self.add(LandingsStage(self.plan, name, self.plane_of(node.inputs[0]), node.pairs))
        if ring := _ring_of(node):
            return self._add_ring(node, ring)
        if isinstance(node, Holding) and len(self.roles_of[node]) == 1 and node.present is None:
            return self.roles_of[node][0]
        if isinstance(node, AnyOf):
            return self.add(AnyStage(self.plan, name, self.plane_of(node.inputs[0])))
        if isinstance(node, Links):
            return self.stage_of(node).output
        if isinstance(node, Spread):
            self._planes |= self._spreads.add_family(node)
            return self._planes[node]
        union = self._spreads.add_union(node, name) if isinstance(node, Or) else None
        return union or self.formulas.add(node, name)

    def _add_ring(self, node: Node, ring: Ringed) -> int:
        """One stage makes all the areas that differ only in their pattern's number."""
        family, layout = self._rings[_ring_key(node, ring)], self.plan.layout
        numbers = sorted({each.number for each in map(_ring_of, family) if each})
        compass = self.packer.packed("compass", [], lambda: compass_of(layout))
        source = self.stepped_through(self.plane_of(ring.inputs[0]) or self.plan.empty_plane)
        first = self.add(RingStage(self.plan, compass, source, ring.pattern, numbers, node is not ring))
        self._planes |= {each: first + numbers.index(own.number) for each in family if (own := _ring_of(each))}
        return self._planes[node]

    def _constant(self, area: Area, name: str) -> int:
        bits, name = self.packer.plane(area.fixed), name or ("everywhere" if area.is_all else "terrain")
        owned = bits & self.plan.exists
        return self.plan.add_plane(name, owned, owned, initial=bits, changes=False)

    def _marker(self, node: Marked, name: str) -> int:
        plan, now, free = self.plan, self.packer.plane(node.now), self.packer.plane(node.may_change)
        number = plan.add_plane(name, (now | free) & plan.exists, now & ~free & plan.exists, initial=now, haloed=True)
        plan.markers[node.marker] = number
        return number

    def _result(self, node: Node) -> int:
        """The plane of a result. A role's plane is copied, since it has a bit for units that are off the map."""
        number = self.plane_of(node)
        return self.formulas.copy_of(number) if 0 < number <= len(self.plan.roles) else number

    def _ask_for_results(self) -> None:
        plan = self.plan
        for number in plan.kept:
            plan.planes[number].need(plan.exists)
        for number in (test for test in plan.reads if test > 0):
            plan.planes[number].needed = plan.exists
            for role in plan.friends:
                plan.planes[role].need(plan.planes[number].ever)
        for stage in reversed(plan.stages):
            stage.ask_of_inputs()
