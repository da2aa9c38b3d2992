"""A line of play, and the solved positions that follow it.

All that a change does to a `State`, bar the units' lists and the markers' bits, lies in its run's memory, whose planes
depend on the position alone and not on the moves that led there. So a change can be undone either by the log, which is
quick, or by the opposite change, which lets the log be dropped.
"""

from fastsupply.kernels.marches import Marcher
from fastsupply.kernels.margins import Scorer
from fastsupply.kernels.markers import MarkerPlanes
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.run import Run
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.structs import Struct, Variable

# The words of a *record*, which is one change. After them come, for each side, the log's length and the count before it.
KIND, WHICH, PLACE, OLD, JOINED, RECORD = range(6)
# A MOVE takes the unit WHICH to a PLACE, and a FORM gives it the form of that number. SET and CLEAR change a marker in
# a place. The WEATHER becomes WHICH.
MOVE, FORM, SET, CLEAR, WEATHER, NO_CHANGE = range(6)
# The words of a *form*, which is a unit with some values for its properties. The first forms are the scenario's units.
FORM_UNIT, FORM_MODEL, FORM_KEY, FORM_WORDS = range(4)
JOURNAL = 64  # how many of the latest changes a line remembers, for the states that catch up


class Tallies(Struct):
    """What a gauge counts."""

    shared = ("planes", "watched", "layers")

    planes: I32  # [model, grade]: where it passes that grade's test
    watched: I32  # those that can change
    grade: I32  # by unit, or -1
    counts: I64  # the weight of the units with no grade, and then with each
    layers: I32
    sizes: I64


class State(Struct):
    """One side's supply in one weather."""

    shared = ("weight", "carrier", "family", "riders", "read_planes", "labelled", "fresh")
    unset = ("changed_units",)

    run: Run
    marks: MarkerPlanes
    # By unit. After the scenario's come the trial units of `threats` and the like. `run.slots` says where each stands,
    # which for a rider may be where its carrier does.
    hex: I32
    weight: I64
    # As in the roster, for the model that the unit now has.
    read: I32
    roles: I64
    role_words: int
    carrier: I32  # or -1
    family: I32  # [unit, 2]: for a carrier, the part of `riders` that may come with it
    riders: I32
    read_planes: I32
    labelled: I32  # the stages that keep labels
    fresh: I64  # the words of memory that say whether labels are fresh
    count: Variable
    seen: Variable  # the line's `changes` when the state last caught up
    tallies: Tallies
    tally: int  # the kernel that keeps those, or 0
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

    state: State
    marcher: Marcher
    march: int


class Gauge(Struct):
    shared = ("for_slack", "for_shortfall", "for_cost")

    state: State
    scorer: Scorer
    score: int  # that kernel's address
    denominator: int  # of a score
    # Where each recipe starts, or -1 if there is none.
    for_slack: I32  # by model
    for_shortfall: I32
    for_cost: I32  # by layer


class LineState(Struct):
    shared = ("strips", "markers", "first_state", "mover_of", "mover_side", "side_of", "forms")
    unset = ("records", "listed")

    strips: Strips  # of any state, for the map's geometry
    sides: int
    hex: I64  # by unit
    side_of: I32  # by unit, its place among the sides, or -1
    form: I32  # by unit; empty until one may change
    forms: I64
    markers: I64  # as a `MarkerPlanes.table`
    marks: I64  # as `MarkerPlanes.bits`
    weather: Variable
    key: Variable
    count: Variable  # of all its sides
    changes: Variable  # counts the records that have been played or taken back
    journal: I64  # a ring of their kinds, WHICH and PLACE
    states: list[State]  # by weather that is ready, and side
    first_state: I64  # by weather, or -1
    first: Variable  # of the present weather
    # A push is one record, and any more that are JOINED to it. Those below `logged_top` have lost their part of the log.
    records: I64
    top: Variable
    logged_top: Variable
    depth: Variable
    listed: I64  # room for every unit
    movers: list[Mover]
    mover_of: I64  # [cost table, weather, `mover_side`], or -1
    mover_side: I32  # by unit
    mover_sides: int
    # Python may add the gauges while a user's compiled function runs, so only `ask` may read them.
    gauges: list[Gauge]  # as `states`
    ask: Variable  # that kernel's address, or 0 until there are gauges
    owner: Variable  # the address of the Python search
    call_owner: int  # a C function that takes that, and the arguments of `ask`
    # The addresses of kernels, so that each is compiled once, and never in users' code.
    change: int
    catch_up: int
    refresh: int
    play: int
    push: int
    pop: int
    reach: int
