"""Stages that make hexes from hexes."""

from typing import NamedTuple

import numpy as np

from fastsupply.board.masks import Sides
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Dependence, Memory, Stage
from fastsupply.kernels import formulas
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.solve import TASKS_A_THREAD
from fastsupply.kernels.worlds import formulas as worlds
from fastsupply.lazy import cached


class Operand(NamedTuple):
    plane: int
    negated: bool


class NeighbourStep(NamedTuple):
    sides: Sides
    stencil: Plane
    itself: bool


class FormulaStage(Stage):
    """`mask & (flip ^ (a | b | near & beside))`, in which `near` may take a step."""

    kernel = "formula"
    is_local = True

    def __init__(
        self, plan: PlaneTable, name: str, mask: Plane, flip: bool, operands: list[Operand], step: NeighbourStep | None
    ) -> None:
        self.flip, self.operands, self.step, self.masked = flip, operands, step, mask is not plan.exists
        bounds = [(plan.planes[number].always, plan.planes[number].ever) for number, _ in operands]
        if step is not None:
            plan.planes[operands[2].plane].haloed = True
            entered = plan.layout.plane(step.sides != 0) | bounds[2][1] * step.itself
            bounds[2] = bounds[2][0] * step.itself, plan.layout.widened(bounds[2][1], 1) & entered
        a, b, near, beside = (
            (~ever, ~always) if negated else (always, ever)
            for (always, ever), (_, negated) in zip(bounds, operands, strict=True)
        )
        always, ever = (a[end] | b[end] | near[end] & beside[end] for end in (0, 1))
        always, ever = (~ever, ~always) if flip else (always, ever)
        super().__init__(plan, [operands[at].plane for at in (2, 0, 1, 3)], name, [ever & mask], always & mask)

    @cached
    def region(self) -> Plane:
        facts = self.plan.planes[self.output]
        return facts.ever & facts.needed

    def ask_of_inputs(self) -> None:
        planes = self.plan.planes
        for number in dict.fromkeys(self.inputs):
            planes[number].need(self.region, pointwise_for=planes[self.output])
        if self.step is not None:
            planes[self.inputs[0]].need(self.layout.widened(self.region, 1))

    def dependences(self) -> list[Dependence]:
        steps = [int(at == 2 and self.step is not None) for at in range(4)]
        operands = zip(self.operands, steps, strict=True)
        return [Dependence(each.plane, each.negated ^ self.flip, step, not step) for each, step in operands]

    @cached
    def struct(self) -> formulas.Formula:
        names, inputs = ("a", "b", "near", "beside"), self.plan.changing(self.inputs)
        if self.step is not None and not self.plan.planes[self.inputs[0]].changes:
            inputs = np.array([self.inputs[0], *inputs], np.int32)
        return formulas.Formula(
            output=self.output,
            mask=self.region,
            tiles=self.tiles,
            inputs=inputs,
            flip=-int(self.flip),
            itself=-int(self.step is None or self.step.itself),
            stencil=np.empty(0, np.int64) if self.step is None else self.step.stencil,
            **{name: each.plane * self.layout.strips.size for name, each in zip(names, self.operands, strict=True)},
            **{f"not_{name}": -int(each.negated) for name, each in zip(names, self.operands, strict=True)},
        )

    def passes(self, space: Memory) -> list[Call]:
        return [Call(formulas.evaluate, self.struct, split=TASKS_A_THREAD)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(formulas.repair, self.struct)

    def in_worlds(self) -> Call:
        struct = worlds.WorldFormula(
            formula=self.struct,
            operands=np.array([each.plane for each in self.operands], np.int32),
            sides=np.empty(0, np.uint8) if self.step is None else np.ascontiguousarray(self.step.sides),
            near_is_role=0 < self.inputs[0] <= len(self.plan.roles),
        )
        return Call(worlds.resolve, struct)

    def words(self) -> str:
        names = [self.plan.name_of(each.plane) for each in self.operands]
        if self.step is not None:
            names[2] = f"{'near' if self.step.itself else 'beyond'}({names[2]})"
        a, b, near, beside = (
            "" if each.plane == NOTHING else f"not {name}" if each.negated ^ self.flip else name
            for each, name in zip(self.operands, names, strict=True)
        )
        inner, outer = (" or ", " and ") if self.flip else (" and ", " or ")
        pair = near + inner + beside if beside else near
        pair = f"({pair})" if beside and (a or self.masked) else pair
        return outer.join(dict.fromkeys(filter(None, ("terrain" if self.masked else "", a, b, pair)))) or "nothing"


class AnyStage(Stage):
    kernel = "any"
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, name: str, source: int) -> None:
        super().__init__(plan, [source], name, [plan.exists])
        self.struct = formulas.AnyHex(input=source, output=self.output, everywhere=plan.exists)

    def passes(self, space: Memory) -> list[Call]:
        return [Call(formulas.evaluate_any, self.struct)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(formulas.repair_any, self.struct)
