"""A result as a table, with one row for each of the traced side's units."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from fastsupply.engine.solving.supply import Supply


def _number(value: float) -> float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def columns_of(supply: "Supply[Any]") -> dict[str, list[Any]]:
    scenario, side = supply.solver.scenario, supply.solver.side
    units = scenario.units
    own = np.flatnonzero(units.side == side).tolist()
    more = dict(scenario.game.unit_columns(scenario, supply, own))
    last = {name: more.pop(name) for name in scenario.game.after_slack if name in more}
    return {
        "id": [units.id[unit] for unit in own],
        "side": [side] * len(own),
        "hex": scenario.map.grid.label(supply.position[own]).tolist(),
        "supplied": supply.supplied[own].tolist(),
        "via": [supply.via[unit] for unit in own],
        **more,
        "slack": [_number(each) for each in supply.slack[own].tolist()],
        **last,
    }
