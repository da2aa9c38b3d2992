"""Group the worlds of a batch by weather, and share them between threads."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import integer_array, within
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.solving.blocks import BlockPlan, suits_blocks
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.models import models_of_worlds
from fastsupply.engine.solving.threads import Spares, share_out
from fastsupply.engine.solving.variants import Variant, Variants
from fastsupply.errors import ScenarioError
from fastsupply.kernels.models import solve_changed
from fastsupply.kernels.run import Nothing
from fastsupply.kernels.solve import solve
from fastsupply.kernels.structs import Struct, aligned_zeros
from fastsupply.kernels.worlds.batches import Bench, Given, Wanted, solve_worlds
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.positions import GROUP, BlockBench, solve_block
from fastsupply.lazy import cached

FEWEST_BLOCK_WORLDS = 48  # a block costs about as much as this many single solves, however few it holds
MOST_MARKED_BLOCK_HEXES = 12_000  # markers that differ put most of a map in doubt, which must then fit the cache
HEXES_A_TURN = 1 << 22  # the most hexes in a thread's part, when worlds are solved one by one
_NO_BYTES, _NO_WORDS = np.empty(0, np.uint8), np.empty(0, np.int64)


Finisher = Callable[[], Struct]  # makes one thread's memory for `Wanted.finish`


def _new_bench(
    plan: Plan, markers: Markers, live: Sequence[str], units: int, may_change: bool, finisher: Finisher
) -> Bench:
    marks = markers.marks_for(plan, live)
    return Bench(
        job=Workspace(plan, changing=units * may_change).job,
        marks=marks,
        solve=(solve_changed if may_change else solve).address,
        kept=aligned_zeros(len(plan.kept) * plan.layout.strips.size),
        hexes=np.empty(len(plan.kept) * plan.layout.grid.size, np.uint8),
        supplied=np.zeros(units, np.uint8),
        bits=np.empty_like(marks.bits),
        finishing=cast(Nothing, finisher()),
    )


def _new_block_bench(blocks: BlockPlan, markers: Markers, live: Sequence[str]) -> BlockBench:
    lower, upper = (markers.marks_for(blocks.plan, live) for _ in range(2))
    rows = np.empty(WORLDS * (len(blocks.plan.program.friendly) + GROUP), np.int32)
    doubted, bits = np.zeros((2, len(lower.bits)), np.int64)
    return BlockBench(block=blocks.new_block(), rows=rows, lower=lower, upper=upper, doubted=doubted, bits=bits)


class Batcher:
    """Solves the worlds of one weather by one plan, in blocks if that is quicker."""

    def __init__(
        self, variant: Variant, plan: Plan, units: int, may_change: bool, finisher: Finisher = Nothing
    ) -> None:
        self._plan, self._marked = plan, (variant.markers, variant.live)
        self._in_blocks = not (plan.kept or may_change) and suits_blocks(plan)
        self._benches = Spares(partial(_new_bench, plan, *self._marked, units, may_change, finisher))

    @cached
    def _block_benches(self) -> Spares[BlockBench]:
        return Spares(partial(_new_block_bench, BlockPlan(self._plan), *self._marked))

    def fill(self, wanted: Wanted, positions: NDArray[Any], worlds: NDArray[np.intp], threads: int) -> bool:
        hex_count, differ = self._plan.layout.grid.size, any(len(each.flags) != each.places for each in wanted.markers)
        in_blocks = self._in_blocks and not wanted.finish and not (differ and hex_count > MOST_MARKED_BLOCK_HEXES)

        def work(_: int, part: slice) -> bool:
            rows = some = worlds[part]
            hexes = positions
            if positions.dtype != np.int64 or not positions.flags.c_contiguous:
                hexes, rows = np.ascontiguousarray(positions[some], np.int64), np.arange(len(some))
            as_block = in_blocks and len(some) >= FEWEST_BLOCK_WORLDS
            with (self._block_benches if as_block else self._benches).lent() as bench:
                return (solve_block if as_block else solve_worlds)(bench, wanted, some, hexes, rows)

        step = min(1 + HEXES_A_TURN // hex_count, max(-(-len(worlds) // threads), 64))
        step = WORLDS if in_blocks else step
        return share_out(work, range(min(threads, -(-len(worlds) // step))), len(worlds), step)


def _given(markers: Markers, name: str, places: NDArray[Any]) -> Given:
    flags, listed = (places.view(np.uint8), _NO_WORDS) if places.dtype == bool else (_NO_BYTES, places)
    size, most = markers.masks[name].size, listed.shape[-1]
    return Given(marker=markers.numbers[name], places=size, flags=flags, listed=listed, most=most)


class Batch:
    """A caller's worlds, checked but for the range of their hexes."""

    def __init__(
        self, variants: Variants, positions: Any, markers: Any, weather: Any, properties: Any, threads: int
    ) -> None:
        self.source, self._threads, known = variants.source, threads, variants.markers
        self.units = len(variants.own.program.friendly)
        is_empty = isinstance(positions, list | tuple) and not positions
        self.positions = integer_array(
            "positions", np.empty((0, self.units)) if is_empty else positions, (None, self.units)
        )
        self.worlds = len(self.positions)
        self.masks, self.weathers = known.checked(markers, self.worlds), known.weathers_of(weather, self.worlds)
        self.variants, self._models = variants, np.empty(0, np.int32)
        if properties is not None:
            self.variants, self._models = models_of_worlds(variants, properties, self.worlds)
        self.may_change = self._models.size > 0

    def check_range(self) -> None:
        within("positions", self.positions, -1, self.source.grid.size - 1)

    def wanted(self, **results: Any) -> Wanted:
        markers = [_given(self.variants.markers, name, places) for name, places in self.masks.items()]
        return Wanted.partly(markers=markers, models=np.ascontiguousarray(self._models), **results)

    def by_weather(self) -> Iterator[tuple[int, NDArray[np.intp]]]:
        for number in np.flatnonzero(np.bincount(self.weathers)).tolist():
            yield number, np.flatnonzero(self.weathers == number)

    def solve(self, batcher: Batcher, wanted: Wanted, worlds: NDArray[np.intp]) -> None:
        if not batcher.fill(wanted, self.positions, worlds, self._threads):
            self.check_range()
            raise ScenarioError("positions changed while it was being read")

    def fill(self, supplied: NDArray[np.bool_]) -> None:
        """`supplied` must be zeroed."""
        wanted = self.wanted(supplied=supplied.view(np.uint8))
        for number, worlds in self.by_weather() if supplied.size else ():
            variant = self.variants.of(number, self.masks)
            make = partial(Batcher, variant, variant.count_plan, self.units, self.may_change)
            self.solve(variant.kept(("batcher", self.may_change), make), wanted, worlds)
