"""A program's layout, and its masks packed into bit planes. All the plans of one program share these."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fastsupply.board.masks import Hexes, Sides
from fastsupply.engine.planning.choice import longest_window
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.program import Area, Program

Packed = TypeVar("Packed")


class Packer:
    def __init__(self, program: Program, *, may_turn: bool = True) -> None:
        self.program, builder = program, program.builder
        special = np.zeros(len(program.friendly), bool)
        for _, units in program.reads:
            special[units] = True
        reads = [(program.reach, np.flatnonzero(program.friendly & ~special)), *program.reads]
        self.reads: list[tuple[Area, Any]] = [(area, units) for area, units in reads if len(units)]
        wanted = [*program.layers.values(), program.reach, *(area for area, _ in self.reads)]
        self.layout = Layout(builder.grid, longest_window(wanted), may_turn=may_turn)
        owned = self.layout.strips.owned
        self.exists = owned if builder.present is None else self.layout.plane(builder.present) & owned
        self._packed: dict[tuple[str, int], tuple[object, Any]] = {}

    def read_by(self, unit: int) -> Area:
        """The area in which this unit is supplied. It is empty for an enemy."""
        return next((area for area, units in self.reads if unit in units), self.program.builder.nowhere)

    def packed(self, kind: str, source: object, pack: Callable[[], Packed]) -> Packed:
        """Call `pack` only the first time for each source. The source is kept too, so that nothing else takes its id."""
        if (kind, id(source)) not in self._packed:
            self._packed[kind, id(source)] = source, pack()
        return self._packed[kind, id(source)][1]

    def plane(self, hexes: Hexes) -> Plane:
        return self.packed("plane", hexes, lambda: self.layout.plane(hexes))

    def stencil(self, steps: Sides) -> Plane:
        return self.packed("stencil", steps, lambda: self.layout.stencil(steps))
