"""Priced steps for waves in windows: packed once if they are fixed, and otherwise by a stage."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsupply.board.masks import Sides
from fastsupply.engine.planning.layout import Layout
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.kernels import wave_steps
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.run import NOTHING, Run
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.wave_steps import WaveSteps


def _geometry(layout: Layout) -> dict[str, Any]:
    strips = layout.strips
    dy, dx = np.moveaxis(strips.shifts, -1, 0)  # by y & 1, x & 1 and direction
    by_bit = np.array_equal(dy[0], dy[1]) and np.array_equal(dx[0], dx[1])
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
        prices=np.array(prices, np.int64),
        masks=aligned_zeros(count * size),
        sides=np.arange(count, dtype=np.int32),
        plane=NOTHING,
        **_geometry(layout),
    )
    wave_steps.pack(steps, Run.partly(strips=layout.strips, memory=sides))
    return steps


class WaveStepsStage(Stage):
    kernel = "stencil"
    is_local = True

    def __init__(self, plan: PlaneTable, prices: list[int], sides: list[int]) -> None:
        """`sides` has six planes for each price."""
        super().__init__(plan, sides, "", [plan.exists] * len(sides))
        self.struct = WaveSteps(
            prices=np.array(prices, np.int64),
            masks=np.empty(0, np.int64),
            sides=np.array(sides, np.int32),
            plane=self.output,
            **_geometry(plan.layout),
        )

    def ask_of_inputs(self) -> None:
        """Do nothing: the spread that uses these steps asks for the side planes itself."""

    def passes(self, space: Memory) -> list[Call]:
        return [Call(wave_steps.evaluate, self.struct)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(wave_steps.repair, self.struct)
