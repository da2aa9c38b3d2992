"""What a batch gives beside who is supplied: planes, and where a unit can go."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import choose, in_order, integer_array, is_list, within
from fastsupply.engine.planning.stages.ways import PlannedWay
from fastsupply.engine.program import Area, Program
from fastsupply.engine.program.margins import Within
from fastsupply.engine.solving.amounts import exact_points
from fastsupply.engine.solving.batch import Batch, Batcher
from fastsupply.engine.solving.movement import Movement, MoveRules
from fastsupply.engine.solving.source import ProgramSource
from fastsupply.engine.solving.variants import Variant
from fastsupply.errors import ScenarioError
from fastsupply.kernels import lists
from fastsupply.kernels.marches import march
from fastsupply.kernels.worlds import outputs

MOST_PLANES = 1024


def _areas(source: ProgramSource, program: Program) -> Mapping[str, Callable[[], Area]]:
    """Of two with one name, the earlier counts."""
    layers: dict[str, Any] = {name: partial(program.layers.get, name) for name in program.layers}
    usual = {
        "reach": lambda: program.reach,
        "closed": program.closed,
        "zoc": program.zones,
        "sources": lambda: program.sources,
    }
    areas = dict(layers)
    for name, make in (*usual.items(), *source.areas(program).items()):
        areas.setdefault(name, make)
    return areas


def _costed_layers(program: Program) -> dict[str, str]:
    return {f"cost({name})": name for name in program.layers}


def _checked_planes(batch: Batch, planes: Any) -> tuple[str, ...]:
    variant = batch.variants.own
    if planes is None:
        return tuple(variant.program.layers)
    known = variant.kept(
        "plane names", lambda: [*_areas(batch.variants.source, variant.program), *_costed_layers(variant.program)]
    )
    return tuple(
        choose("plane", name, known)
        for name in ([planes] if isinstance(planes, str) else in_order("planes", planes, MOST_PLANES))
    )


def _checked_output(what: str, out: Any, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or out.dtype != dtype or out.shape != shape:
        found = f"{out.dtype} {list(out.shape)}" if isinstance(out, np.ndarray) else type(out).__name__
        raise ScenarioError(f"{what} must be a numpy array of {np.dtype(dtype)} {list(shape)}, not {found}")
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise ScenarioError(f"{what} must be contiguous and writable")
    return out


def _with_earlier(leg: Within) -> list[Within]:
    return [*_with_earlier(leg.earlier), leg] if leg.earlier else [leg]


def _batcher_of_planes(batch: Batch, variant: Variant, names: Sequence[str]) -> Batcher:
    program, planner = variant.program, variant.upright
    known, costed = _areas(batch.variants.source, program), _costed_layers(program)
    is_cost = np.array([name not in known for name in names], np.uint8)
    areas = [known[name]() for name in names if name in known]
    legs = [(plane, leg) for plane in np.flatnonzero(is_cost).tolist() for leg in program.legs_of(costed[names[plane]])]
    if len({plane for plane, _ in legs}) < is_cost.sum():
        raise ScenarioError("planes: these rules do not say what their layers cost")
    chains = [(plane, _with_earlier(replace(leg, starts=[start]))) for plane, leg in legs for start in leg.starts]
    stages = [leg for _, chain in chains for leg in chain]
    plan = planner.for_nodes(
        [*areas, *(node for leg in stages for node in (*leg.way.inputs, leg.way.passing, leg.starts[0][1]))], reads=True
    )
    if not legs:
        return Batcher(variant, plan, batch.units, batch.may_change)
    ways = {way: PlannedWay(planner, plan, way, plan.kept_at.__getitem__) for way in {leg.way for leg in stages}}
    searches = []
    for plane, chain in chains:
        for leg, later in zip(chain, [*chain[1:], None], strict=True):
            ((limit, area),), way = leg.starts, ways[leg.way]
            graph = way.graph(
                leg.way.passing if leg.earlier else None,
                departure=way.graph().leave,
                starts=np.array([] if leg.earlier else [plan.kept_at[area]], np.int32),
                heads=np.zeros(1, np.int64),
                limits=np.array([lists.NO_LIMIT if limit is None else leg.way.units(limit)], np.int64),
            )
            search = outputs.CostSearch.partly(
                plane=plane, graph=graph, numerator=leg.way.unit.numerator, denominator=leg.way.unit.denominator
            )
            if later:
                search = search.changed(
                    plane=-1, onward=int(leg.way.unit / later.way.unit), seeding=plan.kept_at[later.starts[0][1]]
                )
            searches.append((search, way.table, plan.layout.grid.size if leg.earlier else 0))
    del plan.kept[len(areas) :]  # the searches read the others where they lie

    def new_memory() -> outputs.CostPlanes:
        new_lists = cache(lambda table: table.new_lists())
        each = [
            search.changed(lists=table.new_lists(seeds=seeds) if seeds else new_lists(table))
            for search, table, seeds in searches
        ]
        hexes = np.empty(plan.layout.grid.size, np.uint8)
        return outputs.CostPlanes(is_cost=is_cost, searches=each, find_costs=lists.find_costs.address, hexes=hexes)

    return Batcher(variant, plan, batch.units, batch.may_change, new_memory)


def fill_planes(batch: Batch, planes: Any, packed: bool, out: Any, supplied: Any) -> NDArray[Any]:
    names, grid = _checked_planes(batch, planes), batch.source.grid
    has_costs = not _costed_layers(batch.variants.own.program).keys().isdisjoint(names)
    if has_costs and packed:
        raise ScenarioError("a plane of costs cannot be packed")
    batch.check_range()
    shape = batch.worlds, len(names), grid.rows, -(-grid.columns // 8) if packed else grid.columns
    out = _checked_output("out", out, shape, np.float32 if has_costs else np.uint8 if packed else np.bool_)
    results: dict[str, Any] = {"packed" if packed else "planes": out.view(np.uint8)}
    if has_costs:
        results = {"finish": outputs.write_costs.address, "finishing": outputs.Floats(bits=out.view(np.int32))}
    if supplied is not None:
        results["supplied"] = _checked_output("supplied", supplied, batch.positions.shape, np.bool_).view(np.uint8)
    jobs = []
    for number, worlds in batch.by_weather():
        variant = batch.variants.of(number, batch.masks)
        make = partial(_batcher_of_planes, batch, variant, names)
        jobs.append((variant.kept(("batcher", batch.may_change, names), make), worlds))
    if supplied is not None:
        supplied[:] = False
    for batcher, worlds in jobs:
        batch.solve(batcher, batch.wanted(**results), worlds)
    return out


def _units_of_worlds(batch: Batch, unit: Any) -> NDArray[np.int64]:
    if not is_list(unit):
        return np.full(batch.worlds, batch.source.units.index(unit))
    unit = unit if isinstance(unit, np.ndarray) and unit.dtype.kind in "iu" else [*map(batch.source.units.index, unit)]
    units = integer_array("unit", unit, (batch.worlds,)).astype(np.int64)
    within("unit", units, 0, batch.units - 1)
    return units


def fill_moves(batch: Batch, unit: Any, points: Any, rules: MoveRules, stop_in_zones: bool, out: Any) -> NDArray[Any]:
    units = _units_of_worlds(batch, unit)
    each_points = in_order("points", points, batch.worlds) if is_list(points) else [points] * batch.worlds
    if len(each_points) != batch.worlds:
        raise ScenarioError(f"points has {len(each_points):,} entries for {batch.worlds:,} worlds")
    batch.check_range()
    out = _checked_output("out", out, (batch.worlds, *batch.source.grid.shape), np.bool_)
    numbers: dict[tuple[type, str], int] = {}
    which = np.array(
        [numbers.setdefault((type(each), str(each)), world) for world, each in enumerate(each_points)], np.int64
    )
    exact = {world: exact_points(each_points[world]) for world in numbers.values()}
    limits = np.zeros_like(units)
    jobs = []
    sides = batch.source.units.side[units]
    for number, of_weather in batch.by_weather():
        for side in np.unique(sides[of_weather]).tolist():
            worlds, variant = of_weather[sides[of_weather] == side], batch.variants.of(number, batch.masks, side)
            movement, in_prices = Movement.of(batch.variants, number, batch.masks, side, rules), np.zeros_like(units)
            in_prices[list(exact)] = [min(each // movement.unit, 2**60) for each in exact.values()]
            limits[worlds] = in_prices[which[worlds]]
            make = partial(Batcher, variant, movement.plan, batch.units, batch.may_change, movement.new_marcher)
            jobs.append((variant.kept(("batcher", batch.may_change, repr(rules)), make), worlds))
    moves = outputs.Moves(
        units=units, limits=limits, stop_in_zones=stop_in_zones, march=march.address, masks=out.view(np.uint8)
    )
    for batcher, worlds in jobs:
        batch.solve(batcher, batch.wanted(finish=outputs.write_moves.address, finishing=moves), worlds)
    return out
