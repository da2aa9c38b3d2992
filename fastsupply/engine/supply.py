"""The result of one solve. Its layers stay packed until they are read."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Hexes
from fastsupply.engine.layout import Plane, bits_at
from fastsupply.kernels import dense
from fastsupply.kernels.solve import BYSTANDER, close_everywhere
from fastsupply.lazy import cached
from fastsupply.values import Drawable, read_only

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver


class Supply(Drawable):
    """One side's supply in one position. Arrays by unit are in scenario order, and all are read-only."""

    def __init__(
        self, solver: "Solver[Any]", slots: NDArray[np.int32], planes: Plane, supplied: NDArray[np.bool_]
    ) -> None:
        self._solver = solver
        self._slots = slots
        self._planes = planes
        self._supplied = supplied

    @property
    def supplied(self) -> NDArray[np.bool_]:
        """Whether each unit traces supply. False for enemy units and those off the map."""
        return self._supplied

    @cached
    def position(self) -> NDArray[np.int64]:
        """Each unit's flat index, or -1."""
        return read_only(self._solver._layout.hexes_of(self._slots))

    @cached
    def via(self) -> tuple[str | None, ...]:
        """The earliest layer that reaches each unit, or None."""
        planes = (self._solver._plan.sources, *self._planes)
        missed = sum(~(bits_at(plane, self._slots) & self._supplied) for plane in planes)
        return tuple(np.array([*self._solver._chain.layer_names, None], object)[missed])

    @cached
    def layers(self) -> NDArray[np.bool_]:
        """Each leg's layer, in order, as one bool [layers, rows, columns]."""
        return read_only(self._stacked())

    def _stacked(self) -> NDArray[np.bool_]:
        return self._solver._layout.unpack(self._planes)

    @cached
    def _open_and_sources(self) -> Plane:
        plan = self._solver._plan
        marks, planes = np.empty((BYSTANDER, plan.strips.size), np.int64), np.zeros((2, plan.strips.size), np.int64)
        close_everywhere(plan, self._slots, marks, *planes)
        return planes

    def _plane(self, number: int) -> Plane:
        """The open hexes, the open sources, then each layer."""
        return self._open_and_sources[number] if number < 2 else self._planes[number - 2]

    @cached
    def _unpacked(self) -> dict[int, Hexes]:
        return {}

    def _hexes(self, plane: int) -> Hexes:
        if plane not in self._unpacked:
            self._unpacked[plane] = read_only(self._solver._layout.unpack(self._plane(plane)))
        return self._unpacked[plane]

    def _open(self) -> Hexes:
        return self._hexes(0)

    def _layer(self, name: str) -> Hexes:
        return self._hexes(1 + self._solver._chain.layer_names.index(name))

    def _dense_lengths(self) -> NDArray[np.int64]:
        """The fewest steps of a dense leg that reach each unit, or -1."""
        plan, start = self._solver._plan, self._plane(len(self._planes))
        lengths = np.where(self._supplied & bits_at(start, self._slots), 0, -1)
        waiting = np.flatnonzero(self._supplied & (lengths < 0))
        reaches = [start.copy() for _ in plan.dense]
        length = 0
        while len(waiting):
            length += 1
            for leg, reach in zip(plan.dense, reaches, strict=True):
                if length <= leg.limit:
                    dense.extend(plan.strips, leg, self._plane(0), reach, 1)
                    lengths[waiting[bits_at(reach, self._slots[waiting])]] = length
            waiting = waiting[lengths[waiting] < 0]
        return read_only(lengths)

    def _dense_reach_from(self, starts: Hexes) -> Hexes:
        """What the dense legs would reach from other starts. Those that are closed give nothing."""
        plan, layout = self._solver._plan, self._solver._layout
        start = layout.plane(starts & self._open())
        reaches = [start.copy() for _ in plan.dense]
        for leg, reach in zip(plan.dense, reaches, strict=True):
            dense.extend(plan.strips, leg, self._plane(0), reach, leg.limit)
        return layout.unpack(np.bitwise_or.reduce(reaches))

    def __repr__(self) -> str:
        on_map = np.count_nonzero(self._solver._chain.friendly & (self.position >= 0))
        return f"<Supply for {self._solver._side}: {np.count_nonzero(self._supplied)} of {on_map} units>"
