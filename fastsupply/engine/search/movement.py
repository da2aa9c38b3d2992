"""How one side's units move: a plan of the hexes that they may enter and leave, and the prices of their steps."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from fastsupply.board.units import Units
from fastsupply.engine.planning.stages.graphs import NO_LINKS, StepTable
from fastsupply.engine.planning.stages.wiring import Priced
from fastsupply.engine.program import Area, Steps
from fastsupply.engine.solving.variants import Variant
from fastsupply.kernels.lists import Graph
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.search.state import Mover, State


class Movement:
    def __init__(self, variant: Variant, units: Units, costs: Sequence[tuple[Fraction, Steps]]) -> None:
        program, build = variant.program, variant.program.builder
        way = build.way(costs=costs, open=program.standing_room() & ~build.holding(~program.friendly))
        zones = program.zones(usual=build.near(build.holding(~program.friendly & units.combat & units.zoc)))
        sides: list[Area] = [side for _, steps in way.prices if not steps.is_fixed for side in steps.by_side]
        self.plan, self._unit = variant.planner.for_nodes([way.enter, ~zones, *sides]), way.unit
        self._enter, leave, *planes = self.plan.kept
        self._leave = leave or self.plan.add_plane("nothing", self.plan.planes[NOTHING].ever, changes=False)
        priced = [
            Priced(price, steps.mask, []) if steps.is_fixed else Priced(price, None, [planes.pop(0) for _ in range(6)])
            for price, steps in way.prices
        ]
        self._table = StepTable(build.grid, priced, NO_LINKS)

    def new_mover(self, state: State) -> Mover:
        """A mover over `state`, which must have been built from `self.plan`."""
        hexes = self.plan.layout.grid.size
        return Mover(
            state=state,
            seen=-1,
            free=Graph.partly(enter=self._enter, **self._table.fields),
            stopping=Graph.partly(enter=self._enter, leave=self._leave, **self._table.fields),
            lists=self._table.new_lists(),
            numerator=self._unit.numerator,
            denominator=self._unit.denominator,
            reached=np.zeros(hexes // 64 + 1, np.int64),
            found=np.empty(hexes, np.int64),
        )
