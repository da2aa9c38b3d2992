"""Hexsides for rivers that a file runs through the centres of hexes.

Each step of a river becomes an unbroken run of sides of its two hexes. In each hex, all the corners that those runs
reach are then joined along that hex's own sides. So the hexsides are the river, pushed aside within its own hexes,
and they part every two other hexes that it parts.

Side d of a hex faces direction d, and runs from its corner d to its corner d + 1.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import combinations, groupby, pairwise

from fastsupply.board.counting import Place
from fastsupply.formats.imports.draft import Draft, Step


def _either_way(first: Place, second: Place) -> Step:
    return (first, second) if first < second else (second, first)


class River:
    """One hexside feature. `sides` starts with those that the file gives as hexsides."""

    def __init__(self, draft: Draft, sides: Iterable[Step]) -> None:
        self._draft = draft
        self.drawn = {_either_way(*side) for side in sides}
        self.sides = set(self.drawn)
        self.corners: dict[Place, set[int]] = defaultdict(set)  # to be joined, in each hex that it runs through
        self.ends: set[Place] = set()
        self.bed: set[Step] = set()  # the steps of its courses

    def _on_map(self, sides: Iterable[Step]) -> int:
        return sum(min(map(self._draft.index, side)) >= 0 for side in sides)

    def _left_bank(self, path: Sequence[Place]) -> tuple[list[Step], list[tuple[Place, int]]]:
        sides, corners = [], []
        for at, place in enumerate(path):
            around = self._draft.around(place)
            back = around.index(path[at - 1]) if at else around.index(path[1]) - 2
            onward = around.index(path[at + 1]) if at + 1 < len(path) else back + 2
            sides += [_either_way(place, around[(back + turn) % 6]) for turn in range(1, (onward - back) % 6)]
            corners += [(place, (back + 1) % 6), (place, onward % 6)]
        return sides, corners

    def _is_new(self, step: Step) -> bool:
        """Adds the step to the bed, if it is not there already."""
        is_new = _either_way(*step) not in self.bed
        self.bed.add(_either_way(*step))
        return is_new

    def add_courses(self, paths: Iterable[Sequence[Place]]) -> None:
        """A stretch that several paths share is laid once, by the longest. Laid from each end, it would have two banks."""
        for path in sorted(paths, key=len, reverse=True):
            for is_new, group in groupby(pairwise(path), self._is_new):
                if is_new:
                    steps = list(group)
                    self._add_stretch([steps[0][0], *(there for _, there in steps)])

    def _add_stretch(self, path: Sequence[Place]) -> None:
        """Along its left bank, unless all of that is off the map."""
        sides, corners = self._left_bank(path)
        if not self._on_map(sides):
            sides, corners = self._left_bank(path[::-1])
        self.sides.update(sides)
        self.ends.update((path[0], path[-1]))
        for place, corner in corners:
            self.corners[place].add(corner)

    def run_to_edge(self, place: Place) -> None:
        """From a hex at the map's edge. `close_gaps` then lays the hexsides."""
        around = self._draft.around(place)
        self.corners[place].add(next(side for side, other in enumerate(around) if self._draft.index(other) < 0))

    def _between_corners(self, hexes: Collection[Place], corner: int) -> list[Step]:
        """The sides from this corner of each hex to the same corner of its neighbours among `hexes`."""
        sides = []
        for place in hexes:
            around = self._draft.around(place)
            around = around[corner:] + around[:corner]
            # Where three hexes all touch, a third link would only put a ring round one of them.
            if around[1] in hexes and around[0] not in hexes:
                sides += [(place, around[0]), (around[1], around[0])]
            if around[2] in hexes:
                sides += [(place, around[0]), (place, around[1])]
            if around[3] in hexes:
                sides += [(place, around[5]), (place, around[4])]
        return [_either_way(*side) for side in sides]

    def _mouths(self, hexes: Collection[Place], is_shore: Callable[[Place], bool]) -> Iterable[tuple[Place, int]]:
        """A hex and its side for each stretch of shore that the river touches, at a loose end if there is one."""
        around = self._draft.around
        contacts = {
            (place, other) for place in hexes for other in around(place) if other not in hexes and is_shore(other)
        }
        for start in sorted(contacts, key=lambda pair: (sum(other in hexes for other in around(pair[0])), pair)):
            if start not in contacts:
                continue
            yield start[0], around(start[0]).index(start[1])
            contacts.remove(start)
            stretch = [start]
            for place, shore in stretch:
                for third in set(around(place)) & set(around(shore)):
                    stretch += (found := contacts & {(place, third), (third, shore)})
                    contacts -= found

    def add_painted(self, hexes: Collection[Place], is_shore: Callable[[Place], bool]) -> None:
        """Painting cannot go past the map's edge or into the sea, so the river is carried on to any that it touches."""
        choices = {corner: self._between_corners(hexes, corner) for corner in (0, 3)}
        corner = max(choices, key=lambda corner: self._on_map(set(choices[corner])))
        self.sides.update(choices[corner])
        for place in hexes:
            self.corners[place].add(corner)
        for place, side in self._mouths(hexes, is_shore):
            self.corners[place].add(side if (side - corner) % 6 < 3 else (side + 1) % 6)


