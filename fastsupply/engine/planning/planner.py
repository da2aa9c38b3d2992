"""Turn a program into plans: one for solves, one for searches, and so on. They share what is slow to pack."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from fastsupply.board.masks import Hexes, Sides
from fastsupply.engine.planning.choice import longest_window
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.planning.lowering import Lowering
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.program import Area, Program
from fastsupply.engine.program.areas import Node

Packed = TypeVar("Packed")


class Planner:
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

    def packed(self, kind: str, source: object, pack: Callable[[], Packed]) -> Packed:
        """`pack()`, once for each source. Keeping the source keeps its id unique."""
        if (kind, id(source)) not in self._packed:
            self._packed[kind, id(source)] = source, pack()
        return self._packed[kind, id(source)][1]

    def plane(self, hexes: Hexes) -> Plane:
        return self.packed("plane", hexes, lambda: self.layout.plane(hexes))

    def stencil(self, steps: Sides) -> Plane:
        return self.packed("stencil", steps, lambda: self.layout.stencil(steps))

    def for_solves(self) -> Plan:
        """It keeps the layers."""
        return Lowering(self, list(self.program.layers.values()), reads=True).plan

    def for_counts(self, *, reach: bool = False) -> Plan:
        """Only what decides who is supplied, and perhaps the reach. It also marks where the friendly units are."""
        return Lowering(self, [self.program.reach] * reach, reads=True, friends=True).plan

    def for_nodes(self, nodes: Sequence[Node]) -> Plan:
        return Lowering(self, nodes).plan
