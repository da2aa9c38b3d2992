"""A line of play, and the solved positions that follow it.

All that a change does to a `State`, bar the units' lists and the markers' bits, lies in its run's memory, whose planes
depend on the position alone and not on the moves that led there. So a change can be undone either by the log, which is
quick, or by the opposite change, which lets the log be dropped.
"""

from fastsupply.kernels.lists import Graph, Lists
from fastsupply.kernels.markers import MarkerPlanes
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.run import Run
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.structs import Struct, Variable

# The words of a *record*, which is one change. After them come, for each side, the log's length and the count before it.
KIND, WHICH, PLACE, OLD, JOINED, RECORD = range(6)
# A MOVE takes the unit WHICH to a PLACE. SET and CLEAR change a marker in one. The WEATHER becomes WHICH.
MOVE, SET, CLEAR, WEATHER, NO_CHANGE = range(5)


class State(Struct):
    """One side's supply in one weather."""

    shared = ("weight", "read", "carrier", "family", "riders", "read_planes", "labelled", "fresh")
    unset = ("changed_units",)

    run: Run
    marks: MarkerPlanes
    # By unit. After the scenario's come the trial units of `threats` and the like. `run.slots` says where each stands,
    # which for a rider may be where its carrier does.
    hex: I32
    weight: I64
    read: I32  # the plane that says whether it is supplied
    roles: I64  # `role_words` words of bits. Bit n stands for plane n, and bit 0 wakes stages that read units directly.
    role_words: int
    carrier: I32  # or -1
    family: I32  # [unit, 2]: for a carrier, the part of `riders` that may come with it
    riders: I32
    read_planes: I32
    labelled: I32  # the stages that keep labels
    fresh: I64  # the words of memory that say whether labels are fresh
    # The units in each hex, as the chains of a hash table; -1 ends a chain.
    first_unit: I32
    next_unit: I32
    count: Variable
    longest_move: int  # the most words that one change can add to the log
    most_repairs: int  # for more changes than this, a fresh solve is quicker
    # What the change in hand has done.
    moved_roles: I64
    changed_units: I32
    changes: Variable
    # For a fresh solve.
    job: SolveJob
    supplied: U8
    solve: int


class Mover(Struct):
    """How one side's units move, by one cost table in one weather. Its state catches up only when it is asked."""

    shared = ("free", "stopping")
    unset = ("found",)

    state: State
    seen: Variable  # the line's `turns` when the state last caught up
    free: Graph
    stopping: Graph  # the graph on which no step leaves a zone of control
    lists: Lists
    # A price of 1 is `numerator / denominator` movement points.
    numerator: int
    denominator: int
    reached: I64  # a bit a hex; zero between searches
    found: I64


class LineState(Struct):
    shared = ("strips", "markers", "first_state", "mover_of", "mover_side")
    unset = ("records",)

    strips: Strips  # of any state, for the map's geometry
    sides: int
    hex: I64  # by unit
    markers: I64  # as a `MarkerPlanes.table`
    marks: I64  # as `MarkerPlanes.bits`
    weather: Variable
    key: Variable
    count: Variable  # of all its sides
    turns: Variable  # counts pushes and pops
    states: list[State]  # by weather that is ready, and side
    first_state: I64  # by weather, or -1
    first: Variable  # of the present weather
    # A push is one record, and any more that are JOINED to it. Those below `logged_top` have lost their part of the log.
    records: I64
    top: Variable
    logged_top: Variable
    depth: Variable
    movers: list[Mover]
    mover_of: I64  # [cost table, weather, `mover_side`], or -1
    mover_side: I32  # by unit
    mover_sides: int
    # The addresses of kernels, so that each is compiled once, and never in users' code.
    change: int
    catch_up: int
    refresh: int
    play: int
    push: int
    pop: int
    reach: int