def _join(draft: Draft, place: Place, rivers: Sequence[River], beside: Sequence[River], owner: River) -> None:
    """Give `owner` the fewest sides of a hex that join the rivers' corners, and any that drawn rivers reach."""
    around = draft.around(place)
    sides = [_either_way(place, other) for other in around]
    corners = set[int]().union(*(river.corners[place] for river in rivers))
    for drawn in (river.drawn for river in beside if river.drawn):
        spokes = (_either_way(around[corner - 1], around[corner]) for corner in range(6))
        corners |= {at for at, spoke in enumerate(spokes) if not drawn.isdisjoint((spoke, sides[at - 1], sides[at]))}
    open_sides = [
        min(map(draft.index, side)) >= 0 and not any(side in river.sides for river in (*rivers, *beside))
        for side in sides
    ]
    ring = [*sorted(corners), min(corners) + 6]
    gaps = [[sides[side % 6] for side in range(*ends) if open_sides[side % 6]] for ends in pairwise(ring)]
    for gap in sorted(gaps, key=len)[:-1]:
        owner.sides.update(gap)


def close_gaps(draft: Draft, rivers: Sequence[River], waters: Sequence[River]) -> None:
    """Each river is made whole by itself, and then with any other that it meets, by lengthening the one that ends.

    Of the features that the file gives as hexsides, only `waters` are joined to rivers of another name.
    """
    meeting = defaultdict(list)
    for river in rivers:
        for place in river.corners:
            _join(draft, place, [river], [river], river)
            meeting[place].append(river)
    drawn = [water for water in waters if water.drawn]
    for place, here in meeting.items():
        if len(here) > 1 or drawn:
            _join(draft, place, here, drawn, max(here, key=lambda river: place in river.ends))


def ends_short_of_the_edge(draft: Draft, river: River, rivers: Collection[River]) -> list[Place]:
    """The hexes at the map's edge in which a course has a loose end, and where no river's hexsides reach that edge."""

    def is_open(place: Place) -> bool:
        around = draft.around(place)
        at_edge = [(around[side - 1], around[side]) for side in range(6)]
        at_edge = [pair for pair in at_edge if min(map(draft.index, pair)) < 0]
        sides = {_either_way(*side) for pair in at_edge for side in combinations((place, *pair), 2)}
        return bool(sides) and all(sides.isdisjoint(each.sides) for each in rivers)

    def is_loose(place: Place) -> bool:
        return sum(any(_either_way(place, other) in each.bed for each in rivers) for other in draft.around(place)) == 1

    return [place for place in sorted(river.ends) if draft.index(place) >= 0 and is_loose(place) and is_open(place)]


def _neighbours(pairs: Iterable[Step]) -> dict[Place, set[Place]]:
    across = defaultdict[Place, set[Place]](set)
    for first, second in pairs:
        across[first].add(second)
        across[second].add(first)
    return across


def courses_of(pairs: Iterable[Step]) -> list[list[Place]]:
    """Paths that take each of these steps once, from loose ends where there are any."""
    across = _neighbours(pairs)
    paths = []
    for start in sorted(across, key=lambda place: (len(across[place]) != 1, place)):
        while across[start]:
            path = [start]
            while across[path[-1]]:
                path.append(min(across[path[-1]]))
                across[path[-2]].remove(path[-1])
                across[path[-1]].remove(path[-2])
            paths.append(path)
    return paths


def first_rung(draft: Draft, pairs: Sequence[Step]) -> Step | None:
    """A hexside that shares a hex with another but touches none, as the steps of a path through hexes do."""
    across = _neighbours(pairs)

    def is_rung(first: Place, second: Place) -> bool:
        others = (across[first] | across[second]) - {first, second}
        return bool(others) and others.isdisjoint(set(draft.around(first)) & set(draft.around(second)))

    return next((pair for pair in pairs if min(map(draft.index, pair)) >= 0 and is_rung(*pair)), None)
