"""Give each node of a program a plane, and a stage to fill it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from fastsupply.board import masks
from fastsupply.engine.choice import Kernel, choose_kernel, prices_of, radius_of
from fastsupply.engine.layout import Plane
from fastsupply.engine.plan import Plan
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import And, AnyOf, Area, Circle, Holding, Marked, Near, Node, Not, Or, in_order
from fastsupply.engine.program.legs import Spread
from fastsupply.engine.stages import Stage
from fastsupply.engine.stages.circles import CircleStage
from fastsupply.engine.stages.formulas import AnyStage, FormulaStage, Operand, StencilStage, Step
from fastsupply.engine.stages.lists import LinksStage, ListsStage, link_graph
from fastsupply.engine.stages.nets import NetStage, build_net
from fastsupply.engine.stages.spreads import FloodStage, Priced, WavesStage, WindowStage, Wiring
from fastsupply.kernels.nets.forest import Net
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.stencils import Stencil

if TYPE_CHECKING:
    from fastsupply.engine.planner import Planner

Literal = tuple[Node | int, bool]  # a node or a plane, and whether it is negated
_DEEPEST_INLINING = 24  # so that lowering never recurses far


class Lowering:
    """A node that only one other uses is folded into that one's stage where it fits. The rest get planes in order."""

    def __init__(
        self,
        planner: "Planner",
        kept: Sequence[Node],
        *,
        reads: bool = False,
        friends: bool = False,
    ) -> None:
        self.planner, self.layout = planner, planner.layout
        self.plan = plan = Plan(planner.program, planner.layout, planner.exists)
        plan.add_plane("nothing", np.zeros_like(plan.exists), changes=False)
        read = planner.reads if reads else []
        results = [*kept, *(area for area, _ in read)]
        friend = [planner.program.builder.holding(planner.program.friendly)] * friends
        nodes = in_order([*results, *friend])
        self.names = {node: node.name for node in nodes} | {area: name for name, area in plan.program.layers.items()}
        self.planes: dict[Node, int] = {}
        self.links: dict[Node, LinksStage] = {}
        self.roles_of = self._add_roles([node for node in nodes if isinstance(node, Holding)])
        self.families = defaultdict[object, list[Spread]](list)
        for node in nodes:
            if isinstance(node, Spread):
                self.families[node.family or node, node.circle].append(node)
        self.shared = self._find_shared(nodes, results)
        for circle, members in groupby(nodes, lambda node: node.circle):
            self._add_nodes([node for node in members if node in self.shared], circle)
        self.in_circle = False
        for node in kept:
            plan.kept += self.links[node].outputs if isinstance(node, Links) else [self._result(node)]
        for area, units in read:
            number = self._result(area)
            plan.reads[number] = np.append(plan.reads.get(number, []), units).astype(np.int32)
        plan.reads.pop(NOTHING, None)
        if friend and friend[0] in self.roles_of:
            plan.friends = self.roles_of[friend[0]][0], self.roles_of[friend[0]][-1]
        self._ask_for_results()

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

    def _add_roles(self, holdings: list[Holding]) -> dict[Node, list[int]]:
        """Marking a unit takes time, so a set of units that holds another is marked as that one, and the rest."""
        plan, roles_of, whole = self.plan, dict[Node, list[int]](), list[Holding]()
        for node in sorted(holdings, key=lambda node: np.count_nonzero(node.units)):
            part = next((other for other in reversed(whole) if not (other.units & ~node.units).any()), None)
            name = self.names[node] or f"units {len(plan.planes)}"
            plan.roles.append(node.units if part is None else node.units & ~part.units)
            roles_of[node] = [*roles_of.get(part, []), plan.add_plane("other " * bool(part) + name, plan.exists)]  # type: ignore[arg-type]
            whole += [node] * (part is None)
        return roles_of

    def _find_shared(self, nodes: list[Node], results: list[Node]) -> set[Node]:
        uses = Counter(each for node in nodes for each in set(node.inputs))
        shared = {*results, *(node for node in nodes if uses[node] > 1 or isinstance(node, Marked | Links))}
        depth: dict[Node, int] = {}
        for node in nodes:
            shared.update(each for each in node.inputs if each.circle is not node.circle)
            shared.update(node.circle.values if node.circle and node in node.circle.unknowns else ())
            depth[node] = 1 + max((depth[each] for each in node.inputs if each not in shared), default=0)
            if depth[node] > _DEEPEST_INLINING:
                shared.add(node)
        # These cost nothing to read again, so they get a plane only where one is wanted.
        return {node for node in shared if node in results or not self._is_free(node)}

    @staticmethod
    def _is_free(node: Node) -> bool:
        return (
            isinstance(node, Holding)
            or (isinstance(node, Not) and isinstance(node.inputs[0], Holding | Marked))
            or (isinstance(node, Area) and node.mask is not None)
        )

    def _add_nodes(self, nodes: list[Node], circle: Circle | None) -> None:
        plan, first, self.in_circle = self.plan, len(self.plan.stages), circle is not None
        for unknown in circle.unknowns if circle else ():
            self.planes[unknown] = plan.add_plane(f"#{len(plan.planes)}", plan.exists)
        for node in nodes:
            self.plane_of(node)
        if circle:
            unknowns, values = ([*map(self.plane_of, each)] for each in (circle.unknowns, circle.values))
            plan.stages[first:] = [CircleStage(plan, unknowns, values, plan.stages[first:])]

    def _add(self, stage: Stage) -> int:
        self.plan.stages.append(stage)
        return stage.output

    def _result(self, node: Node) -> int:
        """A role's plane has a bit for the units that are off the map, so nothing may read it as it is."""
        number = self.plane_of(node)
        return (
            self._formula("", self.plan.exists, False, [(number, False)])
            if 0 < number <= len(self.plan.roles)
            else number
        )

    def _packed(self, mask: masks.Hexes) -> Plane:
        return self.planner.packed("plane", mask, lambda: self.layout.plane(mask))

    def plane_of(self, node: Node | int) -> int:
        if isinstance(node, int):
            return node
        if node not in self.planes:
            self.planes[node] = self._new_plane(node, self.names.get(node, ""))
        return self.planes[node]

    def _new_plane(self, node: Node, name: str) -> int:
        plan = self.plan
        if isinstance(node, Area) and node.mask is not None:
            if node.is_none:
                return NOTHING
            bits, name = self._packed(node.mask), name or ("everywhere" if node.is_all else "terrain")
            return plan.add_plane(name, bits & plan.exists, bits & plan.exists, initial=bits, changes=False)
        if isinstance(node, Marked):
            now, free = self._packed(node.now), self._packed(node.may_change)
            number = plan.add_plane(
                name, (now | free) & plan.exists, now & ~free & plan.exists, initial=now, haloed=True
            )
            plan.markers.setdefault(node.marker, []).append(number)
            return number
        if isinstance(node, Holding) and len(self.roles_of[node]) == 1 and node.present is None:
            return self.roles_of[node][0]
        if isinstance(node, AnyOf):
            return self._add(AnyStage(plan, name, self.plane_of(node.inputs[0])))
        if isinstance(node, Links):
            graph = self.planner.packed("links", node, lambda: link_graph(self.layout, node))
            self.links[node] = LinksStage(plan, node, graph, self.plane_of(node.cut))
            return self._add(self.links[node])
        if isinstance(node, Spread):
            return self._spread(self.families[node.family or node, node.circle], node)
        return self._union_of_legs(node, name) or self._boolean(node, name)

    # Formulas.

    def _opened(self, node: Node | int, negated: bool, top: bool = False) -> tuple[Node | int, bool, bool]:
        """Strip any `not`. Also says whether what is left may be folded into its user."""
        while isinstance(node, Not) and (top or node not in self.shared):
            node, negated, top = node.inputs[0], not negated, False
        return node, negated, top or isinstance(node, Holding) or not (isinstance(node, int) or node in self.shared)

    def _alternatives(self, node: Node | int, negated: bool, top: bool = False) -> list[Literal]:
        """Literals of which one holds exactly where this one does."""
        node, negated, foldable = self._opened(node, negated, top)
        if foldable and isinstance(node, Holding) and not negated:
            return [(role, False) for role in self.roles_of[node]]
        if foldable and isinstance(node, And if negated else Or):
            return [each for part in node.inputs for each in self._alternatives(part, negated)]
        return [(node, negated)]

    def _boolean(self, node: Node, name: str) -> int:
        either, both = self._alternatives(node, False, top=True), self._alternatives(node, True, top=True)
        if len(both) <= len(either):
            return self._formula(name, self.plan.exists, False, either, node)
        # A conjunction is the negation of its parts' negations, and its fixed parts are a mask.
        mask, rest = self.plan.exists, []
        for part, negated in both:
            if isinstance(part, Area) and part.mask is not None:
                mask = mask & (self._packed(part.mask) if negated else ~self._packed(part.mask))
            else:
                rest.append((part, negated))
        return self._formula(name, mask, True, rest)

    def _can_step(self, literal: Literal, top: Node | None = None) -> bool:
        return isinstance(literal[0], Near) and (literal[0] is top or literal[0] not in self.shared)

    def _factors(self, literal: Literal) -> list[Literal]:
        return [(part, not negated) for part, negated in self._alternatives(literal[0], not literal[1])]

    def _operand(self, literals: list[Literal], conjunction: bool = False) -> Operand:
        if len(literals) == 1:
            return Operand(self.plane_of(literals[0][0]), literals[0][1])
        literals = [(part, negated ^ conjunction) for part, negated in literals]
        return Operand(self._formula("", self.plan.exists, conjunction, literals), False)

    def _formula(self, name: str, mask: Plane, flip: bool, literals: list[Literal], top: Node | None = None) -> int:
        """`mask & (flip ^ any of literals)`, in as many pieces of the kernel's shape as it takes."""
        while len(literals) > 3:
            literals = [*literals[3:], self._operand(literals[:3])]
        factored = [[each] if self._can_step(each, top) else self._factors(each) for each in literals]
        pair = max(factored, key=lambda parts: (any(self._can_step(part, top) for part in parts), len(parts)))
        others = [self._operand([each]) for each, parts in zip(literals, factored, strict=True) if parts is not pair]
        first, *rest = sorted(pair, key=lambda part: not self._can_step(part, top))
        node, step = first[0], None
        if isinstance(node, Near) and self._can_step(first, top):
            step = Step(node.steps, self._stencil_of(node.steps), node.itself)
            first = node.inputs[0], first[1]
        near = self._operand([first])
        beside = self._operand(rest, conjunction=True) if rest else Operand(NOTHING, True)
        a, b = (others * 2)[:2] or [Operand(NOTHING, False)] * 2
        return self._add(FormulaStage(self.plan, name, mask, flip, [a, b, near, beside], step))

    # Spreads.

    def _stencil_of(self, mask: masks.Sides) -> Plane:
        return self.planner.packed("stencil", mask, lambda: self.layout.stencil(mask))

    def _kernel_for(self, family: list[Spread]) -> Kernel:
        longest = max(family, key=lambda spread: spread.limit or 0)
        return choose_kernel(longest, self.layout.strips.halo, alone=len(family) == 1)

    def _priced(self, spread: Spread) -> list[Priced]:
        return [
            Priced(price, steps.mask, [])
            if steps.is_fixed
            else Priced(price, None, [*map(self.plane_of, steps.by_side)])
            for price, steps in spread.way.prices[: len(prices_of(spread))]
        ]

    def _wiring(self, name: str, searches: list[Spread], limits: list[int]) -> Wiring:
        starts, way = searches[0].starts, searches[0].way
        return Wiring(
            name=name,
            starts=[self.plane_of(area) for _, area in starts],
            heads=[head for head, _ in starts],
            enter=self.plane_of(way.enter),
            leave=NOTHING
            if way.leave.is_all
            else self.plane_of(way.leave) or self._formula("", self.plan.exists, False, [(NOTHING, False)]),
            searches=[(self._priced(spread), spread.limit) for spread in searches],
            limits=limits,
            in_circle=self.in_circle,
        )

    def _stencils(self, wiring: Wiring) -> list[Stencil]:
        stencils = []
        for price, mask, sides in wiring.priced:
            if mask is None:
                self._add(stage := StencilStage(self.plan, price, sides))
                stencils.append(stage.struct)
            else:
                stencils.append(
                    Stencil(price=price, masks=self._stencil_of(mask), sides=np.empty(0, np.int32), plane=0)
                )
        return stencils

    def _union_of_legs(self, node: Node, name: str) -> int | None:
        """Plain legs from the same starts can share one plane, if nothing else wants theirs."""
        parts = [part for part, negated in self._alternatives(node, False, top=True) if not negated]
        legs = [part for part in parts if isinstance(part, Spread) and part not in self.shared]
        if not isinstance(node, Or) or len(legs) != len(self._alternatives(node, False, top=True)):
            return None
        if len({(leg.starts, leg.way.enter) for leg in legs}) > 1:
            return None
        if any(self._kernel_for(self.families[leg.family or leg, leg.circle]) is not Kernel.DENSE for leg in legs):
            return None
        radius = max(map(radius_of, legs))
        wiring = self._wiring(name, legs, [radius])
        return self._add(WindowStage(self.plan, wiring, self._stencils(wiring), radius, plain=True))

    def _spread(self, family: list[Spread], wanted: Spread) -> int:
        family = sorted(family, key=lambda spread: spread.limit or 0)
        longest, kernel, plan = family[-1], self._kernel_for(family), self.plan
        wiring = self._wiring(self.names[longest], [longest], [each.limit for each in family if each.limit is not None])
        stage: Stage
        if kernel is Kernel.NET:
            stage = NetStage(plan, wiring, self.planner.packed("net", longest, lambda: self._net(longest, wiring)))
        elif kernel is Kernel.LISTS:
            links = longest.way.links
            if links is not None:
                self.plane_of(links)
            stage = ListsStage(plan, wiring, self.plane_of(longest.way.hub), self.links[links] if links else None)
        elif kernel in (Kernel.DENSE, Kernel.WINDOW_WAVES):
            stage = WindowStage(plan, wiring, self._stencils(wiring), radius_of(longest), kernel is Kernel.DENSE)
        else:
            stage = (FloodStage if kernel is Kernel.FLOOD else WavesStage)(plan, wiring, self._stencils(wiring))
        self._add(stage)
        for spread, number in zip(family, stage.outputs, strict=True):
            self.planes[spread], plan.planes[number].name = number, self.names[spread] or f"#{number}"
        return self.planes[wanted]

    def _net(self, spread: Spread, wiring: Wiring) -> Net:
        starts, enter = self.layout.unpack(np.array([self.plan.planes[n].ever for n in (*wiring.starts, wiring.enter)]))
        return build_net(
            self.layout, spread.way.prices[0][1].mask & masks.into(enter), spread.limit, np.flatnonzero(starts)
        )
