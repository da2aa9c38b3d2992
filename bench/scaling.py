"""Generate, save, load and solve ever larger maps: `python -m bench.scaling`. It also draws scaling.svg."""

import math
import multiprocessing
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.rates import best_seconds, duration, jittered

SHAPES = [(60, 80), (200, 300), (816, 1226), (1600, 2400), (3650, 5480), (8165, 12248)]


def timed(function):
    start = time.perf_counter()
    return function(), duration(time.perf_counter() - start)


def measure(shape):
    eastfront.generate(9, 9).solve("axis")  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.npz"
        scenario, generating = timed(lambda: eastfront.generate(*shape, seed=1))
        _, saving = timed(lambda: fs.save(scenario, path))
        expected = scenario.solve("axis").supplied
        scenario = None
        scenario, loading = timed(lambda: fs.load(path))
    solver, packing = timed(lambda: scenario.solver("axis"))
    assert (solver.solve(scenario.units.hex).supplied == expected).all()
    positions = cycle(list(jittered(scenario, min(256, 2 + 2_000_000 // len(scenario.units)))))
    seconds = best_seconds(lambda: solver.solve(next(positions)).supplied)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    hexes = scenario.map.grid.size
    cells = [f"{hexes:,}", generating, saving, loading, packing, duration(seconds), f"{seconds / hexes * 1e9:.2f} ns"]
    print(f"| {' | '.join(cells)} | {peak:.1f} GB |", flush=True)
    return hexes, seconds / hexes * 1e9


def plot(points):
    top = math.ceil(max(nanoseconds for _, nanoseconds in points) * 2) / 2

    def x(hexes):
        return 60 + (math.log10(hexes) - 3.5) * 110

    def y(nanoseconds):
        return 240 - 200 * nanoseconds / top

    parts = ['<rect width="600" height="290" fill="white"/><text x="60" y="22">One solve: nanoseconds a hex</text>']
    for tick in (half / 2 for half in range(int(2 * top) + 1)):
        parts.append(f'<path d="M60 {y(tick):.0f}H580" stroke="#ddd"/><text x="28" y="{y(tick) + 4:.0f}">{tick}</text>')
    for power in range(4, 9):
        parts.append(f'<text x="{x(10**power):.0f}" y="260" text-anchor="middle">{10**power:,}</text>')
    places = [(f"{x(hexes):.0f}", f"{y(nanoseconds):.0f}") for hexes, nanoseconds in points]
    parts.append(f'<path d="M{"L".join(map(" ".join, places))}" fill="none" stroke="#05a" stroke-width="2"/>')
    parts += [f'<circle cx="{across}" cy="{down}" r="4" fill="#05a"/>' for across, down in places]
    parts.append('<text x="320" y="282" text-anchor="middle">hexes</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="290" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    print(
        "| Hexes | generate | save | load | build a solver | solve | solve, a hex | peak memory |\n"
        + "| --- " * 8
        + "|"
    )
    # A fresh process for each, so that each has its own peak.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        points = pool.map(measure, SHAPES, chunksize=1)
    Path("scaling.svg").write_text(plot(points))
