"""Results of a batch that take more than a solve: planes that hold costs, and where a unit can go."""

from fastsupply.kernels.compiler import call, linked
from fastsupply.kernels.heap import push
from fastsupply.kernels.lists import Graph, Lists
from fastsupply.kernels.marches import Marcher
from fastsupply.kernels.planes import bit_at, slot_of, unpack_planes
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import bits_of_single

_ONE = 0x3F800000
_INFINITY = 0x7F800000


class CostSearch(Struct):
    """One of the searches of which a plane holds the least."""

    plane: int  # its place in the result, or -1 if it only gives the next search its seeds
    onward: int  # for that, the next search's prices in a price of 1
    seeding: int  # and the plane of the hexes where that may start
    graph: Graph
    lists: Lists
    numerator: int  # of a price of 1
    denominator: int


class CostPlanes(Struct):
    is_cost: U8  # by plane of the result. The others are the kept ones, in order.
    searches: list[CostSearch]
    find_costs: int
    hexes: U8  # room for one plane


class Floats(Struct):
    bits: I32  # [world, plane, hex]


@linked
def write_costs(planes: CostPlanes, out: Floats, run: Run, kept: I64, world: int) -> None:
    hexes, done = run.strips.hexes, 0
    results = part(out.bits, world, hexes * len(planes.is_cost))
    for number in range(len(planes.is_cost)):
        result = part(results, number, hexes)
        if planes.is_cost[number]:
            for hex in range(hexes):
                result[hex] = _INFINITY
            continue
        unpack_planes(run.strips, part(kept, done, run.strips.size), planes.hexes)
        done += 1
        for hex in range(hexes):
            result[hex] = _ONE * planes.hexes[hex]
    for index in range(len(planes.searches)):
        search = planes.searches[index]
        lists, following = search.lists, planes.searches[index + (search.plane < 0)].lists
        call(planes.find_costs, (search.graph, lists, run))
        lists.seeded = 0
        for number in range(len(lists.heads)):
            for at in range(lists.firsts[number], lists.tails[number]):
                node = lists.nodes[at]
                cost = (lists.best[node] >> 1) - 1 if node < hexes else -1
                if cost >= 0 and search.plane >= 0:
                    result = part(results, search.plane, hexes)
                    result[node] = min(
                        result[node], bits_of_single(float(cost) * search.numerator / search.denominator)
                    )
                elif cost >= 0 and bit_at(plane(run, search.seeding), slot_of(run.strips, node)):
                    following.seeded = push(following.seeds, following.seeded, cost * search.onward, node)
                lists.best[node] = 0


class Moves(Struct):
    # By world.
    units: I64
    limits: I64  # in the marcher's prices
    stop_in_zones: int
    march: int
    masks: U8  # [world, hex]


@linked
def write_moves(marcher: Marcher, moves: Moves, run: Run, kept: I64, world: int) -> None:
    mask, slot = part(moves.masks, world, run.strips.hexes), run.slots[moves.units[world]]
    for hex in range(len(mask)):
        mask[hex] = 0
    for at in range(call(moves.march, (marcher, run, slot, moves.limits[world], moves.stop_in_zones, 0))):
        mask[marcher.found[at]] = 1
