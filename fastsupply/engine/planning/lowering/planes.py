"""Give the nodes of a program planes, in order, and stages to fill them."""

import weakref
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
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import AnyOf, Area, Circle, Described, Holding, Marked, Node, Or, in_order
from fastsupply.engine.program.legs import Spread
from fastsupply.kernels.run import NOTHING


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
        self.roles_of = add_roles(plan, [node for node in nodes if isinstance(node, Holding)], self.names)
        self.shared = shared_nodes(nodes, results)
        owner = weakref.proxy(self)  # a cycle would keep the plan after its solver has gone
        self.formulas = Formulas(owner)
        self._spreads = Spreads(owner, self.formulas, (node for node in nodes if isinstance(node, Spread)))
        self._planes = plan.nodes
        self._links: dict[Node, LinksStage] = {}
        for circle, members in groupby(nodes, lambda node: node.circle):
            self._add_nodes([node for node in members if node in self.shared], circle)
        for node in kept:
            numbers = self.stage_of(node).outputs if isinstance(node, Links) else [self._result(node)]
            plan.kept += numbers
            plan.kept_at[node] = numbers[0]
        for area, units in read:
            number = self._result(area)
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
        for number in plan.reads:
            plan.planes[number].needed = plan.exists
            for role in plan.friends:
                plan.planes[role].need(plan.planes[number].ever)
        for stage in reversed(plan.stages):
            stage.ask_of_inputs()
