"""Steps as the searches on bit planes read them: packed once if they are fixed, and otherwise by a stage."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastsupply.board.masks import Sides
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.kernels import gates, wave_steps
from fastsupply.kernels.gates import Terms
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.run import NOTHING, Run
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES, WIDE
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.lazy import cached


def _geometry(layout: Layout) -> dict[str, Any]:
    strips, by_bit = layout.strips, layout.zigzags_along_y
    dy, dx = np.moveaxis(strips.shifts, -1, 0)  # by y & 1, x & 1 and direction
    leaning = aligned_zeros(strips.size)
    if by_bit:
        sinks = ((dy > 0) & (dx != 0)).any(axis=-1, keepdims=True)  # the lines that lie half a hex further along y
        order = np.where(dx == 0, dy > 0, 2 + (dx < 0) + 2 * (dy == sinks))
        leaning[:] = EVEN_BITS if sinks[0, 0, 0] else ~EVEN_BITS
    else:
        order = np.where(dy == 0, 4 + (dx < 0), (dy > 0) + 2 * (dx != 0))
        goes_right = ((dy != 0) & (dx > 0)).any(axis=-1)[:, 0]
        leaning[:] = -goes_right.astype(np.int64)[np.arange(strips.size) % strips.length & 1]
    return {"order": np.ascontiguousarray(order, np.int64), "by_bit": by_bit, "leaning": leaning}


def fixed_wave_steps(layout: Layout, prices: Sequence[int], masks: list[Sides]) -> WaveSteps:
    size, count = layout.strips.size, 6 * len(prices)
    sides = aligned_zeros(count * size)
    for planes, mask in zip(sides.reshape(-1, 6, size), masks, strict=True):
        layout.by_side(mask, planes)
    steps = WaveSteps(
        prices=np.array(prices, np.int64), masks=aligned_zeros(count * size), plane=NOTHING, **_geometry(layout)
    )
    wave_steps.pack(steps, Run.partly(strips=layout.strips, memory=sides))
    return steps


def _neighbours(layout: Layout) -> Iterator[tuple[int, int, int, int]]:
    """Each class of hex and side, with the (dy, dx) of the neighbour there."""
    for parity, side in np.ndindex(2, 6):
        yield parity, side, *layout.strips.shifts[parity, parity, side].tolist()


def _terms(layout: Layout, targets: int, terms: list[tuple[int, int, int, int, int]]) -> Terms:
    """Each term is its target, its source, the (dy, dx) at which that is read, and the class that it is for."""
    strips = layout.strips
    y = np.arange(strips.size) % strips.length
    classes = (EVEN_BITS, ~EVEN_BITS) if layout.zigzags_along_y else ((y & 1) - 1, -(y & 1))
    chosen = [np.where((y + dy >= 0) & (y + dy < strips.length), bits, 0) for bits in classes for dy in (-1, 0, 1)]
    rows, taken = np.zeros((targets, 2, gates.TERM), np.int64), [0] * targets
    rows[..., gates.CHOSEN] = len(chosen) * strips.size  # a term that is not needed chooses nothing
    of_side = [list[int]() for _ in range(6)]
    for target, side, dy, dx, parity in terms:
        rows[target, taken[target]] = side, dy, dx < 0, dx > 0, (3 * parity + dy + 1) * strips.size
        of_side[side].append(2 * target + taken[target])
        taken[target] += 1
    return Terms(
        rows=rows, of_side=np.array(of_side, np.int32), chosen=np.array([*chosen, 0 * y], np.int64), masks=targets
    )


def terms_of_stencils(layout: Layout) -> Terms:
    terms, by_bit = [], layout.zigzags_along_y
    for parity, side, dy, dx in _neighbours(layout):
        cell = 3 * (dx + 1) + dy + 1
        terms.append((cell - (cell > 4), side, 0, -dx, parity ^ (by_bit and dx != 0)))
    return _terms(layout, 8, terms)


def terms_of_waves(layout: Layout) -> Terms:
    order = _geometry(layout)["order"]
    terms = [
        (order[parity, parity, side], (side + 3) % 6, dy, dx, parity) for parity, side, dy, dx in _neighbours(layout)
    ]
    return _terms(layout, 6, terms)


class GatesStage(Stage):
    """Its first planes hold the packed steps."""

    kernel = "stencil"
    is_local = True
    leg: int  # the plane of the leg that takes these steps

    def __init__(self, plan: PlaneTable, terms: Terms, fixed: Plane, sides: list[list[int]]) -> None:
        """`fixed` are a stencil's masks or those for waves, and `sides` has the gate of each of their prices."""
        packed, distinct = terms.masks * len(sides), list(dict.fromkeys(map(tuple, sides)))
        inputs = [side for gate in distinct for side in gate]
        super().__init__(plan, inputs, "", [plan.exists] * (packed + terms.masks * len(distinct)))
        governed = ([at for at, each in enumerate(sides) if tuple(each) == gate] for gate in distinct)
        self._steps = gates.GatedSteps.partly(
            gates=[
                gates.Gate(
                    sides=np.array(gate, np.int32),
                    seen=self.output + packed + terms.masks * number,
                    prices=np.array(prices, np.int32),
                )
                for number, (gate, prices) in enumerate(zip(distinct, governed, strict=True))
            ],
            terms=terms,
            group=LANES if terms.masks == 8 else WIDE,
            prices=len(sides),
            fixed=fixed,
            output=self.output,
        )

    @cached
    def struct(self) -> gates.GatedSteps:
        return self._steps.changed(tiles=self.layout.tiles(self.plan.planes[self.leg].ever))

    def ask_of_inputs(self) -> None:
        """Do nothing: the spread that uses these steps asks for the gates itself."""

    def passes(self, space: Memory) -> list[Call]:
        return [Call(gates.evaluate, self.struct)]

    def repair(self, passes: list[Call]) -> Call:
        return passes[0]._replace(kernel=gates.repair)

    def words(self) -> str:
        return ", ".join(map(self.plan.name_of, dict.fromkeys(self.inputs)))
