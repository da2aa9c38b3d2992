"""Batches whose worlds have their own markers and weather, or whose planes are wanted."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import choose, in_order
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.program import Area, Program
from fastsupply.engine.solving.batch import HEXES_A_TURN, Batcher
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.source import Flags
from fastsupply.engine.solving.threads import Spares, share_out
from fastsupply.engine.solving.variants import Variant, Variants
from fastsupply.errors import ScenarioError
from fastsupply.kernels.solve import solve
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.worlds.varied import Bench, Given, Wanted, solve_worlds

MOST_PLANES = 1024
_OTHER_PLANES = {
    "reach": lambda program: program.reach,
    "closed": lambda program: program.closed(),
    "zoc": lambda program: program.zones(),
    "sources": lambda program: program.sources,
}
_NO_BYTES = np.empty(0, np.uint8)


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
    space = Workspace(plan)
    bench = Bench(
        job=space.job,
        marks=markers.marks_for(plan, live),
        solve=solve.address,
        kept=aligned_zeros(len(plan.kept) * plan.layout.strips.size),
        hexes=np.empty(len(plan.kept) * plan.layout.grid.size, np.uint8),
        supplied=np.zeros(len(plan.program.friendly), np.uint8),
    )
    bench.keep(space)
    return bench


def _benches(variant: Variant, markers: Markers, planes: tuple[str, ...]) -> Spares[Bench]:
    def make() -> Spares[Bench]:
        areas = [_area(variant.program, name) for name in planes]
        plan = (variant.upright if planes else variant.planner).for_nodes(areas, reads=True)
        return Spares(partial(_new_bench, plan, markers, variant.live))

    return variant.kept(("benches", planes), make)


def fill_varied(
    variants: Variants,
    positions: NDArray[Any],
    masks: Mapping[str, Flags],
    weathers: NDArray[np.intp],
    threads: int,
    *,
    supplied: NDArray[np.bool_] | None = None,
    planes: tuple[str, ...] = (),
    out: NDArray[Any] | None = None,
) -> bool:
    """Fill the zeroed `supplied`, or `out` with the planes. Returns False if a hex is out of range."""
    markers, positions = variants.markers, np.ascontiguousarray(positions, np.int64)
    is_packed = out is not None and out.dtype == np.uint8
    wanted = Wanted(
        positions=positions,
        markers=[
            Given(marker=markers.numbers[name], places=markers.masks[name].size, flags=flags.view(np.uint8))
            for name, flags in masks.items()
        ],
        supplied=_NO_BYTES if supplied is None else supplied.view(np.uint8),
        planes=_NO_BYTES if out is None or is_packed else out.view(np.uint8),
        packed=out if is_packed else _NO_BYTES,
    )
    for weather in np.flatnonzero(np.bincount(weathers)).tolist():
        variant, worlds = variants.of(weather, masks), np.flatnonzero(weathers == weather)
        if masks or planes or supplied is None:
            in_range = _one_by_one(_benches(variant, markers, planes), wanted, worlds, variant, threads)
        else:
            found = np.zeros_like(supplied[: len(worlds)])
            in_range = batcher_of(variant).fill(positions[worlds], found, threads)
            supplied[worlds] = found
        if not in_range:
            return False
    return True


def batcher_of(variant: Variant) -> Batcher:
    return variant.kept("batcher", lambda: Batcher(variant.count_plan))


def _one_by_one(benches: Spares[Bench], wanted: Wanted, worlds: NDArray[Any], variant: Variant, threads: int) -> bool:
    def work(_: int, part: slice) -> bool:
        with benches.lent() as bench:
            return solve_worlds(bench, wanted, worlds[part])

    step = min(1 + HEXES_A_TURN // variant.planner.layout.grid.size, max(-(-len(worlds) // threads), 64))
    return share_out(work, range(min(threads, -(-len(worlds) // step))), len(worlds), step)
