"""What a game hands to the engine: its rules for one side, reduced to masks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid

Hexes = NDArray[np.bool_]  # [rows, columns]
Sides = NDArray[np.uint8]  # [rows, columns]; bit d stands for the hexside in direction d


@dataclass(frozen=True, eq=False)
class Leg:
    """A run of at most `limit` steps (None: any number), each entering a hex by a side set in `steps`."""

    name: str
    steps: Sides
    limit: int | None


@dataclass(frozen=True, eq=False)
class Chain:
    """Supply leaves the open `sources`, runs along each of `nets` in turn, then along any one of `dense`.

    A hex is open if it is passable, holds no enemy, and is either covered by a friendly unit or outside
    every enemy zone of control. The legs in `dense` share one name and one layer.
    """

    grid: Grid
    passable: Hexes
    sources: Hexes
    zoc: Sides  # the sides by which a zone of control enters each hex
    nets: tuple[Leg, ...]
    dense: tuple[Leg, ...]
    # By unit.
    friendly: NDArray[np.bool_]
    covers: NDArray[np.bool_]  # if friendly, it cancels a zone of control in its hex
    controls: NDArray[np.bool_]  # if an enemy, it exerts one

    @property
    def layer_names(self) -> tuple[str, ...]:
        return ("source", *(leg.name for leg in self.nets), self.dense[0].name)
