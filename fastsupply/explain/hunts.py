"""Runs the search of kernels/obstacles.py, and reads what it finds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import AnyOf, Holding, Marked
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.chart import starts_of
from fastsupply.explain.phrases import Efforts
from fastsupply.explain.situation import Situation
from fastsupply.kernels import obstacles as kernel

SMALL_SEARCH = 1 << 15  # labels, which is the room that a search begins with
_WORK_A_LABEL = 64
_MOST_WIDE = 64  # hexes to change for one `any` or long `near`


class Obstacle(NamedTuple):
    """`area` must come to have `value` in `hex`, so that `guard` may hold in `site`. For links, `hex` is a link's number."""

    area: Area | Links
    hex: int
    value: int
    guard: Area
    site: int


class Section(NamedTuple):
    """One passage of a route, from the hex `start`. The last section has no passage, and is the unit's own hex."""

    passage: Area | None
    start: int
    obstacles: list[Obstacle]


Route = list[Section]  # a blocked path to a unit, from the source outward


def obstacles_on(route: Route) -> list[Obstacle]:
    return [obstacle for section in route for obstacle in section.obstacles]


def _hunt(now: Situation, test: Area, hex: int, efforts: Efforts, most: int, room: int, **options: int) -> kernel.Hunt:
    """Search for up to `most` goals. A search that runs out of memory begins again with more, up to `room` labels."""
    size = SMALL_SEARCH if test in now.chart.last_legs else 1 << 8
    fields = {"maze": now.maze, "efforts": now.chart.efforts(efforts), "test": now.chart.numbers[test]}
    while True:
        deeds = np.empty((size, kernel.DEED_WORDS), np.int64)
        deeds[0] = 0
        hunt = kernel.Hunt.partly(
            goals=np.empty(most, np.int64),
            deeds=deeds,
            labels=np.empty((size, kernel.LABEL_WORDS), np.int64),
            table=np.zeros(2 * size, np.int32),
            heap=np.empty(2 * size + 2, np.int64),
            work=_WORK_A_LABEL * size,
            **{"most_effort": kernel.MOST_EFFORT, "walker": -1} | options | fields,
        )
        count = kernel.find_ways(hunt, hex)
        if hunt.work >= 0 or count or size >= room:
            hunt.goals = hunt.goals[:count]
            return hunt
        size = min(8 * size, room)


def easiest(now: Situation, test: Area, hex: int, efforts: Efforts, **options: int) -> Route | None:
    """The easiest route that would make a test hold in a hex. `options` are `room`, or fields of `kernel.Hunt`."""
    chart = now.chart
    hunt = _hunt(now, test, hex, efforts, 1, options.pop("room", kernel.MOST_LABELS), **options)
    if not len(hunt.goals):
        return None
    _, _, _, deed, _, label = hunt.labels[hunt.goals.item()].tolist()
    sections: dict[int, Section] = {}  # by the number that a deed's PART gives
    while label >= 0:
        stage, start, _, _, _, label = hunt.labels[label].tolist()
        sections[label] = Section(chart.passages[hunt.walker if stage == kernel.WALK else stage], start, [])
    sections[-2] = Section(None, hex, [])
    changed = set[Area]()  # an `any` changes once for the whole map
    while deed:
        node, place, value, guard, site, section, _, deed = hunt.deeds[deed].tolist()
        obstacle = Obstacle(area := chart.nodes[node], place, value, chart.areas[guard], site)
        if area not in chart.inverses:
            sections[section].obstacles.append(obstacle)
        elif area not in changed:
            changed |= {area} if isinstance(area, AnyOf) else set()
            for inner in _inside(now, obstacle, efforts):
                if inner is None:
                    return None
                obstacles = (each._replace(guard=obstacle.guard, site=site) for each in obstacles_on(inner))
                sections[section].obstacles.extend(obstacles)
    return list(sections.values())


def _inside(now: Situation, wide: Obstacle, efforts: Efforts) -> Iterator[Route | None]:
    """What it takes to change an `any` or a long `near`, hex by hex. None is a hex that cannot be changed."""
    assert isinstance(wide.area, Area)
    test = starts_of(wide.area)[0][1]
    bound = wide.area.bound if isinstance(wide.area, Reached) else None
    if wide.value:
        hexes = [next(now.nearest(test.may_change, wide.hex)) if isinstance(test, Marked) else wide.hex]
    else:
        found = np.flatnonzero(now.hexes_in(test))
        hexes = (found if bound is None else found[now.grid.distance(found, wide.hex) <= bound]).tolist()
        test = now.chart.inverses[wide.area]
    return (easiest(now, test, hex, efforts) if len(hexes) <= _MOST_WIDE else None for hex in hexes)


def idle_starts(now: Situation, passage: Area, hex: int, most: int) -> list[tuple[int, Area]]:
    """The relays and other special starts from which a passage would reach a hex if they were fed, nearest first."""
    hunt = _hunt(now, passage, hex, {}, most, kernel.MOST_LABELS, seeks_relays=1)
    goals = hunt.labels[hunt.goals]
    areas = map(now.chart.areas.__getitem__, (goals[:, kernel.PLACE] % kernel.NODES).tolist())
    return list(zip(hunt.labels[goals[:, kernel.CAME_FROM], kernel.PLACE].tolist(), areas, strict=True))


def relay_moves(now: Situation, test: Area, hex: int, units: NDArray[np.intp], most: int) -> Iterator[tuple[int, int]]:
    """Pairs of one of these units and a hex where it would make a test hold, with the shortest move first."""
    hunt = _hunt(now, test, hex, {"move": 1}, most, kernel.MOST_LABELS, most_effort=1)
    deeds = hunt.labels[hunt.goals, kernel.DEEDS]
    nodes, hexes = hunt.deeds[deeds[deeds > 0], : kernel.VALUE].T
    fits = np.zeros((len(nodes), len(units)), bool)
    for node in set(nodes.tolist()):
        if isinstance(area := now.chart.nodes[node], Holding):  # other deeds only note a link that is open already
            fits[nodes == node] = area.units[units]
    ends, movers = np.nonzero(fits)
    shortest = now.grid.distance(now.stations[units[movers]], hexes[ends]).argsort(kind="stable")
    return ((units.item(movers[at]), hexes.item(ends[at])) for at in shortest)
