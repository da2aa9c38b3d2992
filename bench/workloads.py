"""The maps and positions that every benchmark uses, and a fair way to compare calls."""

import time
import timeit
from functools import cached_property
from pathlib import Path

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.rates import jittered

ROOT = Path(__file__).parents[1]
SIZES = {"board": (60, 80), "campaign": (200, 300), "continent": (1600, 2400)}
SEED = 1


class Workload:
    def __init__(self, name, scenario, side="axis"):
        self.name, self.scenario, self.side = name, scenario, side
        self.grid = scenario.map.grid
        self.solver = scenario.solver(side)

    def jittered(self, count):
        return jittered(self.scenario, count)

    @cached_property
    def positions(self):
        return list(self.jittered(min(256, 2_000_000 // max(len(self.scenario.units), 1) + 2)))


def workload(name):
    """One of SIZES, or the path of a scenario, whose side with more units in supply is traced."""
    if name in SIZES:
        return Workload(name, eastfront.generate(*SIZES[name], seed=SEED))
    scenario = fs.load(name)
    side = max(scenario.sides, key=lambda side: scenario.solve(side).supplied.sum())
    return Workload(name.rsplit("/", 1)[-1], scenario, side)


def best_in_turns(calls, seconds=2):
    """The best time an answer of each `(function, answers)`. They take turns, so a slow spell of the machine hits all."""
    repeats = {}
    for name, (function, _) in calls.items():
        function()
        repeats[name] = max(int(0.005 / timeit.timeit(function, number=1)), 1)
    times, end = {name: [] for name in calls}, time.monotonic() + seconds
    while time.monotonic() < end or min(map(len, times.values())) < 3:
        for name, (function, answers) in calls.items():
            times[name].append(timeit.timeit(function, number=repeats[name]) / repeats[name] / answers)
    return {name: min(each) for name, each in times.items()}
