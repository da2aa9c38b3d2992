"""Which units are within reach of the stores, and would go unfed there all the same."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from fastsupply.colonial.dice import Allotment
from fastsupply.colonial.records import Force
from fastsupply.colonial.transport import working_stages

if TYPE_CHECKING:
    from fastsupply.colonial.supply import Supply

NO_TRANSPORT, NO_POINTS, LOW_ROLL = "no transport", "no points", "no points on a low roll"


def _left_out(claims: dict[str, Fraction], stock: Fraction) -> Iterator[str]:
    """Each unit in turn gets its whole share, or nothing."""
    for name, claim in claims.items():
        if claim > stock:
            yield name
        else:
            stock -= claim


def unfed(supply: "Supply") -> dict[str, str]:
    """Why each unit that depends on the stores would get nothing from them, in a week without orders."""
    scenario, side = supply.scenario, supply.side
    if (stores := scenario.stores.get(side)) is None:
        return {}
    at_base = supply.units_in(supply.program.bases).tolist()
    forces: list[Force] = []
    passed: dict[str, list[int]] = {}  # the stage that each unit stands in, unless it is at a base
    for unit in np.flatnonzero(supply.program.friendly & (supply.stations >= 0)).tolist():
        force = scenario.forces[unit]
        forces.append(replace(force, load_transport=Fraction(0)) if at_base[unit] else force)
        passed[force.id] = [] if at_base[unit] else [supply.stages.item(supply.stations[unit])]
    working = working_stages(forces, passed, stores.transport)
    causes, claims = {}, {}
    for force in forces:
        if all(0 < stage <= working.get(force.id, 0) for stage in passed[force.id]):
            claims[force.id] = max(force.needs("supply") - force.carried, Fraction(0))
        elif force.has_line and 0 < passed[force.id][0] <= force.stages:
            causes[force.id] = NO_TRANSPORT
    allotment = Allotment.by_side(scenario)[side]
    causes |= dict.fromkeys(_left_out(claims, stores.supply + allotment.fixed + allotment.dice), LOW_ROLL)
    causes |= dict.fromkeys(_left_out(claims, stores.supply + allotment.most), NO_POINTS)
    return {force.id: causes[force.id] for force in forces if force.id in causes and not force.stocked}
