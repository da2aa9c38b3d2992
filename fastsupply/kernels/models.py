"""A solve in which units have changed. Each takes its roles, and the plane that it reads, from its *model*.

A model is any unit of the program, which may have spare ones that are never on the map.
"""

from fastsupply.kernels.compiler import entry
from fastsupply.kernels.planes import clear_words, fetch_halos, set_bit
from fastsupply.kernels.run import PASS, plane, run_passes
from fastsupply.kernels.solve import SolveJob, keep_planes
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.units import locate_units, passes_test, seat_riders
from fastsupply.kernels.vectors import lowest_bit, without_lowest


@entry
def solve_changed(job: SolveJob, hexes: I64, slots: I32, kept: I64, supplied: U8) -> bool:
    """As `solve`, with each unit's model in the run."""
    run, roster, strips = job.run, job.roster, job.run.strips
    in_range = locate_units(strips, hexes, slots, 0, len(hexes))
    seat_riders(roster, slots, strips.nowhere)
    for index in range(len(roster.roles)):
        clear_words(plane(run, roster.roles[index].plane), 0, strips.size)
    for word in range(roster.role_words):
        for unit in range(len(hexes)):
            roles = roster.roles_of[run.model[unit] * roster.role_words + word] & ~int(word == 0)
            while roles:
                set_bit(plane(run, 64 * word + lowest_bit(roles)), slots[unit])
                roles = without_lowest(roles)
    for index in range(len(roster.roles)):
        role = roster.roles[index]
        for at in range(0, len(role.halo_tiles), 2):
            fetch_halos(strips, plane(run, role.plane), role.halo_tiles[at], role.halo_tiles[at + 1])
    run_passes(run, 0, len(run.passes) // PASS, slots)
    for unit in range(len(hexes)):
        supplied[unit] = passes_test(run, roster.read_by[run.model[unit]], unit, slots[unit])
    keep_planes(job, kept, 0, 1)
    return in_range
