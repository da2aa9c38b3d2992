"""Chains that no game builds: one-way steps on unlimited nets, several such nets, and no net at all."""

from types import SimpleNamespace

import numpy as np

import fastsupply as fs
from fastsupply.engine.chain import Chain, Leg


def random_chain(rng, grid, units, nets, dense, dense_limits=(2, 5, None)):
    def steps(share):
        return np.packbits(rng.random((*grid.shape, 6)) < share, axis=2, bitorder="little")[..., 0]

    def two_way(share):
        marked = fs.Map(grid, np.zeros(grid.shape, int), (rng.random((*grid.shape, 6)) < share / 2).astype(int))
        return marked._sides(fs.Hexside.RAIL) & ~grid.facing(rng.random(grid.shape) < 0.03)

    def net(name):
        return Leg(name, rng.choice([steps, two_way])(rng.choice([0.33, 0.5])), rng.choice([None, None, 4]))

    return Chain(
        grid=grid,
        passable=rng.random(grid.shape) < 0.97,
        sources=rng.random(grid.shape) < rng.choice([0.001, 0.01]),
        zoc=steps(0.5),
        nets=tuple(net(f"net {n}") for n in range(nets)),
        dense=tuple(Leg("last", steps(0.4), rng.choice(np.array(dense_limits, object))) for _ in range(dense)),
        friendly=rng.random(units) < 0.6,
        covers=rng.random(units) < 0.8,
        controls=rng.random(units) < 0.8,
    )


def solver_of(chain, hexes, threads=1):
    return fs.Solver(chain, fs.Supply, SimpleNamespace(units=SimpleNamespace(hex=hexes)), "ours", threads)
