"""Cut and, or, not and near into pieces of the one shape that kernels/formulas.py evaluates."""

from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.lowering.progress import PlanSoFar
from fastsupply.engine.planning.stages.formulas import FormulaStage, NeighbourStep, Operand
from fastsupply.engine.program.areas import And, Area, Holding, Near, Node, Not, Or
from fastsupply.kernels.run import NOTHING

Literal = tuple[Node | int, bool]  # a node or a plane, and whether it is negated


class Formulas:
    """Builds formula stages. `top` marks the node being lowered, which is expanded even if it is shared."""

    def __init__(self, lowering: PlanSoFar) -> None:
        self._lowering, self._plan, self._shared = lowering, lowering.plan, lowering.shared

    def add(self, node: Node, name: str) -> int:
        either, both = self.alternatives(node, False, top=True), self.alternatives(node, True, top=True)
        if len(both) <= len(either):
            return self._any_of(name, self._plan.exists, False, either, node)
        # A conjunction is the negation of its parts' negations, and its fixed parts are a mask.
        mask, rest = self._plan.exists, []
        for part, negated in both:
            if isinstance(part, Area) and part.mask is not None:
                bits = self._lowering.packer.plane(part.mask)
                mask = mask & (bits if negated else ~bits)
            else:
                rest.append((part, negated))
        return self._any_of(name, mask, True, rest)

    def copy_of(self, number: int) -> int:
        return self._any_of("", self._plan.exists, False, [(number, False)])

    def alternatives(self, node: Node | int, negated: bool, top: bool = False) -> list[Literal]:
        """Expand a literal into a disjunction of literals."""
        while isinstance(node, Not) and (top or node not in self._shared):
            node, negated, top = node.inputs[0], not negated, False
        if type(node) is Holding and not negated:
            return [(role, False) for role in self._lowering.roles_of[node]]
        if isinstance(node, And if negated else Or) and (top or node not in self._shared):
            return [each for part in node.inputs for each in self.alternatives(part, negated)]
        return [(node, negated)]

    def _factors(self, literal: Literal) -> list[Literal]:
        """Expand a literal into a conjunction of literals."""
        return [(part, not negated) for part, negated in self.alternatives(literal[0], not literal[1])]

    def _can_step(self, literal: Literal, top: Node | None) -> bool:
        return isinstance(literal[0], Near) and (literal[0] is top or literal[0] not in self._shared)

    def _operand(self, literals: list[Literal], conjunction: bool = False) -> Operand:
        if len(literals) == 1:
            return Operand(self._lowering.plane_of(literals[0][0]), literals[0][1])
        literals = [(part, negated ^ conjunction) for part, negated in literals]
        return Operand(self._any_of("", self._plan.exists, conjunction, literals), False)

    def _any_of(self, name: str, mask: Plane, flip: bool, literals: list[Literal], top: Node | None = None) -> int:
        """`mask & (flip ^ any of literals)`, in as many pieces as it takes."""
        while len(literals) > 3:
            literals = [*literals[3:], self._operand(literals[:3])]
        factored = [[each] if self._can_step(each, top) else self._factors(each) for each in literals]
        pair = max(factored, key=lambda parts: (any(self._can_step(part, top) for part in parts), len(parts)))
        others = [self._operand([each]) for each, parts in zip(literals, factored, strict=True) if parts is not pair]
        first, *rest = sorted(pair, key=lambda part: not self._can_step(part, top))
        node, step = first[0], None
        if isinstance(node, Near) and self._can_step(first, top):
            step = NeighbourStep(node.steps, self._lowering.packer.stencil(node.steps), node.itself)
            first = node.inputs[0], first[1]
        near = self._operand([first])
        if step is not None:
            near = near._replace(plane=self._lowering.stepped_through(near.plane))
        beside = self._operand(rest, conjunction=True) if rest else Operand(NOTHING, True)
        a, b = (others * 2)[:2] or [Operand(NOTHING, False)] * 2
        return self._lowering.add(FormulaStage(self._plan, name, mask, flip, [a, b, near, beside], step))
