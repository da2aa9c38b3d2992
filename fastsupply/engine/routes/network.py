"""What a game hands to this engine, and its packing for the kernels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.engine.chain import Hexes, Sides
from fastsupply.engine.layout import Layout
from fastsupply.errors import ScenarioError
from fastsupply.kernels.dense import DenseLeg
from fastsupply.kernels.routes.costs import CLOSED, LINKED, PARITY, STEP_BYTES, UNREACHED, Graph, Queues
from fastsupply.kernels.routes.solve import RoutePlan, RouteScratch
from fastsupply.kernels.routes.waves import BUCKETS, Waves
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES
from fastsupply.kernels.structs import aligned_zeros

MAX_HEXES = 20_000_000
MAX_COST = 255
MOST_WAVE_COSTS, MOST_WAVE_SPAN = 8, 700
UNLIMITED = UNREACHED - MAX_COST - 1
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class StepCosts:
    """`entering` is [rows, columns, 6]: the cost to enter by each side, in multiples of `unit`, or 0 if barred."""

    entering: NDArray[np.uint8]
    unit: Fraction

    @classmethod
    def of(cls, kinds: NDArray[np.integer], costs: Sequence[Fraction | None]) -> "StepCosts":
        """From an index into `costs` for each side; None is barred."""
        real = [cost for cost in costs if cost is not None] or [Fraction(1)]
        unit = Fraction(math.gcd(*(cost.numerator for cost in real)), math.lcm(*(cost.denominator for cost in real)))
        if max(real) > MAX_COST * unit:
            raise ScenarioError(f"the cost {max(real)} is more than {MAX_COST} times the costs' common measure, {unit}")
        return cls(np.array([int((cost or 0) / unit) for cost in costs], np.uint8)[kinds], unit)

    def within(self, points: Fraction | int) -> int:
        """The most multiples of `unit` that these points pay for."""
        return min(math.floor(points / self.unit), UNLIMITED)


@dataclass(frozen=True, eq=False)
class Channels:
    """Hexsides that carry supply along themselves and to both banks, once a carrier has opened their stretch."""

    mode: str
    classes: Sequence[Sides]  # a carrier opens only the connected channels of its own class; the first has them all
    held: Hexes  # by the enemy, besides those that its units stand in
    banks_that_cut: int
    # By unit.
    carrier_class: NDArray[np.integer]  # or -1
    berth: NDArray[np.integer]  # [units, 2]: the hexside that it prefers, or -1s


class Riders(Protocol):
    """Where the units that others carry stand. Those at sea are supplied as the hub is."""

    def stations(self, positions: NDArray[np.int64], gone: Flags | bool = False) -> NDArray[np.int64]: ...

    def at_sea(self, stations: NDArray[np.int64], land: Hexes) -> Flags: ...


@dataclass(frozen=True, eq=False)
class Network:
    """Supply leaves the open `sources` by free links of several modes, and by steps that cost up to `limit` in all."""

    grid: Grid
    passable: Hexes
    sources: Hexes
    costs: StepCosts
    limit: int
    reach: int  # what a hex may cost and count as reached
    # By unit.
    friendly: Flags
    occupies: Flags  # it closes its hex to the other side
    allowance: NDArray[np.int64]  # what its path may cost, or ANYWHERE
    # Optional parts.
    zoc: Sides | None = None  # the sides by which a zone of control enters each hex
    covers: Flags | None = None
    controls: Flags | None = None
    lines: tuple[tuple[str, Sides], ...] = ()  # modes whose links join neighbouring hexes
    channels: Channels | None = None
    hub: tuple[str, Hexes] | None = None  # a mode that joins all of these hexes
    sea_modes: tuple[str, ...] = ()  # they need one of `sails` on an impassable hex
    sails: Flags | None = None
    passes: tuple[tuple[str, ...], ...] = ((),)  # the modes of each search; the last decides who is supplied
    links_anywhere: bool = False
    riders: Riders | None = None
    later_costs: StepCosts | None = None  # a what-if may write some of these into the graph's steps


def _pairs(grid: Grid, sides: Sides) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hex, side and neighbour of each bit of `sides`."""
    hexes = np.flatnonzero(sides)
    row, side = np.nonzero((sides & grid.inner_sides).take(hexes)[:, None] >> np.arange(6) & 1)
    return hexes[row], side, grid.neighbours(hexes)[row, side]


