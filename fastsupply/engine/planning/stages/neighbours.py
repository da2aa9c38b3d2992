"""Stages that make hexes from other hexes nearby, where no formula can: by patterns, by arcs, and across a seam."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.layout import Layout
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Dependence, Memory, Stage
from fastsupply.kernels import hops, rings, seams
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.worlds import formulas as worlds


def compass_of(layout: Layout) -> rings.Compass:
    strips, by_bit = layout.strips, layout.zigzags_along_y
    y, shifted = np.arange(strips.size) % strips.length, 1 - layout.grid.first_line_shifted
    # The (dy, dx) of each neighbour of a hex whose line is shifted.
    order = (
        ((-1, 0), (1, 0), (0, -1), (0, 1), (1, -1), (1, 1))
        if by_bit
        else ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, 0), (1, 1))
    )
    steps = [*map(tuple, strips.shifts[shifted, shifted].tolist())]
    return rings.Compass(
        by_bit=by_bit,
        sides=np.array([*map(steps.index, order)], np.int32),
        shifted=np.full_like(y, ~EVEN_BITS if shifted else EVEN_BITS) if by_bit else -1 * (y & 1 == shifted),
        has_before=-1 * (y > 0),
        has_after=-1 * (y < strips.length - 1),
    )


class RingStage(Stage):
    """It has an output for each number of one pattern."""

    kernel = "ring"
    is_local = True

    def __init__(
        self, plan: PlaneTable, compass: rings.Compass, source: int, pattern: int, numbers: Sequence[int], flip: bool
    ) -> None:
        ever = plan.exists if flip else plan.layout.widened(plan.planes[source].ever, 1) & plan.exists
        super().__init__(plan, [source], "", [ever] * len(numbers))
        plan.planes[source].haloed = True
        self.struct = rings.Ring(
            compass=compass,
            input=source,
            pattern=pattern,
            numbers=np.array(numbers, np.int32),
            output=self.output,
            flip=-int(flip),
            mask=ever,
        )

    def ask_of_inputs(self) -> None:
        self.plan.planes[self.inputs[0]].need(self.layout.strips.inside)

    def dependences(self) -> list[Dependence]:
        return [Dependence(self.inputs[0], bool(self.struct.flip), 1, False)]

    def passes(self, space: Memory) -> list[Call]:
        return [Call(rings.evaluate, self.struct)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(rings.repair, self.struct)

    def in_worlds(self) -> Call:
        return Call(worlds.resolve_ring, self.struct)


class LandingsStage(Stage):
    kernel = "arcs"
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, name: str, source: int, pairs: NDArray[np.int64]) -> None:
        super().__init__(plan, [source], name, [plan.exists])
        self.struct = hops.Landings(
            input=source, output=self.output, slots=np.ascontiguousarray(plan.layout.slots_of(pairs))
        )

    def passes(self, space: Memory) -> list[Call]:
        return [Call(hops.evaluate, self.struct)]


class SeamStage(Stage):
    kernel = "seam"
    is_local = True
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, source: int) -> None:
        facts, layout = plan.planes[source], plan.layout
        super().__init__(plan, [source], facts.name, [layout.with_ghosts(facts.ever)], layout.with_ghosts(facts.always))
        self.struct = seams.Seam(input=source, output=self.output, pieces=layout.seam_pieces, copied=layout.copied)

    def ask_of_inputs(self) -> None:
        self.plan.planes[self.inputs[0]].need(self.layout.without_ghosts(self.plan.planes[self.output].needed))

    def dependences(self) -> list[Dependence]:
        return [Dependence(self.inputs[0], False, 0, False)]

    def passes(self, space: Memory) -> list[Call]:
        return [Call(seams.evaluate, self.struct)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(seams.repair, self.struct)
