"""How one side's units move: a plan of the hexes that they may enter and leave, and the prices of their steps."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastsupply.checks import choose
from fastsupply.engine.planning.stages.ways import PlannedWay, new_window
from fastsupply.engine.program import Area
from fastsupply.engine.solving.source import ProgramSource
from fastsupply.engine.solving.variants import Variant, Variants
from fastsupply.errors import located
from fastsupply.kernels.marches import Marcher


class MoveRules(NamedTuple):
    """A caller's cost table or its name, and the names of the hexes that block a unit and of those that stop it."""

    costs: Any
    blocked: str | None
    stops: str | None

    @classmethod
    def of(cls, costs: Any, blocked: Any, stops: Any) -> "MoveRules":
        return cls(_copied(costs), blocked, stops)


def _copied(table: Any, depth: int = 2) -> Any:
    """A copy of a cost table, so that the caller's later edits do not reach it."""
    if not (depth and isinstance(table, Mapping)):
        return table
    return {key: _copied(value, depth - 1) for key, value in table.items()}


class Movement:
    def __init__(self, variant: Variant, source: ProgramSource, rules: MoveRules) -> None:
        program, build, units = variant.program, variant.program.builder, source.units

        def named(what: str, name: Any, usual: Area) -> Area:
            with located(what):
                return usual if name is None else (areas := source.areas(program))[choose("name", name, areas)]()

        blocked = named("blocked", rules.blocked, build.holding(~program.friendly))
        stops = named("stops", rules.stops, build.nowhere)
        with located("costs"):
            costs = source.movement_costs(program, variant.weather, rules.costs)
            way = build.way(costs=costs, open=program.standing_room() & ~blocked)
        zones = program.zones(usual=build.near(build.holding(~program.friendly & units.combat & units.zoc)))
        leaves = [build.everywhere, ~stops, ~(stops | zones)]
        self.plan, self.unit = variant.upright.for_nodes([*way.inputs, *leaves]), way.unit
        self._way = PlannedWay(variant.upright, self.plan, way, self.plan.kept_at.__getitem__)
        self._graphs = [*map(self._way.graph, leaves)]
        self._waves = [*map(self._way.ripples, self._graphs[1:])]

    @classmethod
    def of(cls, variants: Variants, weather: int, live: Any, side: str, rules: MoveRules) -> "Movement":
        variant = variants.of(weather, live, side)
        return variant.kept(("movement", repr(rules)), lambda: cls(variant, variants.source, rules))

    def new_marcher(self) -> Marcher:
        (free, usual, stopping), hexes = self._graphs, self.plan.layout.grid.size
        return Marcher(
            exists=self.plan.exists,
            free=free,
            usual=usual,
            stopping=stopping,
            usual_waves=self._waves[0],
            stopping_waves=self._waves[1],
            window=new_window(self.plan, self._waves),
            lists=self._way.table.new_lists(with_origins=True),
            numerator=self.unit.numerator,
            denominator=self.unit.denominator,
            reached=np.zeros(hexes // 64 + 1, np.int64),
            found=np.empty(hexes, np.int64),
            costs=np.empty(hexes, np.int64),
        )
