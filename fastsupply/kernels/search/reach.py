"""Where one unit of a search can go."""

from fastsupply.kernels.compiler import call, entry, inline
from fastsupply.kernels.search.state import LineState, Mover


@inline
def mover_at(line: LineState, costs: int, unit: int) -> int:
    """The index among the line's movers of this unit's mover for a cost table, or -1 if the table is not ready."""
    size = len(line.first_state) * line.mover_sides
    if not 0 <= costs < len(line.mover_of) // size:
        return -1
    return line.mover_of[costs * size + line.weather * line.mover_sides + line.mover_side[unit]]


@entry
def reach(line: LineState, mover: Mover, unit: int, limit: int, stop_in_zones: int, with_routes: int) -> int:
    """As `march`, in the line's present state."""
    run = mover.state.run
    if mover.state.seen != line.changes:
        call(line.catch_up, (line, mover.state, 0))
    return call(mover.march, (mover.marcher, run, run.slots[unit], limit, stop_in_zones, with_routes))
