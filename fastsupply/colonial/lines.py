"""Supply lines, as a program."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from fastsupply.board.map import Terrain
from fastsupply.colonial.tables import DETACHMENT
from fastsupply.engine import program
from fastsupply.engine.program import About, Area, Leg, Live, Way
from fastsupply.engine.program.margins import Inside, Margin, Within

if TYPE_CHECKING:
    from fastsupply.colonial.scenario import Scenario


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(program.Program):
    open: Area
    bases: Area  # those that are open
    trains: Leg  # however far they can go
    stage_points: Fraction
    by_stages: Mapping[int | None, list[int]]  # the friendly units; None for those who need no line
    march: Callable[[str], Way]  # by arm
    march_to: Callable[[str], Way]  # the same backwards, so that a search gives the cost of marching to its start

    def legs_of(self, layer: str) -> list[Within]:
        return [Within.of(self.trains, self.stage_points)]

    def margins(self) -> list[Margin]:
        """Each unit counts its own stages. A flying column has none, and a unit that lives on its load needs none."""
        unbound = Inside(self.builder.everywhere)
        return [
            Margin(np.array(units), unbound if stages is None else Within.of(self.trains, self.stage_points * stages))
            for stages, units in self.by_stages.items()
        ]

    def by_way_of(self, unit: int, via: str | None) -> Area | None:
        return self.bases if via == "base" else None


def lines(scenario: "Scenario", side: str, live: Live | None) -> Program:
    build, friendly = scenario.builder(live), scenario.units.side == side
    land = ~build.hexes(scenario.map.hexes_with(Terrain.WATER))
    open = (land & ~build.holding(~friendly, new_enemy=True).named("enemies")).named("open")
    sources = scenario.unless_lost(build, build.hexes(scenario.sources[side]))
    bases = (sources & open).named("bases")

    @cache
    def march(arm: str) -> Way:
        return build.way(
            costs=[(price, build.steps(sides)) for price, sides in scenario.step_costs(arm).by_price()], open=open
        )

    @cache
    def march_to(arm: str) -> Way:
        way = march(arm)
        return build.way(costs=[(price * way.unit, steps.reversed()) for price, steps in way.prices], open=open)

    by_train = march("artillery" if scenario.rules.trains_pay_artillery_costs else "infantry")
    trains = build.spread(bases, by_train, about=About("overland"))
    by_stages = defaultdict[int | None, list[int]](list)
    for unit in np.flatnonzero(friendly).tolist():
        force = scenario.forces[unit]
        needs_line = not force.stocked and force.formation != DETACHMENT
        by_stages[force.stages * force.has_line if needs_line else None].append(unit)
    return Program(
        builder=build,
        friendly=friendly,
        layers={"line": trains.within(scenario.stage_points)},
        reach=trains.within(scenario.stage_points),
        reads=[
            (build.everywhere if stages is None else trains.within(scenario.stage_points * stages), np.array(units))
            for stages, units in by_stages.items()
        ],
        land=land.fixed,
        sources=sources,
        open=open,
        bases=bases,
        trains=trains,
        stage_points=scenario.stage_points,
        by_stages=by_stages,
        march=march,
        march_to=march_to,
    )
