"""The stage that repeats others until nothing grows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fastsupply.engine.plan import Plan
from fastsupply.engine.stages.stage import Call, Stage
from fastsupply.kernels import circles

if TYPE_CHECKING:
    from fastsupply.engine.runs import Workspace


class CircleStage(Stage):
    """Its planes are the unknowns and all that has been added to the plan since."""

    kernel = "repeat"
    fills_halos = True
    has_worlds_form = False

    def __init__(self, plan: Plan, unknowns: list[int], values: list[int], body: Sequence[Stage]) -> None:
        inputs = [number for stage in body for number in stage.inputs] + values
        super().__init__(plan, [number for number in dict.fromkeys(inputs) if number < unknowns[0]], "", [])
        self.outputs, self.body = range(unknowns[0], len(plan.planes)), body
        self.struct = circles.Circle(unknowns=np.array(unknowns, np.int32), values=np.array(values, np.int32))

    def ask_of_inputs(self) -> None:
        for number in self.struct.values.tolist():
            self.plan.planes[number].need(self.plan.exists)
        for stage in reversed(self.body):
            stage.ask_of_inputs()

    def passes(self, space: "Workspace") -> list[Call]:
        a_round = sum(stage.longest_change for stage in self.body) + self.longest_change
        return [Call(circles.evaluate, self.struct, space.new_run(self.body, log=4 * a_round))]

    def row(self) -> tuple[str, str, str]:
        pairs = zip(self.struct.unknowns.tolist(), self.struct.values.tolist(), strict=True)
        return "", self.kernel, ", ".join(f"{self.name_of(one)} is {self.name_of(value)}" for one, value in pairs)
