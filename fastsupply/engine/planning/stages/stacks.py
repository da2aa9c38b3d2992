"""The stage that adds up the units in each hex."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.engine.program.areas import Stacked
from fastsupply.kernels import stacks
from fastsupply.kernels.run import NOTHING


class StacksStage(Stage):
    kernel = "stacks"
    has_worlds_form = False
    is_local = True
    members: NDArray[np.bool_]

    def __init__(self, plan: PlaneTable, name: str, node: Stacked, roll: range) -> None:
        """`roll` are the planes of the units that count, if not all do."""
        super().__init__(plan, list(roll), name, [plan.exists])
        self.members = node.units
        self.struct = stacks.Totals(
            weights=node.weights,
            at_least=node.at_least,
            roll=roll.start if roll else NOTHING,
            output=self.output,
            exists=plan.exists,
        )

    def passes(self, space: Memory) -> list[Call]:
        members = space.candidates(self.members)
        size = 2 << len(members).bit_length()
        return [
            Call(
                stacks.evaluate,
                self.struct,
                stacks.Sums(members=members, slots=np.empty(size, np.int32), sums=np.empty(size, np.int64)),
            )
        ]

    def search_repair(self, space: Memory, passes: list[Call]) -> Call:
        return Call(stacks.repair, self.struct)

    def longest_change(self, *, searching: bool = False) -> int:
        return super().longest_change() + 3 * len(self.members) * bool(self.inputs)

    def words(self) -> str:
        return f"{np.count_nonzero(self.members[:-2])} units, adding up to {self.struct.at_least}"
