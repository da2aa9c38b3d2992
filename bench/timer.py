"""Time one scenario in whichever fastsupply is on the path. Each line read names a call, and is answered in seconds."""

import sys
import timeit
from itertools import cycle

import numpy as np

import fastsupply as fs

scenario, given = fs.load(sys.argv[1]), np.load(sys.argv[2])
worlds, units, hexes = given["worlds"], given["units"], given["hexes"]
solver, positions = scenario.solver(sys.argv[3]), cycle(list(worlds[:256]))
search = solver.search()
calls = {
    "`solve`": (lambda: solver.solve(next(positions)).supplied, 1),
    "`solve_many`": (lambda: solver.solve_many(worlds), len(worlds)),
    "`evaluate`": (lambda: search.evaluate(units, hexes), len(units)),
    "`stages`": (lambda: solver.solve(next(positions)).stages, 1),
}
for line in sys.stdin:
    function, answers = calls[line.strip()]
    repeats = max(int(0.004 / timeit.timeit(function, number=1)), 1)
    print(timeit.timeit(function, number=repeats) / repeats / answers, flush=True)
