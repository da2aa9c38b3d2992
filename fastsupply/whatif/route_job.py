"""A what-if for a game on a Network: the same draws, but one solve a world."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsupply.board.hexsets import directions
from fastsupply.engine.blocks import Gates, Integers
from fastsupply.engine.threads import Spares
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import draw_block
from fastsupply.whatif.job import Counts, Job

OVERLAND_LEG = 8  # past every mode's. A step of this leg is not lost, but costs what it would with no bridge.


def _worlds_of(vectors: Integers, worlds: int) -> np.ndarray:
    """Bool [vectors, worlds]."""
    bits = np.unpackbits(vectors.astype("<i8").view(np.uint8), bitorder="little")
    return bits.reshape(-1, WORLDS)[:, :worlds].astype(bool)


class _Bridges:
    """The steps whose cost a world may change, and solvers whose steps may be overwritten."""

    def __init__(self, solver: Any, gates: Gates) -> None:
        leg, origins, targets = np.unravel_index(gates.codes, (OVERLAND_LEG + 2, gates.hexes, gates.hexes))
        numbers, network = np.flatnonzero(leg == OVERLAND_LEG + 1), solver._network
        self.gates = numbers
        if not len(numbers):
            return
        origins, targets, later = origins[numbers], targets[numbers], solver._scenario.unbridged_costs()
        sides = directions(network.grid, np.stack([origins, targets], axis=1))
        before, after = (costs.entering.reshape(-1, 6)[targets, (sides + 3) % 6] for costs in (network.costs, later))
        self.gates = numbers[before != after] + 1
        self._steps = np.array([origins, sides, before, after])[:, before != after]
        arguments = replace(network, later_costs=later), solver._result, solver._scenario, solver._side, 1
        self._solvers = Spares(lambda: type(solver)(*arguments))

    def solve(self, blown: np.ndarray, stations: Integers, shut: np.ndarray, gated: Integers, reached: Any) -> Any:
        """`blown` is bool [worlds, self.gates], and `shut` is bool [worlds, gated]."""
        (origins, sides, before, after), supplied = self._steps, np.empty(stations.shape, bool)
        with self._solvers.lent() as solver:
            for world in range(len(stations)):
                solver._packed.graph.steps[origins, sides] = np.where(blown[world], after, before)
                lost = _shut_pairs(shut[world, None], gated)
                supplied[world] = solver._solve_stations(stations[world, None], lost, reached)[0]
        return supplied


def _shut_pairs(shut: np.ndarray, gated: Integers) -> Integers:
    worlds, which = np.nonzero(shut)
    return np.stack([worlds, gated[which]], axis=1)


class RouteJob(Job):
    _BATCH_WORK = 2**15

    def _pack(self, solver: Any, gates: Gates) -> Any:
        """The solver, (gate, link or source) pairs, and bridges. A mode's links are the leg of its bit's number."""
        packed = solver._packed
        between_hexes = np.maximum(packed.link_from, packed.link_to) < gates.hexes
        links = gates.numbers(gates.code(np.log2(packed.link_mode).astype(int), packed.link_from, packed.link_to))
        numbers = np.append(links * between_hexes, gates.numbers(gates.code(-1, *[packed.plan.sources] * 2)))
        return solver, numbers[numbers > 0], np.flatnonzero(numbers), _Bridges(solver, gates)

    def _new_scratch(self) -> None:
        return None

    def _count_weather(self, weather: int, total: int, rng: np.random.Generator, counts: Counts) -> None:
        (solver, gates, gated, bridges), chances = self._plans[weather], self._chances[weather]
        friendly = solver._network.friendly
        with self._spares.lent() as (_, sample):
            for first in range(0, total, WORLDS):
                key, worlds = rng.bit_generator.random_raw() >> 1, min(WORLDS, total - first)
                draw_block(chances, sample, key, worlds)
                positions = self._positions(rng, worlds)
                if self.sampler is None:
                    positions = self.scenario.units.hex[None].repeat(worlds, axis=0)
                move, world = np.nonzero(_worlds_of(sample.moved, worlds))
                options = sample.chosen.reshape(-1, WORLDS)[move, world]
                moved = world, chances.first_move.searchsorted(move, "right") - 1
                positions[moved] = chances.option_row[options] // LANES - 1
                eliminated = np.zeros(positions.shape, bool)
                eliminated[moved] = positions[moved] < 0
                stations, shut = solver._stations(positions, eliminated), ~_worlds_of(sample.gates, worlds).T
                if (blown := shut[:, bridges.gates]).any():
                    supplied = bridges.solve(blown, stations, shut[:, gates], gated, counts.reached)
                else:
                    supplied = solver._solve_stations(stations, _shut_pairs(shut[:, gates], gated), counts.reached)

                present = (stations >= 0) & friendly
                counts.supplied[weather] += supplied.sum(axis=0)
                counts.on_map += present.sum(axis=0)
                counts.cut_off += np.bincount((present & ~supplied).sum(axis=1), minlength=len(counts.cut_off))
                for row, among in enumerate([np.ones(worlds, bool), *supplied.T[self.watched]] if self.watched else ()):
                    counts.watched_draws[row] += _worlds_of(sample.happened, worlds)[:, among].sum(axis=1)
                    counts.watched_options[row] += np.bincount(options[among[world]], minlength=len(chances.option_row))
