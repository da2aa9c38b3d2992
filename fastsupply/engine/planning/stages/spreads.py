"""Stages that spread a leg on bit planes, and what all spreads share."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.graphs import NO_LINKS, StepTable, by_hex_and_side
from fastsupply.engine.planning.stages.stage import Call, Dependence, Memory, Scratch, Stage
from fastsupply.engine.planning.stages.wiring import Priced, PricedArcs, Wiring
from fastsupply.kernels import dense, flood, graphs, hops, labels, lists, long_waves, windows
from fastsupply.kernels.compiler import linked
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.solve import TASKS_A_THREAD
from fastsupply.kernels.stencils import Stencil
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.kernels.worlds import spreads as worlds
from fastsupply.lazy import cached

MOST_EXACT_COST = 2**28  # a label keeps its lower bits for counting free edges
_FREE_BITS = 31
LEAST_PATIENCE = 64  # nodes
MOST_WORLD_FLOOD = 12_000  # hexes
MOST_WORLD_LEVELS = 64  # past this, a block is slower than its worlds one by one


def ring_for(prices: list[int]) -> int:
    return 1 << max(prices).bit_length()


def new_waves(strips: Strips, ring: int, digits: int = 0) -> long_waves.Waves:
    margin = (strips.length // LANES + 2) * LANES
    vectors, with_margins = (64 * (words // (64 * LANES) + 1) for words in (strips.size, strips.size + 2 * margin))
    return long_waves.Waves(
        buckets=aligned_zeros(ring * strips.size),
        due=np.zeros(ring * vectors, np.uint8),
        vectors=vectors,
        margin=margin,
        wave=aligned_zeros(LANES * with_margins),
        touched=np.zeros(with_margins, np.uint8),
        digits=aligned_zeros(digits * strips.size),
    )


def _world_steps(shape: tuple[int, int], prices: list[Priced], limit: int | None) -> worlds.WorldSteps:
    fixed = [(each.price, each.mask) for each in prices if not each.sides]
    return worlds.WorldSteps(
        sides=np.ascontiguousarray(reduce(or_, (mask for _, mask in fixed), np.zeros(shape, np.uint8))),
        prices=by_hex_and_side(shape, fixed) if any(price > 1 for price, _ in fixed) else np.empty(0, np.uint8),
        changing=np.array([[each.price, *each.sides] for each in prices if each.sides], np.int32),
        gated=np.array([each.mask for each in prices if each.sides], np.uint8),
        limit=limit or 0,
        cheapest=prices[0].price,
        ring=ring_for([each.price for each in prices]),
    )


class SpreadStage(Stage):
    radius: int | None = None  # the most steps that the spread takes, if that is known
    nodes_a_word = 1  # how many nodes a repair handles in the time that a full evaluation takes for a word

    def __init__(self, plan: PlaneTable, wiring: Wiring, within: Plane, more_inputs: tuple[int, ...] = ()) -> None:
        """`within` holds every hex that the spread can reach, other than its starts."""
        self.wiring = wiring
        ever = reduce(or_, (plan.planes[n].ever for n in wiring.starts), within & plan.planes[wiring.enter].ever)
        inputs = [number for number in (*wiring.starts, *wiring.barriers, *more_inputs) if number != NOTHING]
        super().__init__(plan, inputs, wiring.name, [ever] * max(len(wiring.limits), 1))

    @property
    def has_worlds_form(self) -> bool:  # type: ignore[override]
        wiring = self.wiring
        return all(wiring.prices) and not wiring.arcs and max(wiring.limits, default=0) <= MOST_WORLD_LEVELS

    def ask_of_inputs(self) -> None:
        for number in self.inputs:
            self.plan.planes[number].need(self.region)

    def dependences(self) -> list[Dependence]:
        by_hex = {*self.wiring.starts, *self.wiring.barriers}  # and not links, or hubs
        return [Dependence(number, False, self.radius, number in by_hex) for number in self.inputs]

    @cached
    def _table(self) -> StepTable:
        return StepTable(self.layout.grid, self.wiring.priced, NO_LINKS, arcs=self.wiring.arcs)

    def _graph(self, **more: Any) -> lists.Graph:
        limits = np.array(self.wiring.limits or [lists.NO_LIMIT], np.int64)
        return lists.Graph.partly(limits=limits, **self._table.fields, **self._shared_fields(), **more)

    @cached
    def graph(self) -> lists.Graph:
        return self._graph()

    @cached
    def _nodes(self) -> graphs.NodeGraph:
        graph, wiring, entering = self.graph, self.wiring, self._table.entering
        fields = self._table.node_fields(graph)
        limits = [(limit + 1 << _FREE_BITS) - 1 + labels.FIRST_LABEL for limit in wiring.limits]
        return graphs.NodeGraph(
            **fields,
            hexes=self.layout.plane(entering | fields["leaving"] != 0) & self.region,
            prices=np.maximum(graph.prices << _FREE_BITS, 1) if limits else np.ones_like(graph.prices),
            gap=0 if limits else labels.GAP,
            heads=(graph.heads << _FREE_BITS) + labels.FIRST_LABEL,
            limits=np.array(limits or [labels.NO_LABEL - 1], np.int64),
            entries=np.array([*wiring.starts, *self.plan.changing(wiring.entries)], np.int32),
            exits=self.plan.changing([*wiring.exits, graph.open_ports]),
        )

    @cached
    def _label_sizes(self) -> tuple[int, int, int, int]:
        """A repair's patience, the most edges of a node, the most nodes that a repair touches, and the heap's pairs."""
        leg, edges = self._nodes, self._table.most_edges
        nodes = int(np.bitwise_count(leg.hexes.view(np.uint64)).sum()) + leg.nodes - self.layout.grid.size
        patience = LEAST_PATIENCE + min(self.nodes_a_word * self.layout.strips.words, nodes)
        touched = 3 * (patience + edges)
        return patience, edges, touched, 2 * touched + nodes // 4

    @property
    def is_local(self) -> bool:  # type: ignore[override]
        return self._is_labelled

    @property
    def _is_labelled(self) -> bool:
        """Whether a search repairs the spread on its graph. A circle gives up on any loss in a leg with no limit."""
        dearest = max([*self.wiring.limits, *self.wiring.prices, 0])
        return dearest < MOST_EXACT_COST and not (self.wiring.in_circle and self.radius is None)

    @property
    def levels(self) -> int:  # type: ignore[override]
        return self._nodes.nodes + 1 if self._is_labelled else 0

    def search_repair(self, space: Memory, passes: list[Call]) -> Call | None:
        if not self._is_labelled:
            return self.repair(passes)
        patience, edges, touched, pairs = self._label_sizes
        memory = labels.Labels(
            first=space.take_levels(self),
            patience=patience,
            touched=np.empty(touched, np.int32),
            old=np.empty(touched, np.int64),
            count=0,
            flags=np.zeros(self._nodes.nodes, np.uint8),
            queue=np.empty(1 << touched.bit_length(), np.int32),
            heap=np.empty(2 * pairs, np.int64),
            edges=np.empty(2 * edges, np.int64),
        )
        return Call(labels.repair, self._nodes, memory)

    def longest_change(self, *, searching: bool = False) -> int:
        """In a search, a node also logs its label, and in each output its bit and that bit's twin."""
        nodes = self._label_sizes[2] if searching and self._is_labelled else 0
        return super().longest_change() + nodes * (1 + 2 * len(self.outputs))

    @property
    def only_counted(self) -> bool:
        return all(self.plan.planes[number].only_counted for number in self.outputs)

    def _shared_fields(self) -> dict[str, Any]:
        wiring = self.wiring
        starts, heads = np.array(wiring.starts, np.int32), np.array(wiring.heads, np.int64)
        return {"starts": starts, "heads": heads, "enter": wiring.enter, "leave": wiring.leave, "output": self.output}

    def in_worlds(self) -> Call:
        wiring = self.wiring
        leg = worlds.WorldLeg(
            searches=[_world_steps(self.layout.grid.shape, *search) for search in wiring.searches],
            limits=np.array(wiring.limits or [0], np.int64),
            radius=max((limit or 0) // prices[0].price for prices, limit in wiring.searches),
            priced=wiring.leave != NOTHING
            or len(wiring.limits) > 1
            or any(wiring.heads)
            or any(each.price > 1 or each.sides for each in wiring.priced),
            only_counted=self.only_counted,
            **self._shared_fields(),
        )
        return Call(worlds.resolve if wiring.limits else worlds.resolve_flood, leg)

    def words(self) -> str:
        wiring, name_of = self.wiring, self.plan.name_of
        limits = [limit for _, limit in wiring.searches] if len(wiring.searches) > 1 else wiring.limits
        prices, arcs = wiring.prices, sum(len(each.pairs) for each in wiring.arcs)
        parts = [
            f"from {', '.join(map(name_of, wiring.starts))} through {name_of(wiring.enter)}",
            f"leaving only {name_of(wiring.leave)}" if wiring.leave != NOTHING else "",
            f"{arcs} arcs" if arcs else "",
            f"prices {' '.join(map(str, prices))}" if limits and prices != [1] else "",
            f"limit {' or '.join(map(str, limits))}" if limits else "no limit",
        ]
        return ", ".join(filter(None, parts))


class PlaneStage(SpreadStage):
    def __init__(self, plan: PlaneTable, wiring: Wiring, stencils: list[Stencil], radius: int | None = None) -> None:
        """A spread with a `radius` runs in windows."""
        self.stencils, self.radius = stencils, radius
        starts = reduce(or_, (plan.planes[number].ever for number in wiring.starts))
        super().__init__(plan, wiring, plan.exists if radius is None else plan.layout.widened(starts, radius))
        for number in self.inputs:
            plan.planes[number].haloed = True

    def _hops(self) -> NDArray[np.int32]:
        """Its arcs, and its steps across the seam."""
        grid, arcs = self.layout.grid, list(self.wiring.arcs)
        edges = np.arange(grid.rows)[:, None] * grid.columns + np.array(
            [0, grid.columns - 1] if grid.wrap else [], np.int64
        )
        for side, origins in enumerate(grid.neighbours(edges.ravel()).T if grid.wrap else ()):
            pairs = np.stack([origins, edges.ravel()], axis=1)
            pairs = pairs[(origins >= 0) & (np.ptp(pairs % grid.columns, axis=1) == grid.columns - 1)]
            for price, mask, gates in self.wiring.priced:
                if not gates or gates[side] != NOTHING:
                    taken = pairs[mask.take(pairs[:, 1]) >> side & 1 != 0]
                    arcs.append(PricedArcs(price, taken, NOTHING, gates[side] if gates else NOTHING))
        rows = [
            np.column_stack([self.layout.slots_of(pairs), np.tile((price, *ends), (len(pairs), 1))])
            for price, pairs, *ends in arcs
        ]
        return np.concatenate([np.empty((0, hops.HOP), np.int32), *rows]).astype(np.int32)

    def _leg(self, limits: list[Any], fill: linked | None = None) -> windows.PlaneLeg:
        starts = self.plan.changing(self.wiring.starts)
        return windows.PlaneLeg(
            stencils=self.stencils,
            waves=WaveSteps.partly(),
            reaches=np.empty(0, np.int64),
            limits=np.array(limits, np.int64),
            outputs=len(self.outputs),
            ring=ring_for(self.wiring.prices),
            hops=self._hops() if self.radius is None else np.empty(0, np.int32),
            fill=fill.address if fill else 0,
            radius=self.radius or 0,
            tiles=self.tiles,
            watched=np.concatenate([starts, self.plan.changing(self.wiring.barriers)]),
            watched_starts=len(starts),
            only_counted=self.only_counted,
            **self._shared_fields(),
        )


class DenseStage(PlaneStage):
    """A plain leg no longer than the halo."""

    kernel = "dense"
    scratch = Scratch(window=2 * windows.WINDOW)
    is_local = True
    _is_labelled = False

    @cached
    def struct(self) -> windows.PlaneLeg:
        return self._leg([limit for _, limit in self.wiring.searches], dense.fill)

    def passes(self, space: Memory) -> list[Call]:
        return [Call(windows.evaluate, self.struct, split=TASKS_A_THREAD)]

    def repair(self, passes: list[Call]) -> Call:
        return Call(windows.repair, self.struct)


class WavesStage(PlaneStage):
    kernel = "waves"
    nodes_a_word = 2

    @cached
    def struct(self) -> windows.PlaneLeg:
        return self._leg(self.wiring.limits)

    def passes(self, space: Memory) -> list[Call]:
        return [Call(long_waves.evaluate, self.struct, new_waves(self.layout.strips, self.struct.ring))]


class FloodStage(PlaneStage):
    kernel = "flood"
    halo_passes = ()  # the flood fills its own halos

    @property
    def has_worlds_form(self) -> bool:  # type: ignore[override]
        """All that lies behind a front is in doubt, and on a large map one flood a world is quicker."""
        return self.layout.grid.size <= MOST_WORLD_FLOOD and not self.wiring.arcs

    @cached
    def struct(self) -> windows.PlaneLeg:
        return self._leg([])

    def ask_of_inputs(self) -> None:
        super().ask_of_inputs()
        self.plan.planes[self.output].haloed = True

    def passes(self, space: Memory) -> list[Call]:
        size = self.layout.strips.size
        stack, listed = np.empty((2, size + 1), np.int32)
        memory = flood.Flood(offered=aligned_zeros(size), gained=aligned_zeros(size), stack=stack, listed=listed)
        return [Call(flood.evaluate, self.struct, memory)]

    def repair(self, passes: list[Call]) -> Call | None:
        return passes[0]._replace(kernel=flood.repair)