def step_table(grid: Grid, costs: StepCosts, nodes: int) -> NDArray[np.uint8]:
    table = np.zeros((nodes, STEP_BYTES), np.uint8)
    by_hex = table[: grid.size].reshape(*grid.shape, STEP_BYTES)
    for side, here, there in grid.adjacent_slices():
        by_hex[..., side][here] = costs.entering[..., (side + 3) % 6][there]
    by_hex[..., PARITY] = 2 * (np.arange(grid.rows)[:, None] & 1) + (np.arange(grid.columns) & 1)
    return table


class PackedNetwork:
    """The plan has two units more than the network: an enemy and a friend, for a search to try out."""

    def __init__(self, network: Network) -> None:
        self.network, self.grid = network, network.grid
        if self.grid.size > MAX_HEXES:
            raise ScenarioError(f"{self.grid.size:,} hexes is past the limit of {MAX_HEXES:,} for these rules")
        self._layout = Layout(self.grid, 1, may_turn=False)
        self.mode_bits: dict[str, int] = {}
        self._links = [np.empty((3, 0), np.int64)]
        channels = self._pack_channels()
        self.nodes = self.grid.size + len(channels["classes"]) + 1
        for mode, sides in network.lines:
            hexes, _, origins = _pairs(self.grid, sides)
            self._link(mode, origins, hexes, both_ways=False)
        if network.hub is not None:
            self._link(network.hub[0], np.flatnonzero(network.hub[1]), self.nodes - 1)
        links = np.hstack(self._links)
        self.link_from, self.link_to, self.link_mode = links[:, links[0].argsort(kind="stable")]
        self.graph = self.graph_for(network.costs)
        blank = np.full(self.nodes, CLOSED, np.int32)
        blank[: self.grid.size][network.passable.ravel()] = blank[-1] = UNREACHED
        self.plan = RoutePlan(
            graph=self.graph,
            hexes=self.grid.size,
            blank=blank,
            zoc=self._leaving(network.zoc),
            passes=np.array([self.bits(modes) for modes in network.passes], np.int64),
            sea_modes=self.bits(network.sea_modes),
            sources=np.flatnonzero(network.sources).astype(np.int32),
            **channels,
            **self._pack_units(),
        )

    def bits(self, modes: Sequence[str]) -> int:
        return sum(self.mode_bits.get(mode, 0) for mode in modes)

    def _link(self, mode: str, origins: np.ndarray, targets: np.ndarray | int, both_ways: bool = True) -> None:
        links = np.array(
            np.broadcast_arrays(origins, targets, self.mode_bits.setdefault(mode, 1 << len(self.mode_bits)))
        )
        self._links += [links, links[[1, 0, 2]]] if both_ways else [links]

    def _leaving(self, entering: Sides | None) -> NDArray[np.uint8]:
        if entering is None:
            return np.zeros(0, np.uint8)
        leaving = np.zeros(self.grid.shape, np.uint8)
        for side, here, there in self.grid.adjacent_slices():
            leaving[here] |= (entering[there] >> (side + 3) % 6 & 1) << side
        return leaving

    def _pack_channels(self) -> dict:
        grid, units = self.grid, len(self.network.friendly)
        none = Channels(
            "", [np.zeros(grid.shape, np.uint8)], np.zeros(0, bool), 2, np.full(units, -1), np.full((units, 2), -1)
        )
        channels = self.network.channels or none
        hexes, sides, others = _pairs(grid, channels.classes[0] & np.uint8(0b111))
        numbers = np.arange(len(hexes))
        at = np.full((grid.size if len(hexes) else 0, 6), -1, np.int32)
        at[hexes, sides] = at[others, sides + 3] = numbers
        # The two ends of a hexside are each shared with the next side round, on both banks.
        joined = np.array(
            [at[bank, (side + turn) % 6] for bank, side in ((hexes, sides), (others, sides + 3)) for turn in (1, -1)]
        )
        joined = np.where(joined < 0, numbers, joined).T
        self.banks = np.stack([hexes, others], axis=1)
        for ends in (hexes, others):
            self._link(channels.mode, ends, grid.size + numbers)
        self._link(channels.mode, grid.size + numbers.repeat(4), grid.size + joined.ravel(), both_ways=False)
        berth = np.full(units + 2, -1, np.int32)
        for unit in np.flatnonzero(channels.berth[:, 0] >= 0):
            berth[unit] = at[
                channels.berth[unit, 0],
                grid.neighbours(channels.berth[unit, 0]).tolist().index(channels.berth[unit, 1]),
            ]
        classes = np.sum([(kind.take(hexes) >> sides & 1) << bit for bit, kind in enumerate(channels.classes)], axis=0)
        return {
            "banks": self.banks.astype(np.int32, order="C"),
            "classes": classes.astype(np.uint8),
            "joined": joined.astype(np.int32, order="C"),
            "channel_at": at,
            "held": channels.held.astype(np.uint8, order="C"),
            "banks_that_cut": channels.banks_that_cut,
            "carries_on": (1 << np.append(channels.carrier_class + 1, [0, 0]) >> 1).astype(np.uint8),
            "berth": berth,
        }

    def _pack_units(self) -> dict:
        network = self.network
        covers, controls, sails = (
            np.zeros_like(network.friendly) if flags is None else flags
            for flags in (network.covers, network.controls, network.sails)
        )
        enemy = np.where(network.occupies, np.where(controls, CONTROLS, OCCUPIES), BYSTANDER)
        role = np.where(network.friendly, np.where(covers, COVERS, BYSTANDER), enemy)
        return {
            "role": np.append(role, [CONTROLS, COVERS]).astype(np.uint8),
            "friendly": np.append(network.friendly, [0, 0]).astype(np.uint8),
            "allowance": np.append(network.allowance, [0, 0]).astype(np.int64),
            "sails": np.append(sails, [0, 0]).astype(np.uint8),
        }

    def graph_for(self, costs: StepCosts) -> Graph:
        """The same links, with these steps."""
        grid, steps = self.grid, step_table(self.grid, costs, self.nodes)
        steps[self.link_from, LINKED] = 1
        prices = np.flatnonzero(np.bincount(steps[:, :6].ravel()))
        dearest = max(costs.entering.max(), (self.network.later_costs or costs).entering.max())
        prices, ring = prices[prices > 0].tolist(), 1 << int(dearest).bit_length()
        # A wave passes over the whole map at every cost, so it loses where there are very many of them.
        suits = len(prices) <= MOST_WAVE_COSTS and ring <= 16 and not self.network.links_anywhere
        suits &= self.network.limit <= MOST_WAVE_SPAN or max(grid.shape) <= MOST_WAVE_SPAN
        suits &= self.network.later_costs is None

        def stencil(price: int) -> NDArray[np.int64]:
            sides = np.packbits(costs.entering == price, axis=2, bitorder="little")[..., 0]
            return self._layout.stencil(sides & grid.inner_sides)

        legs = [DenseLeg(limit=price, stencil=stencil(price)) for price in prices if suits]
        return Graph(
            offsets=grid.shifts[..., 0] * grid.columns + grid.shifts[..., 1],
            steps=steps,
            ring=ring,
            waves=Waves(strips=self._layout.strips, ring=ring, legs=legs),
            links_anywhere=self.network.links_anywhere,
            link_first=self.link_from.searchsorted(np.arange(self.nodes + 1)).astype(np.int32),
            link_node=self.link_to.astype(np.int32),
        )

    def new_queues(self, graph: Graph) -> Queues:
        return Queues(
            buckets=np.empty(graph.ring * self.nodes, np.int32),
            sizes=np.zeros(graph.ring, np.int64),
            improved=np.empty(12 * self.nodes + 2, np.int32),
            planes=aligned_zeros((BUCKETS + graph.ring) * self._layout.strips.size if graph.waves.legs else 0),
            modes=self.link_mode.astype(np.uint8),
        )

    def new_scratch(self) -> RouteScratch:
        return RouteScratch(
            queues=self.new_queues(self.graph),
            marks=np.zeros(self.nodes, np.uint8),
            opened=np.zeros(len(self.banks), np.uint8),
            flood=np.zeros(len(self.banks), np.int32),
            live=np.ones(len(self.plan.sources), np.uint8),
            costs=np.empty(self.nodes, np.int32),
        )
