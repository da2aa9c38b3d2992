"""The stage for a short leg with a few small prices, and the tiles in which it is searched."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.spreads import PlaneStage
from fastsupply.engine.planning.stages.stage import Call, Memory, Scratch
from fastsupply.engine.planning.stages.wiring import Wiring
from fastsupply.kernels import waves, windows
from fastsupply.kernels.solve import TASKS_A_THREAD
from fastsupply.kernels.vectors import WIDE
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.lazy import cached

_TILE_BYTES = 1_000_000  # of masks and rows, so that a tile stays in the second-level cache through all its costs


def _rounded(lines: int) -> int:
    return -(-lines // WIDE) * WIDE


def _tile_shape(strips: int, lines: int, radius: int, words: int) -> tuple[int, int]:
    """The strips and lines of the tiles that cover so many with the least work in their margins, within `words` each."""
    choices = []
    for across in range(1, strips + 1):
        width = -(-strips // across)
        searched = min(width + 2, strips)
        down = -(-lines // max((words // searched - radius - WIDE) & -WIDE, 4 * WIDE))
        work = (strips + 2 * across - 2) * (lines + (down - 1) * (radius + WIDE))
        if searched * 4 * WIDE <= words or width == 1:
            choices.append((work, width, _rounded(-(-lines // down))))
        if width < 8 and choices:
            break
    return min(choices)[1:]


class WindowWavesStage(PlaneStage):
    kernel = "waves in windows"
    radius: int
    is_local = True
    _is_labelled = False

    def __init__(self, plan: PlaneTable, wiring: Wiring, steps: WaveSteps, radius: int) -> None:
        super().__init__(plan, wiring, [], radius)
        self._steps, self._ring = steps, max(int(steps.prices[-1]) + 1, waves.MOST_BLOCK)

    @cached
    def _boxes(self) -> NDArray[np.int32]:
        """The tiles, as waves.py reads them. A neighbouring strip that the leg cannot reach is left out of the margin."""
        strips, radius = self.layout.strips, self.radius
        regions = np.array([self.region, self.region & strips.owned])[:, : strips.count * strips.length]
        reached, used = regions.reshape(2, strips.count, -1, WIDE).any(axis=3)  # type: ignore[misc]
        if not used.any():
            return np.empty((0, waves.WAVE_TILE), np.int32)
        across, down = (np.flatnonzero(used.any(axis=axis)) for axis in (1, 0))
        (first, last), (top, bottom) = (across[0], across[-1] + 1), (WIDE * down[0], WIDE * down[-1] + WIDE)
        words = _TILE_BYTES // (8 * (6 * len(self._steps.prices) + self._ring + 3))
        width, height = _tile_shape(last - first, bottom - top, radius, words)
        tiles = []
        for low in range(top, bottom, height):
            high = min(low + height, bottom)
            near = np.append(
                reached[:, max(low - radius, 0) // WIDE : _rounded(high + radius) // WIDE].any(axis=1), False
            )
            for start in range(first, last, width):
                inside = np.flatnonzero(used[start : start + width, low // WIDE : high // WIDE].any(axis=1)) + start
                for together in filter(len, np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)):
                    one, end = together[0], together[-1] + 1
                    left = one * strips.core + strips.halo + (0 if near[one - 1] else radius)
                    right = end * strips.core + strips.halo - (0 if near[end] else radius)
                    tiles.append((left, right, low, high, one, end))
        return np.array(tiles, np.int32).reshape(-1, waves.WAVE_TILE)

    @property
    def scratch(self) -> Scratch:  # type: ignore[override]
        strips, tiles, radius = self.layout.strips, self._boxes, self.radius

        def words(width: int, lines: int) -> int:
            return min(width + 2, strips.count) * min(lines + 2 * (radius + WIDE), strips.length)

        box = waves.BOX_SIZE + 2 * radius
        shapes = tiles[:, [waves.LAST_STRIP, waves.HIGH]] - tiles[:, [waves.FIRST_STRIP, waves.LOW]]
        sizes = (words(width, lines) for width, lines in shapes.tolist())
        most = max([words(box // strips.core + 2, box), *sizes])
        return Scratch(window=waves.HEADER + most * (len(self.outputs) + self._ring))

    @cached
    def struct(self) -> windows.PlaneLeg:
        leg, wiring = self._leg(self.wiring.limits, waves.fill), self.wiring
        # A start that has already spent some of the limit reaches less far.
        heads = dict(zip(wiring.starts[::-1], wiring.heads[::-1], strict=True))
        spent = [heads[number] if at < leg.watched_starts else 0 for at, number in enumerate(leg.watched.tolist())]
        reaches = (wiring.limits[-1] - np.array(spent, np.int64)) // self._steps.prices[0]
        return leg.changed(waves=self._steps, ring=self._ring, tiles=self._boxes, reaches=reaches)

    def passes(self, space: Memory) -> list[Call]:
        return [Call(waves.evaluate, self.struct, split=TASKS_A_THREAD)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(waves.repair, self.struct)

    def longest_change(self, *, searching: bool = False) -> int:
        """Several outputs' entries are copied as they are sorted."""
        return super().longest_change(searching=searching) * min(len(self.outputs), 2)
