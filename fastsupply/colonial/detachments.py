"""How many detachments are out, and how far from their parents."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastsupply.colonial.ground import Ground
from fastsupply.colonial.records import Force
from fastsupply.colonial.tables import DETACHMENT
from fastsupply.errors import ScenarioError
from fastsupply.wording import days_of


def _too_far_from(ground: Ground, force: Force) -> str:
    return f"more than {days_of(ground.scenario.rules.detachment_days, 'movement')} from {force.parent!r}"


def detachment_warnings(ground: Ground, side: str, forces: Sequence[Force]) -> list[str]:
    scenario, warnings = ground.scenario, []
    for arm, each in (("infantry", 1), ("cavalry", 2)):
        out = sum(force.formation == DETACHMENT for force in forces if force.arm == arm)
        advised = sum(force.size for force in forces if force.arm == arm and force.formation != DETACHMENT) // each
        if out > advised:
            warnings.append(f"{side} has {out} {arm} detachments out, and the advised limit is {advised}")
    for force in (force for force in forces if force.formation == DETACHMENT):
        parent = scenario.forces[scenario.units.index(force.parent or "")].hex
        if parent < 0:
            warnings.append(f"the detachment {force.id!r} has no parent on the map")
        elif parent != force.hex and not ground.within(force, parent, scenario.rules.detachment_days, [force.hex])[0]:
            place = scenario.map.grid.label(force.hex)
            warnings.append(f"the detachment {force.id!r} at {place} is {_too_far_from(ground, force)}")
    return warnings


def check_route(ground: Ground, force: Force, route: list[int], parents_route: list[int]) -> None:
    """A detachment must end near its parent or, if it has been left behind already, no further off than it is."""
    days = ground.scenario.rules.detachment_days
    if len(route) == len(parents_route) == 1 or ground.within(force, parents_route[-1], days, route[-1:])[0]:
        return
    if not ground.within(force, parents_route[0], days, route[:1])[0]:
        now = ground.remoteness(force, parents_route[0], route[:1])[0]
        if_it_stays, at_the_end = ground.remoteness(force, parents_route[-1], [route[0], route[-1]])
        if at_the_end <= now or at_the_end < if_it_stays:
            return
    raise ScenarioError(f"the detachment {force.id!r} would end its route {_too_far_from(ground, force)}")


def near_parent(ground: Ground, force: Force, route: list[int], parents_route: list[int]) -> NDArray[np.bool_]:
    """Whether a detachment may enter each place on its route, as [its parent's place, its own place]."""
    if len(route) == 1:
        return np.ones((len(parents_route), 1), bool)
    near = np.array([ground.within(force, hex, ground.scenario.rules.detachment_days, route) for hex in parents_route])
    # It may follow a parent that has passed a place, and catch up with one that is ahead of it.
    allowed = np.logical_or.accumulate(near[:, ::-1], axis=1)[:, ::-1] & np.logical_or.accumulate(near, axis=0)
    for place in np.flatnonzero(~allowed[:, 1:].all(axis=1)).tolist():
        allowed[place, 1:] |= np.diff(ground.remoteness(force, parents_route[place], route)) < 0
    return allowed
