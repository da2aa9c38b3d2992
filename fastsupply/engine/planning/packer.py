"""A program's layout, and its masks packed into bit planes. All the plans of one program share these."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from fastsupply.board.masks import Hexes, Sides
from fastsupply.engine.planning.choice import longest_window
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.program import Area, Program
from fastsupply.engine.program.rolls import Roll
from fastsupply.kernels.vectors import WIDE

Packed = TypeVar("Packed")
_MOST_PADDED_THIN = 1000  # hexes


@dataclass(eq=False)
class _Pack:
    sources: Sequence[object]  # kept, so that nothing else takes their ids
    value: Any


_packs_in_use = WeakValueDictionary[Hashable, _Pack]()


class Packer:
    def __init__(self, program: Program, *, may_turn: bool = True) -> None:
        self.program, builder = program, program.builder
        special = np.zeros(len(program.friendly), bool)
        for _, units in program.reads:
            special[units] = True
        reads = [(program.reach, np.flatnonzero(program.friendly & ~special)), *program.reads]
        self.reads: list[tuple[Area | Roll, Any]] = [(area, units) for area, units in reads if len(units)]
        wanted = [*program.layers.values(), program.reach, *(area for area, _ in self.reads)]
        # Padding a long map of only a few lines would multiply its size.
        is_thin = min(builder.grid.shape) < WIDE // 2 and builder.grid.size > _MOST_PADDED_THIN
        halo, radius = longest_window(wanted)
        self.layout = Layout(builder.grid, halo, may_turn=may_turn, unit=1 if is_thin else WIDE, radius=radius)
        owned = self.layout.strips.owned
        self.exists = owned if builder.present is None else self.layout.plane(builder.present) & owned
        self._packs: dict[Hashable, _Pack] = {}

    def read_by(self, unit: int) -> Area:
        """The area in which this unit is supplied. It is empty for an enemy."""
        test = next((test for test, units in self.reads if unit in units), self.program.builder.nowhere)
        return self.program.own_area(unit) if isinstance(test, Roll) else test

    def packed(self, kind: Hashable, sources: Sequence[object], pack: Callable[[], Packed]) -> Packed:
        """Call `pack`, unless a packer with the same layout already holds this kind of thing for these very sources."""
        layout = self.layout
        key = (
            kind,
            id(layout.grid),
            layout.strips.halo,
            layout.strips.ghosts,
            layout.strips.transposed,
            *map(id, sources),
        )
        found = self._packs[key] = _packs_in_use.get(key) or _Pack([layout.grid, *sources], pack())
        _packs_in_use[key] = found
        return found.value

    def plane(self, hexes: Hexes) -> Plane:
        return self.packed("plane", [hexes], lambda: self.layout.plane(hexes))

    def stencil(self, steps: Sides) -> Plane:
        return self.packed("stencil", [steps], lambda: self.layout.stencil(steps))
