"""A what-if for a game on a Network: the same draws, but one solve a world."""

from typing import Any

import numpy as np

from fastsupply.engine.blocks import Gates, Integers
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import draw_block
from fastsupply.whatif.job import Counts, Job


def _worlds_of(vectors: Integers, worlds: int) -> np.ndarray:
    """Bool [vectors, worlds]."""
    bits = np.unpackbits(vectors.astype("<i8").view(np.uint8), bitorder="little")
    return bits.reshape(-1, WORLDS)[:, :worlds].astype(bool)


class RouteJob(Job):
    _BATCH_WORK = 2**15

    def _pack(self, solver: Any, gates: Gates) -> Any:
        """The solver, and (gate, link or source) pairs. Each mode's links count as the leg of its bit's number."""
        packed = solver._packed
        between_hexes = np.maximum(packed.link_from, packed.link_to) < gates.hexes
        links = gates.numbers(gates.code(np.log2(packed.link_mode).astype(int), packed.link_from, packed.link_to))
        numbers = np.append(links * between_hexes, gates.numbers(gates.code(-1, *[packed.plan.sources] * 2)))
        return solver, numbers[numbers > 0], np.flatnonzero(numbers)

    def _new_scratch(self) -> None:
        return None

    def _count_weather(self, weather: int, total: int, rng: np.random.Generator, counts: Counts) -> None:
        (solver, gates, gated), chances = self._plans[weather], self._chances[weather]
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
                positions[world, chances.first_move.searchsorted(move, "right") - 1] = (
                    chances.option_row[options] // LANES - 1
                )
                shut_world, shut = np.nonzero(~_worlds_of(sample.gates, worlds)[gates].T)
                supplied = solver._solve_worlds(positions, np.stack([shut_world, gated[shut]], axis=1), counts.reached)

                present = (positions >= 0) & friendly
                counts.supplied[weather] += supplied.sum(axis=0)
                counts.on_map += present.sum(axis=0)
                counts.cut_off += np.bincount((present & ~supplied).sum(axis=1), minlength=len(counts.cut_off))
                for row, among in enumerate([np.ones(worlds, bool), *supplied.T[self.watched]] if self.watched else ()):
                    counts.watched_draws[row] += _worlds_of(sample.happened, worlds)[:, among].sum(axis=1)
                    counts.watched_options[row] += np.bincount(options[among[world]], minlength=len(chances.option_row))
