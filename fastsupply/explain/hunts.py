"""Runs the search of kernels/obstacles.py, and reads what it finds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import AnyOf, Marked
from fastsupply.explain.chart import starts_of
from fastsupply.explain.phrases import Efforts
from fastsupply.explain.scene import Scene
from fastsupply.kernels import obstacles as kernel

_FIRST_LABELS = 1 << 12
_WORK_A_LABEL = 64
_MOST_WIDE = 64  # hexes to change for one `any` or long `near`


class Obstacle(NamedTuple):
    """`area` must come to have `value` in `hex`, so that `guard` may hold in `site`. For links, `hex` is a link's number.

    `depth` counts the passages that lie between the unit and this one.
    """

    area: Area | Links
    hex: int
    value: int
    guard: Area
    site: int
    depth: int


class Trail(NamedTuple):
    """A way to a unit. `exits` are the passages from the unit back, each with the hex where the way leaves it."""

    obstacles: list[Obstacle]  # from the source outward
    exits: list[tuple[Area, int]]
    end: Area


def trails(
    scene: Scene,
    test: Area,
    hex: int,
    efforts: Efforts,
    *,
    most: int = 1,
    room: int = kernel.MOST_LABELS,
    **options: int,
) -> list[Trail]:
    """Up to `most` of the easiest ways to make a test hold in a hex. `options` are fields of `kernel.Hunt`.

    The search starts with little memory, and begins again with more until it has `room` for labels.
    """
    chart, size = scene.chart, _FIRST_LABELS
    usual = {"most_effort": kernel.MOST_EFFORT, "walker": -1, "toll": 0, "only_walks": 0, "seeks_relays": 0}
    counters = {"deed_count": 1, "label_count": 0, "heap_size": 0, "label": -1, "tolls": 0, "guard": 0, "site": 0}
    while True:
        deeds, labels = np.empty((size, kernel.DEED_WORDS), np.int64), np.empty((size, kernel.LABEL_WORDS), np.int64)
        deeds[0] = 0
        hunt = kernel.Hunt(
            maze=scene.maze,
            efforts=chart.efforts(efforts),
            test=chart.numbers[test],
            goals=np.empty(most, np.int64),
            deeds=deeds,
            labels=labels,
            table=np.zeros(2 * size, np.int32),
            heap=np.empty(2 * size + 2, np.int64),
            work=_WORK_A_LABEL * size,
            **usual | options | counters,
        )
        count = kernel.find_ways(hunt, hex)
        if hunt.work >= 0 or count or size >= room:
            found = (_read(scene, hunt, goal, efforts) for goal in hunt.goals[:count].tolist())
            return [trail for trail in found if trail is not None]
        size *= 8


def _read(scene: Scene, hunt: kernel.Hunt, goal: int, efforts: Efforts) -> Trail | None:
    chart, labels, left = scene.chart, hunt.labels, [goal]
    while left[-1] >= 0:
        left.append(labels.item(left[-1], kernel.CAME_FROM))
    depths = {label: depth for depth, label in enumerate(reversed(left))}
    places = (labels[label, : kernel.SPENT].tolist() for label in left[-2:0:-1])
    exits = [(chart.passages[hunt.walker if stage == kernel.WALK else stage], hex) for stage, hex in places]
    obstacles, deed, changed = list[Obstacle](), labels.item(goal, kernel.DEEDS), set[object]()
    while deed:
        node, hex, value, guard, site, label, _, deed = hunt.deeds[deed].tolist()
        area = chart.areas[node] if node < len(chart.areas) else chart.links[node - len(chart.areas)]
        if isinstance(area, AnyOf) and area in changed:
            continue
        changed.add(area)
        depth = -1 if label < 0 else depths[labels.item(label, kernel.CAME_FROM)]
        obstacle = Obstacle(area, hex, value, chart.areas[guard], site, depth)
        for inner in _inside(scene, obstacle, efforts) if area in chart.inverses else [[obstacle]]:
            if inner is None:
                return None
            obstacles += [each._replace(guard=obstacle.guard, site=site, depth=depth) for each in inner]
    return Trail(obstacles, exits, chart.areas[labels.item(goal, kernel.PLACE) % kernel.NODES])


def _inside(scene: Scene, wide: Obstacle, efforts: Efforts) -> Iterator[list[Obstacle] | None]:
    """What it takes to change an `any` or a long `near`, hex by hex. None is a hex that cannot be changed."""
    assert isinstance(wide.area, Area)
    test, bound = starts_of(wide.area)[0][1], getattr(wide.area, "bound", None)
    if wide.value:
        hexes = [next(scene.nearest(test.may_change, wide.hex)) if isinstance(test, Marked) else wide.hex]
    else:
        found = np.flatnonzero(scene.hexes_in(test))
        hexes = (found if bound is None else found[scene.grid.distance(found, wide.hex) <= bound]).tolist()
        test = scene.chart.inverses[wide.area]
    for hex in hexes:
        ways = trails(scene, test, hex, efforts) if len(hexes) <= _MOST_WIDE else []
        yield ways[0].obstacles if ways else None
