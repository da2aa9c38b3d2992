"""Build and copy the state that the search kernels edit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.packing import fits_halo
from fastsupply.engine.supply import Supply
from fastsupply.kernels.dense import WINDOW
from fastsupply.kernels.search import moves
from fastsupply.kernels.search.state import FRAME, OPEN_PLANE, State
from fastsupply.kernels.solve import CONTROLS, COVERS, Plan
from fastsupply.kernels.structs import aligned_zeros

# The units that `threats` and `reliefs` try out, counted from the end of the scenario's.
TRIAL_ENEMY, TRIAL_FRIEND = 0, 1
INITIAL_DEPTH = 65_536
SPARE_LOG = 1 << 15  # words; a line of play that needs more is undone by opposite moves
_MOST_OPENED = 14  # a move's two hexes and their neighbours


def _blank_parts(plan: Plan, units: int, depth: int) -> dict[str, Any]:
    """The fields that carry nothing from one move to the next, and an empty log."""
    strips, sizes = plan.strips, [len(net.hex) for net in plan.nets]
    flips = (len(sizes) + 2) * (_MOST_OPENED + sum(sizes))
    longest_move = 2 * (2 * (flips + 2) + sum(sizes) + strips.words)
    most_nodes = max(sizes, default=0)
    return {
        "plan": plan,
        "frames": np.empty(FRAME * (depth + INITIAL_DEPTH), np.int64),
        "depth": depth,
        "logged_depth": depth,
        "log": np.empty(longest_move + SPARE_LOG, np.int64),
        "logged": 0,
        "longest_move": longest_move,
        "flips": np.empty(flips, np.int32),
        "flipped": 0,
        "changed_units": np.empty(units + 1, np.int32),
        "changes": 0,
        "dirty": np.zeros(strips.words // 64 + 1, np.int64),
        "touched": np.empty(most_nodes, np.int32),
        "old_level": np.empty(most_nodes, np.int32),
        "node_flags": np.zeros(most_nodes, np.uint8),
        "queue": np.empty(1 << most_nodes.bit_length(), np.int32),
        "windows": aligned_zeros(2 * WINDOW),
        "spare_planes": np.zeros(0 if fits_halo(plan) else 2 * strips.size + WINDOW, np.int64),
    }


def new_state(supply: Supply, weights: NDArray[np.int64]) -> State:
    plan = supply._solver._plan
    strips, units = plan.strips, len(weights) + 2
    planes = np.concatenate([supply._open_and_sources, supply._planes])
    first_level = np.cumsum([(OPEN_PLANE + len(planes)) * strips.size, *(len(net.hex) for net in plan.nets)])
    memory = aligned_zeros(first_level[-1])
    memory[OPEN_PLANE * strips.size : first_level[0]] = planes.ravel()
    state = State(
        memory=memory,
        first_level=first_level,
        role=np.append(plan.role, np.array([CONTROLS, COVERS], np.uint8)),
        weight=np.append(weights, [0, 0]),
        hex=np.append(supply.position, [-1, -1]).astype(np.int32),
        slot=np.append(supply._slots, [strips.nowhere] * 2).astype(np.int32),
        first_unit=np.full(2 << units.bit_length(), -1, np.int32),
        next_unit=np.empty(units, np.int32),
        count=0,
        key=0,
        **_blank_parts(plan, units, 0),
    )
    moves.start(state)
    return state


def copy_state(state: State) -> State:
    memory = aligned_zeros(len(state.memory))
    memory[:] = state.memory
    copy = State(
        memory=memory,
        **{name: getattr(state, name) for name in ("first_level", "role", "weight", "count", "key")},
        **{name: getattr(state, name).copy() for name in ("hex", "slot", "first_unit", "next_unit")},
        **_blank_parts(state.plan, len(state.hex), state.depth),
    )
    copy.frames[: FRAME * state.depth] = state.frames[: FRAME * state.depth]
    return copy
