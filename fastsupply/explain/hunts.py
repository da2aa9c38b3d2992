"""Runs the search of kernels/obstacles.py, and reads what it finds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import AnyOf, Marked
from fastsupply.explain.chart import starts_of
from fastsupply.explain.phrases import Efforts
from fastsupply.explain.situation import Situation
from fastsupply.kernels import obstacles as kernel

_FIRST_LABELS = 1 << 15
_WORK_A_LABEL = 64
_MOST_WIDE = 64  # hexes to change for one `any` or long `near`


class Obstacle(NamedTuple):
    """`area` must come to have `value` in `hex`, so that `guard` may hold in `site`. For links, `hex` is a link's number."""

    area: Area | Links
    hex: int
    value: int
    guard: Area
    site: int


class Approach(NamedTuple):
    """A way to a unit, from the source outward.

    Each of its `parts` is a passage, the hex where the way starts it, and its obstacles. The last part has no passage.
    """

    parts: list[tuple[Area | None, int, list[Obstacle]]]

    @property
    def obstacles(self) -> list[Obstacle]:
        return [obstacle for _, _, obstacles in self.parts for obstacle in obstacles]


def _hunt(now: Situation, test: Area, hex: int, efforts: Efforts, most: int, room: int, **options: int) -> kernel.Hunt:
    """Search with little memory, and begin again with more until it has `room` for labels. `goals` are what it found."""
    size = _FIRST_LABELS if test in now.chart.last_legs else 1 << 8
    fields = {"maze": now.maze, "efforts": now.chart.efforts(efforts), "test": now.chart.numbers[test]}
    while True:
        deeds, labels = np.empty((size, kernel.DEED_WORDS), np.int64), np.empty((size, kernel.LABEL_WORDS), np.int64)
        deeds[0] = 0
        hunt = kernel.Hunt.partly(
            goals=np.empty(most, np.int64),
            deeds=deeds,
            labels=labels,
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


def easiest(
    now: Situation, test: Area, hex: int, efforts: Efforts, *, room: int = kernel.MOST_LABELS, **options: int
) -> Approach | None:
    """The easiest way to make a test hold in a hex, if there is one. `options` are fields of `kernel.Hunt`."""
    chart, hunt = now.chart, _hunt(now, test, hex, efforts, 1, room, **options)
    if not len(hunt.goals):
        return None
    _, _, _, deed, _, label = hunt.labels[hunt.goals.item()].tolist()
    parts: dict[int, tuple[Area | None, int, list[Obstacle]]] = {}  # by the label at which the search came to each
    while label >= 0:
        stage, start, _, _, _, label = hunt.labels[label].tolist()
        parts[label] = chart.passages[hunt.walker if stage == kernel.WALK else stage], start, []
    parts[-2] = None, hex, []
    changed = set[Area]()
    while deed:
        node, place, value, guard, site, came_from, _, deed = hunt.deeds[deed].tolist()
        obstacle = Obstacle(area := chart.nodes[node], place, value, chart.areas[guard], site)
        if area not in chart.inverses:
            parts[came_from][2].append(obstacle)
        elif area not in changed:
            changed |= {area} if isinstance(area, AnyOf) else set()
            for inner in _inside(now, obstacle, efforts):
                if inner is None:
                    return None
                parts[came_from][2].extend(each._replace(guard=obstacle.guard, site=site) for each in inner.obstacles)
    return Approach(list(parts.values()))


def _inside(now: Situation, wide: Obstacle, efforts: Efforts) -> Iterator[Approach | None]:
    """What it takes to change an `any` or a long `near`, hex by hex. None is a hex that cannot be changed."""
    assert isinstance(wide.area, Area)
    test, bound = starts_of(wide.area)[0][1], getattr(wide.area, "bound", None)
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


def relay_hexes(now: Situation, test: Area, hex: int, most: int) -> NDArray[np.int64]:
    """Pairs of a node of friendly units and a hex, such that one of those units there would make a test hold."""
    hunt = _hunt(now, test, hex, {"move": 1}, most, kernel.MOST_LABELS, most_effort=1)
    deeds = hunt.labels[hunt.goals, kernel.DEEDS]
    pairs = hunt.deeds[deeds[deeds > 0], : kernel.VALUE]
    return pairs[pairs[:, kernel.NODE] < len(now.chart.areas)]  # the others are links that are open already
