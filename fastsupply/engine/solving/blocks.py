"""Set a plan up for the kernels that trace a block of worlds at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.planning.stages.spreads import MOST_WORLD_LEVELS, SpreadStage, ring_for
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import EVERY_WORLD, FIRST_FIELD, Cone, Role, WorldBlock
from fastsupply.kernels.worlds.spreads import GATED, RING

# A block takes 32 bytes a hex for each plane, and a kilobyte a unit. Past these it has left the cache, and single
# solves win.
MOST_BLOCK_HEXES = 500_000
MOST_BLOCK_UNITS = 100_000
_MOST_FIELD_WORDS = 2**30


def rows_of(hexes: Any) -> NDArray[np.int32]:
    return (LANES * (np.asarray(hexes) + 1)).astype(np.int32)


def _runs(hexes: NDArray[np.bool_]) -> NDArray[np.int32]:
    fours = np.append(hexes, np.zeros(-hexes.size % LANES, bool)).reshape(-1, LANES).any(axis=1)
    return (LANES * np.flatnonzero(np.diff(fours, prepend=False, append=False))).astype(np.int32)


def suits_blocks(plan: Plan) -> bool:
    hexes, program = plan.layout.grid.size, plan.program
    if (
        plan.layout.grid.wrap
        or hexes > MOST_BLOCK_HEXES
        or len(program.friendly) > MOST_BLOCK_UNITS
        or program.carrier is not None
    ):
        return False
    return LANES * hexes * len(plan.planes) < _MOST_FIELD_WORDS and all(stage.has_worlds_form for stage in plan.stages)


class BlockPlan:
    """What every block of a plan shares."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._calls = plan, [stage.in_worlds() for stage in plan.stages]
        self._around = plan.layout.stencil(plan.layout.grid.inner_sides)
        self._field_size = LANES * (plan.layout.grid.size + LANES)
        # A fixed plane needs a field only if units read it. One extra field takes the marks of units with no role.
        wanted = [facts.changes or number in plan.reads or not number for number, facts in enumerate(plan.planes)]
        starts = (FIRST_FIELD + self._field_size * np.cumsum([0, *wanted])).astype(np.int32)
        units = len(plan.program.friendly)
        unit, role = np.nonzero(np.array([each[:units] for each in plan.roles]).reshape(len(plan.roles), units).T)
        is_first = np.diff(unit, prepend=-1) != 0
        role_start = np.full(units, starts[-1])
        role_start[unit[is_first]] = starts[role[is_first] + 1]
        self._fields: dict[str, Any] = {
            "field_of": starts,
            "roles": [
                Role(
                    plane=each.plane,
                    runs=_runs(plan.layout.unpack(plan.planes[each.plane].needed)),
                    halo_tiles=each.halo_tiles,
                )
                for each in plan.role_groups
            ],
            "read_planes": np.array(list(plan.reads), np.int32),
            "role_start": role_start,
            "read_start": starts[plan.by_unit()[:units]],
            "further_roles": np.stack([unit, starts[role + 1]], axis=1)[~is_first].astype(np.int32),
            "friends": np.flatnonzero(plan.by_unit()).astype(np.int32),
        }

    def _new_cone(self) -> Cone:
        nodes = self.plan.layout.grid.size + 2
        spreads = [stage for stage in self.plan.stages if isinstance(stage, SpreadStage)]
        searches = [prices for stage in spreads for prices, _ in stage.wiring.searches]
        ring = ring_for([1, *(each.price for prices in searches for each in prices)])
        changing = max([0, *(sum(bool(each.sides) for each in prices) for prices in searches)])
        return Cone(
            **{name: np.zeros(nodes, np.int32) for name in ("node_of", "hex", "slot")},
            **{name: np.zeros(6 * nodes, np.int32) for name in ("neighbours", "gates")},
            around=self._around,
            listed=aligned_zeros(len(self._around) // 8),
            edge=aligned_zeros(len(self._around) // 8),
            prices=np.zeros(6 * nodes, np.uint8),
            vectors=aligned_zeros(LANES * nodes * (RING + ring)),
            gated=np.zeros(nodes * max(6 * GATED * changing, 1), np.int32),
            sizes=np.zeros(MOST_WORLD_LEVELS + 1, np.int32),
            rows=np.zeros(ring, np.int64),
        )

    def new_block(self) -> WorldBlock:
        lower, upper = Workspace(self.plan), Workspace(self.plan)
        lower.run.opposite, upper.run.opposite = upper.memory, lower.memory
        fields = aligned_zeros(int(self._fields["field_of"][-1]) + self._field_size)
        fields[EVERY_WORLD:FIRST_FIELD] = -1
        stages = [
            [*((call.kernel.address, call.stage.address) if call else (0, 0)), *lower.pass_ranges[stage]]
            for stage, call in zip(self.plan.stages, self._calls, strict=True)
        ]
        block = WorldBlock(
            lower=lower.run,
            upper=upper.run,
            fields=fields,
            stages=np.array(stages, np.int64),
            cone=self._new_cone(),
            used=aligned_zeros(LANES),
            everywhere=0,
            **self._fields,
        )
        block.keep(self)
        return block
