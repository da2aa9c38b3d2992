"""A solve of any nodes of a program, under any markers, and perhaps with units that the position does not have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.planning.stages.graphs import link_numbers
from fastsupply.engine.planning.stages.lists import LinksStage
from fastsupply.engine.program.areas import Node
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.threads import Spares
from fastsupply.engine.solving.variants import Conditions
from fastsupply.kernels.markers import MarkerPlanes, write_all
from fastsupply.kernels.run import TRIAL_MODEL
from fastsupply.kernels.solve import SolveJob, solve

_NO_WORDS = np.empty(0, np.int64)


class Opener(NamedTuple):
    """A unit that opens links of a kind, from the one between `banks` if it stands on one of those."""

    unit: int  # or -1 for a new one, which stands on the first bank
    kind: int
    banks: tuple[int, int]


class Extras(NamedTuple):
    """Changes that a position cannot express. New units and new openers together number at most `TRIAL_UNITS`."""

    hexes: Sequence[int] = ()  # a copy of the unit `model` stands in each
    model: int = 0
    openers: Sequence[Opener] = ()
    unseated: Sequence[int] = ()  # units that stay off the map, and do not go back to a carrier


NO_EXTRAS = Extras()


def _new_memory(plan: Plan, markers: Markers, live: tuple[str, ...]) -> tuple[Workspace, MarkerPlanes]:
    return Workspace(plan), markers.marks_for(plan, live)


def _job_with(space: Workspace, extras: Extras) -> SolveJob:
    """Put the new units on the map, and return a job that gives them their roles."""
    plan, roster = space.plan, space.job.roster
    units = len(plan.program.friendly)
    new_openers = [each.banks[0] for each in extras.openers if each.unit < 0]
    space.slots[units:], space.news[TRIAL_MODEL] = plan.layout.strips.nowhere, extras.model
    if len(hexes := np.array([*extras.hexes, *new_openers], np.int64)):
        space.slots[units : units + len(hexes)] = plan.layout.slots_of(hexes)
    for stage, rows in space.openers.items():
        assert isinstance(stage, LinksStage)
        rows[:] = 0, 0, -1
        spare = iter(range(units + len(extras.hexes), units + len(hexes)))
        for row, (unit, kind, banks) in zip(rows, extras.openers, strict=False):
            link = link_numbers(plan.layout.grid, stage.struct.graph, np.array([banks])).item()
            row[:] = unit if unit >= 0 else next(spare), 1 << kind, link
    if len(roster.carrier):
        roster.carrier[:] = plan.program.carrier
        roster.carrier[list(extras.unseated)] = -1
    if not len(extras.hexes):
        return space.job
    copies = np.arange(units, units + len(extras.hexes), dtype=np.int32)
    roles = [
        group.changed(units=np.append(group.units, copies)) if members[extras.model] else group
        for group, members in zip(plan.role_groups, plan.roles, strict=True)
    ]
    return space.job.changed(roster=roster.changed(roles=roles))


@contextmanager
def probe(
    conditions: Conditions, position: NDArray[np.int64], nodes: tuple[Node, ...] | None, extras: Extras = NO_EXTRAS
) -> Iterator[tuple[Workspace, NDArray[np.bool_]]]:
    """Lend a workspace in which `nodes` have been solved, and say who is supplied there if `nodes` is None.

    With None, the plan keeps the layers. The position must have been checked.
    """
    variant = conditions.variant

    def new_spares() -> Spares[tuple[Workspace, MarkerPlanes]]:
        plan = variant.planner.for_solves() if nodes is None else variant.planner.for_nodes(nodes)
        return Spares(partial(_new_memory, plan, variant.markers, conditions.live))

    with variant.probes.kept((nodes, conditions.live), new_spares).lent() as (space, marks):
        if conditions.live:
            write_all(marks, space.run, conditions.bits)
        supplied = np.zeros(len(position), bool)
        solve(_job_with(space, extras), position, space.slots, _NO_WORDS, supplied)
        yield space, supplied
