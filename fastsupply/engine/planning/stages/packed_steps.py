"""Steps as the searches on bit planes read them: packed once if they are fixed, and otherwise by a stage."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastsupply.board.masks import Sides
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.kernels import gates, wave_steps
from fastsupply.kernels.neighbours import Terms
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.run import NOTHING, Run
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES, WIDE
from fastsupply.kernels.wave_steps import WaveSteps


def _zigzags_along_y(layout: Layout) -> bool:
    """If so, a hex's class is the parity of its x, and otherwise that of its y."""
    return np.array_equal(*layout.strips.shifts)


def _geometry(layout: Layout) -> dict[str, Any]:
    strips, by_bit = layout.strips, _zigzags_along_y(layout)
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
    classes = (EVEN_BITS, ~EVEN_BITS) if _zigzags_along_y(layout) else ((y & 1) - 1, -(y & 1))
    chosen = [np.where((y + dy >= 0) & (y + dy < strips.length), bits, 0) for bits in classes for dy in (-1, 0, 1)]
    rows = [
        (target, source, dy, dx < 0, dx > 0, (3 * parity + dy + 1) * strips.size)
        for target, source, dy, dx, parity in terms
    ]
    return Terms(rows=np.array(rows, np.int64), chosen=np.array(chosen, np.int64), targets=targets)


def terms_of_neighbours(layout: Layout) -> Terms:
    """From one plane, for each side, the hexes whose neighbour there is in it."""
    return _terms(layout, 6, [(side, 0, dy, dx, parity) for parity, side, dy, dx in _neighbours(layout)])


def terms_of_stencils(layout: Layout) -> Terms:
    terms, by_bit = [], _zigzags_along_y(layout)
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

    def __init__(self, plan: PlaneTable, terms: Terms, fixed: Plane, sides: list[list[int]]) -> None:
        """`fixed` are a stencil's masks or those for waves, and `sides` has the gate of each of their prices."""
        packed, distinct = terms.targets * len(sides), list(dict.fromkeys(map(tuple, sides)))
        inputs = [side for gate in distinct for side in gate]
        super().__init__(plan, inputs, "", [plan.exists] * (packed + len(inputs)))
        governed = ([at for at, each in enumerate(sides) if tuple(each) == gate] for gate in distinct)
        self.struct = gates.GatedSteps(
            gates=[
                gates.Gate(
                    sides=np.array(gate, np.int32),
                    seen=self.output + packed + 6 * number,
                    prices=np.array(prices, np.int32),
                )
                for number, (gate, prices) in enumerate(zip(distinct, governed, strict=True))
            ],
            terms=terms,
            group=LANES if terms.targets == 8 else WIDE,
            prices=len(sides),
            fixed=fixed,
            output=self.output,
        )

    def ask_of_inputs(self) -> None:
        """Do nothing: the spread that uses these steps asks for the gates itself."""

    def passes(self, space: Memory) -> list[Call]:
        pending = gates.Pending(vectors=np.zeros(self.layout.strips.words // (64 * LANES) + 1, np.int64))
        return [Call(gates.evaluate, self.struct, pending)]

    def repair(self, passes: list[Call]) -> Call:
        return passes[0]._replace(kernel=gates.repair)

    def words(self) -> str:
        return ", ".join(map(self.plan.name_of, dict.fromkeys(self.inputs)))
