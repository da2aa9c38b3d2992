"""`solve_many` and `layers_many`: group the worlds of a batch by weather, and share them between threads."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import choose, in_order
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.program import Area, Program
from fastsupply.engine.solving.blocks import BlockPlan, suits_blocks
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.threads import Spares, share_out
from fastsupply.engine.solving.variants import Variant, Variants
from fastsupply.errors import ScenarioError
from fastsupply.kernels.solve import solve
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.worlds.batches import Bench, Given, Wanted, solve_worlds
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.positions import GROUP, BlockBench, solve_block
from fastsupply.lazy import cached

MOST_PLANES = 1024
FEWEST_BLOCK_WORLDS = 48  # a block costs about as much as this many single solves, however few it holds
MOST_MARKED_BLOCK_HEXES = 12_000  # markers that differ put most of a map in doubt, which must then fit the cache
HEXES_A_TURN = 1 << 22  # the most hexes in a thread's part, when worlds are solved one by one
_OTHER_PLANES = {
    "reach": lambda program: program.reach,
    "closed": lambda program: program.closed(),
    "zoc": lambda program: program.zones(),
    "sources": lambda program: program.sources,
}
_NO_BYTES, _NO_WORDS = np.empty(0, np.uint8), np.empty(0, np.int64)


def checked_planes(program: Program, planes: Any) -> tuple[str, ...]:
    if planes is None:
        return tuple(program.layers)
    names = [planes] if isinstance(planes, str) else in_order("planes", planes, MOST_PLANES)
    return tuple(choose("plane", name, dict.fromkeys([*program.layers, *_OTHER_PLANES])) for name in names)


def checked_output(out: Any, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or out.dtype != dtype or out.shape != shape:
        found = f"{out.dtype} {list(out.shape)}" if isinstance(out, np.ndarray) else type(out).__name__
        raise ScenarioError(f"out must be a numpy array of {np.dtype(dtype)} {list(shape)}, not {found}")
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise ScenarioError("out must be contiguous and writable")
    return out


def _area(program: Program, name: str) -> Area:
    return program.layers[name] if name in program.layers else _OTHER_PLANES[name](program)


def _new_bench(plan: Plan, markers: Markers, live: Sequence[str]) -> Bench:
    marks = markers.marks_for(plan, live)
    return Bench(
        job=Workspace(plan).job,
        marks=marks,
        solve=solve.address,
        kept=aligned_zeros(len(plan.kept) * plan.layout.strips.size),
        hexes=np.empty(len(plan.kept) * plan.layout.grid.size, np.uint8),
        supplied=np.zeros(len(plan.program.friendly), np.uint8),
        bits=np.empty_like(marks.bits),
    )


def _new_block_bench(blocks: BlockPlan, markers: Markers, live: Sequence[str]) -> BlockBench:
    lower, upper = (markers.marks_for(blocks.plan, live) for _ in range(2))
    rows = np.empty(WORLDS * (len(blocks.plan.program.friendly) + GROUP), np.int32)
    doubted, bits = np.zeros((2, len(lower.bits)), np.int64)
    return BlockBench(block=blocks.new_block(), rows=rows, lower=lower, upper=upper, doubted=doubted, bits=bits)


class Batcher:
    """Solves the worlds of one weather, in blocks if that is quicker."""

    def __init__(self, variant: Variant, planes: tuple[str, ...]) -> None:
        areas = [_area(variant.program, name) for name in planes]
        self._plan = variant.upright.for_nodes(areas, reads=True) if planes else variant.count_plan
        self._marked, self._in_blocks = (variant.markers, variant.live), not planes and suits_blocks(self._plan)
        self._benches = Spares(partial(_new_bench, self._plan, *self._marked))

    @cached
    def _block_benches(self) -> Spares[BlockBench]:
        return Spares(partial(_new_block_bench, BlockPlan(self._plan), *self._marked))

    def fill(self, wanted: Wanted, positions: NDArray[Any], worlds: NDArray[np.intp], threads: int) -> bool:
        hex_count, differ = self._plan.layout.grid.size, any(len(each.flags) != each.places for each in wanted.markers)
        in_blocks = self._in_blocks and not (differ and hex_count > MOST_MARKED_BLOCK_HEXES)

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


def fill_batch(
    variants: Variants,
    positions: NDArray[Any],
    markers: Any,
    weather: Any,
    threads: int,
    out: NDArray[Any],
    planes: tuple[str, ...] = (),
) -> bool:
    """Fill `out` with the planes or, if none is named and it is zeroed, with who is supplied.

    Returns False if a hex is out of range.
    """
    known, filled = variants.markers, out.view(np.uint8)
    masks, weathers = known.checked(markers, len(positions)), known.weathers_of(weather, len(positions))
    wanted = Wanted(
        markers=[_given(known, name, places) for name, places in masks.items()],
        supplied=_NO_BYTES if planes else filled,
        planes=filled if planes and out.dtype == bool else _NO_BYTES,
        packed=filled if out.dtype != bool else _NO_BYTES,
    )
    for number in np.flatnonzero(np.bincount(weathers)).tolist() if out.size else ():
        variant = variants.of(number, masks)
        batcher = variant.kept(("batcher", planes), partial(Batcher, variant, planes))
        if not batcher.fill(wanted, positions, np.flatnonzero(weathers == number), threads):
            return False
    return True
