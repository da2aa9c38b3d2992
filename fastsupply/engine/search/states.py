"""Build and read the state that the search kernels edit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.kernels.markers import MarkerPlanes
from fastsupply.kernels.models import solve_changed
from fastsupply.kernels.run import TRIAL_UNITS
from fastsupply.kernels.search.state import JOURNAL, State, Tallies
from fastsupply.kernels.solve import solve

# A program gives roles to a plain enemy and a plain friend. These are their places after the scenario's units.
TRIAL_ENEMY, TRIAL_FRIEND = 0, 1
LONG_AGO = -JOURNAL - 1  # for a state that has seen none of a line's changes
FEWEST_REPAIRS = 16  # a fresh solve is taken to cost at least this many repairs
SPARE_LOG = 1 << 15  # words; a line of play that needs more is undone by opposite moves


def _families(carrier: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The riders, grouped by the topmost of their carriers; and for each carrier, where its group starts and ends."""
    above, least = np.where(carrier < 0, np.arange(len(carrier)), carrier), np.arange(len(carrier))
    for _ in range(len(carrier).bit_length()):  # pointer doubling; a ring of carriers is named by its least member
        above, least = above[above], np.minimum(least, least[above])
    family, riders = least[above], np.flatnonzero(carrier >= 0)
    riders = riders[family[riders].argsort(kind="stable")]
    ends = np.stack([family[riders].searchsorted(family, side) for side in ("left", "right")], axis=1)
    return riders.astype(np.int32), (ends * np.isin(np.arange(len(carrier)), carrier)[:, None]).astype(np.int32)


def new_state(
    plan: Plan, marks: MarkerPlanes, weights: NDArray[np.int64], may_change: bool, idle: State | None = None
) -> State:
    """A state that has not been solved yet. It may share the log of one that is always `idle` while this one is in use."""
    longest_move = 2 * (4 * len(plan.roles) + 3 + sum(stage.longest_change(searching=True) for stage in plan.stages))
    shares_log = idle is not None and len(idle.run.log) >= longest_move + SPARE_LOG // 2
    space = Workspace(plan, log=1 if shares_log else longest_move + SPARE_LOG, changing=len(weights) * may_change)
    if idle and shares_log:
        space.run.log = idle.run.log
    units, roles = len(plan.program.friendly), space.job.roster.roles_of.copy()
    carrier = riders = np.empty(0, np.int32)
    family = np.zeros((units + TRIAL_UNITS, 2), np.int32)
    if plan.program.carrier is not None:
        carrier = np.append(plan.program.carrier, [-1] * TRIAL_UNITS).astype(np.int32)
        riders, family = _families(carrier)
    return State(
        run=space.run,
        job=space.job,
        marks=marks,
        hex=np.full(units + TRIAL_UNITS, -1, np.int32),
        weight=np.pad(weights, (0, len(roles) - len(weights))),
        read=plan.by_unit(),
        roles=roles,
        role_words=roles.shape[1],
        carrier=carrier,
        family=family,
        riders=riders,
        read_planes=plan.changing(list(plan.reads)),
        labelled=np.array([number for number, stage in enumerate(plan.stages) if stage.levels], np.int32),
        seen=LONG_AGO,
        tallies=Tallies.partly(),
        tally=0,
        count=0,
        most_repairs=FEWEST_REPAIRS + (units + 3 * plan.layout.strips.words) // 12,
        solve=(solve_changed if may_change else solve).address,
        fresh=np.array([last - 1 for last in space.last_levels.values()], np.int64),
        longest_move=longest_move,
        moved_roles=np.zeros(roles.shape[1], np.int64),
        changed_units=np.empty(3 * len(space.slots), np.int32),
        changes=0,
        supplied=np.zeros(units, np.uint8),
    )


def supplied_in(states: Sequence[State], units: int | slice) -> Any:
    """Whether any of these sides supplies each of the units."""
    supplied = False
    for state in states:
        tests = state.read[units].astype(np.int64)
        slots, planes = state.run.slots[units], abs(tests)
        if (state.read_planes < 0).any():  # a roll has a bit for each unit
            slots = np.where(tests < 0, np.arange(len(state.read))[units], slots)
        supplied |= state.run.memory[planes * state.run.strips.size + (slots >> 6)] >> (slots & 63) & 1 != 0
    return supplied


def changed_units(state: State) -> NDArray[np.int64]:
    """The units that the state's latest change put into supply or out of it."""
    units, times = np.unique(state.changed_units[: state.changes], return_counts=True)
    return units[(times == 1) & (units < len(state.supplied))].astype(np.int64)
