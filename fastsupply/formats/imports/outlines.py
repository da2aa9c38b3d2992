"""Lines and areas drawn freely over the hexes.

A point is a complex number. Its real part counts lines of hexes, and its imaginary part counts hexes along them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import Place
from fastsupply.errors import ScenarioError
from fastsupply.formats.imports.draft import Draft, Line, Step
from fastsupply.lazy import cached

MAX_FILLED = 100_000_000  # hexes, over all areas
_MAX_COMPARISONS = 5_000_000
_CENTRAL = 0.3  # a point this near a hex's centre is not on its side, which is 0.5 away
_NEAR = 0.25  # less than half a hexside, so a gap of one hexside is never closed
_GRAZE = 1e-3
_LINES_APART = 3**0.5 / 2


def _true(point: complex) -> complex:
    """In a measure in which all neighbours are 1 apart."""
    return complex(point.real * _LINES_APART, point.imag)


def _dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


def _turns_left(a: complex, b: complex, c: complex) -> bool:
    return ((b - a).conjugate() * (c - a)).imag > 0


class Lattice:
    """`flat` is the length of a hex's sides that cross its line, in lines: 2/3 for a regular hex, and 0 for a diamond."""

    def __init__(self, draft: Draft, flat: float) -> None:
        self.draft, self._filled = draft, 0
        half = min(max(flat, 0), 1) / 2
        towards = [self.centre(other) - self.centre((0, 0)) for other in draft.around((0, 0))]
        # By direction. A point is inside that side if its offset from the centre gives a dot product below 1.
        self._normals = [
            complex(way.real, 4 * way.imag * (1 - 2 * half)) / (1 - half) if way.real else 2 * way for way in towards
        ]

    def _by_line(self, first: int, second: int) -> tuple[int, int]:
        return (first, second) if self.draft.grid.flat_top else (second, first)

    def centre(self, place: Place) -> complex:
        line, along = self._by_line(*place)
        return complex(line, along + 0.5 * ((line + self.draft.grid.first_line_shifted) & 1))

    def place(self, point: complex) -> Place:
        """The hex that holds a point. One on the map wins a tie."""

        def depth(place: Place) -> tuple[float, bool]:
            offset = point - self.centre(place)
            return round(max(_dot(normal, offset) for normal in self._normals), 9), self.draft.index(place) < 0

        guess = self._by_line(round(point.real), round(point.imag))
        return min([guess, *self.draft.around(guess)], key=depth)

    def is_central(self, point: complex) -> bool:
        return abs(_true(self.centre(self.place(point)) - point)) < _CENTRAL

    def _aside(self, way: complex) -> complex:
        """A nudge for a segment that runs along a hexside: towards the lower direction of the two that it lies between."""
        across = way * (-1j if self.draft.grid.flat_top else 1j) / abs(way) * 1e-7
        last, first = (_dot(self._normals[side], way) for side in (5, 0))
        return -across if min(last, first) >= max(_dot(normal, way) for normal in self._normals[1:5]) else across

    def passed(self, start: complex, end: complex) -> list[Place]:
        """The hexes that a segment passes through, in order."""
        path, goal, way = [self.place(start)], self.place(end), end - start
        if path[0] == goal:
            return path
        start, entered = start + self._aside(way), -math.inf
        exits = [(side, normal, speed) for side, normal in enumerate(self._normals) if (speed := _dot(normal, way)) > 0]
        while path[-1] != goal:
            offset = start - self.centre(path[-1])
            time, side = min(((1 - _dot(normal, offset)) / speed, side) for side, normal, speed in exits)
            if time >= 1:
                break
            ahead = self.draft.around(path[-1])[side]
            if len(path) > 1 and (time - entered) * abs(way) < _GRAZE and ahead in self.draft.around(path[-2]):
                path.pop()
            path.append(ahead)
            entered = time
        while path[-1] != goal:  # the segment ends on a hexside, and the nudge has left it in the hex next door
            around = self.draft.around(path[-1])
            path.append(min(around, key=lambda place: abs(_true(self.centre(place) - self.centre(goal)))))
        return path

    def straightened(self, start: complex, end: complex, passed: list[Place]) -> list[Place]:
        """Without the hexes whose corners a segment only clips, which would make a straight road longer than it is."""

        def offset(at: int) -> float:
            return abs(((end - start).conjugate() * (self.centre(passed[at]) - start)).imag)

        before, after = list(range(-1, len(passed) - 1)), list(range(1, len(passed) + 1))
        dropped = set()
        for at in sorted(range(1, len(passed) - 1), key=offset, reverse=True):
            if passed[after[at]] in self.draft.around(passed[before[at]]):
                after[before[at]], before[after[at]] = after[at], before[at]
                dropped.add(at)
        return [place for at, place in enumerate(passed) if at not in dropped]

    def _runs(self, corners: NDArray[np.complex128]) -> NDArray[np.int64]:
        """[n, 2] starts and stops of the runs of hexes whose centres lie in a polygon, counting line after line."""
        lines, length = self._by_line(self.draft.grid.columns, self.draft.grid.rows)
        starts, ends = corners, np.roll(corners, -1)
        low, high = np.sort(np.ceil(np.clip([starts.real, ends.real], 0, lines)).astype(np.int64), axis=0)
        self._spend(int((high - low).sum()))
        edges, line = _ranges(low, high - low)
        way = (ends - starts)[edges]
        along = starts.imag[edges] + way.imag * (line - starts.real[edges]) / way.real
        along -= 0.5 * ((line + self.draft.grid.first_line_shifted) & 1)
        order = np.lexsort((along, line))
        return (line[order] * length + np.ceil(np.clip(along[order], 0, length)).astype(np.int64)).reshape(-1, 2)

    def _spend(self, hexes: int) -> None:
        self._filled += hexes
        if self._filled > MAX_FILLED:
            raise ScenarioError(f"its shapes are past the limit of {MAX_FILLED:,} hexes in all")

    def inside(self, corners: Sequence[complex]) -> NDArray[np.int64]:
        """The flat indices of the hexes whose centres lie in a polygon, or on its outline."""
        grid, nudges = self.draft.grid, [complex(a, b) for a in (-1e-6, 1e-6) for b in (-3e-6, 3e-6)]
        runs = np.concatenate([self._runs(np.array(corners, complex) + nudge) for nudge in nudges])
        starts, stops = runs[runs[:, 0].argsort()].T
        starts = np.maximum(starts, np.maximum.accumulate(np.append(0, stops))[:-1])  # so that none overlap
        lengths = np.maximum(stops - starts, 0)
        self._spend(int(lengths.sum()))
        hexes = _ranges(starts, lengths)[1]
        hexes = hexes % grid.rows * grid.columns + hexes // grid.rows if grid.flat_top else hexes
        # No nudge may bring a centre inside a sharp corner that is snapped to it.
        snapped = [(corner, self.place(corner)) for corner in corners if abs(corner.real - round(corner.real)) < 1e-6]
        centres = [place for corner, place in snapped if abs(self.centre(place) - corner) < 1e-6]
        tips = np.array([*map(self.draft.index, centres)], np.int64)
        return np.concatenate([hexes, np.setdiff1d(tips[tips >= 0], hexes)])

    def covered(self, corners: Sequence[complex], what: str) -> NDArray[np.int64]:
        """As `inside`, but a shape that holds no centre stands for the hex under its middle."""
        if len(corners) > 2 and len(hexes := self.inside(corners)):
            return hexes
        if (hex := self.draft.index(self.place(middle(corners)))) < 0:
            self.draft.notes.lost("objects that lie off the map", what)
        return np.array([hex] * (hex >= 0), np.int64)


def middle(points: Sequence[complex]) -> complex:
    lines, along = [point.real for point in points], [point.imag for point in points]
    return complex(min(lines) + max(lines), min(along) + max(along)) / 2


def _ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each member of each range, which range it is in, and its value."""
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]


class Stroke(Line):
    """A polyline, or if `closed` a polygon."""

    def __init__(self, lattice: Lattice, points: list[complex], closed: bool) -> None:
        self.lattice, self.points, self.closed = lattice, points + points[:1] * closed, closed
        self.joins: list[tuple[complex, complex]] = []  # from its ends to lines that they nearly touch
        self.drawn_as = tuple({"routes" if lattice.is_central(point) else "hexsides" for point in points})

    @cached
    def runs(self) -> list[list[Place]]:
        """The hexes of each segment."""
        return [self.lattice.passed(*segment) for segment in pairwise(self.points)]

    def inside(self, what: str) -> NDArray[np.int64]:
        return self.lattice.covered(self.points[:-1], what)

    def steps(self) -> Sequence[Step]:
        """The map's edge is notched, and a line that crosses a notch is led round it."""
        draft = self.lattice.draft
        runs = map(self.lattice.straightened, self.points, self.points[1:], self.runs)
        path = [place for number, run in enumerate(runs) for place in run[bool(number) :]]
        for at in range(1, len(path) - 1):
            before, here, after = path[at - 1 : at + 2]
            if draft.index(here) < 0 <= min(draft.index(before), draft.index(after)):
                if before == after or after in draft.around(before):
                    path[at] = before
                for place in set(draft.around(before)) & set(draft.around(after)) if path[at] == here else ():
                    if draft.index(place) >= 0:
                        path[at] = place
                        label = draft.grid.label(draft.index(place))
                        draft.notes.warn("a line along the map's edge is kept on the map", f"at {label}")
        return [(first, second) for first, second in pairwise(path) if first != second]

    def _crossed(self, start: complex, end: complex, hexes: list[Place]) -> Iterator[Step]:
        lattice = self.lattice
        # The nudge keeps a line that is snapped to the grid from passing exactly through a centre.
        across, along = (1.3e-6, 2.9e-6) if lattice.draft.grid.flat_top else (2.9e-6, 1.3e-6)
        nudge = complex(across / _LINES_APART, along)
        start, end = start + nudge, end + nudge
        for place in {other for each in hexes for other in (each, *lattice.draft.around(each))}:
            a = lattice.centre(place)
            if _turns_left(start, end, a):
                continue
            for other in lattice.draft.around(place):
                b = lattice.centre(other)
                if _turns_left(start, end, b) and _turns_left(a, b, start) != _turns_left(a, b, end):
                    yield place, other

    @cached
    def _sides(self) -> list[Step]:
        segments = [*zip(pairwise(self.points), self.runs, strict=True)]
        segments += [(join, self.lattice.passed(*join)) for join in self.joins]
        return [side for segment, hexes in segments for side in self._crossed(*segment, hexes)]

    def sides(self) -> Sequence[Step]:
        """The hexsides nearest the line: those between two hexes whose centres it parts."""
        return self._sides


def _nearest(point: complex, start: complex, end: complex) -> complex:
    way = _true(end - start)
    share = _dot(_true(point - start), way) / _dot(way, way) if abs(way) > 1e-9 else 0
    return start + (end - start) * min(max(share, 0), 1)


def join_near_ends(strokes: Sequence[Stroke]) -> None:
    """A hand seldom ends one river exactly on another. Carry each end on to every line that it nearly touches."""
    segments, comparisons = defaultdict(list), 0
    strokes = list(dict.fromkeys(strokes))
    for stroke in strokes:
        lengths = [0, *accumulate(abs(_true(end - start)) for start, end in pairwise(stroke.points))]
        for at, hexes in enumerate(stroke.runs):
            for place in hexes:
                segments[place].append((stroke, at, (lengths[at], lengths[-1] - lengths[at + 1])))
    for stroke in (stroke for stroke in strokes if not stroke.closed):
        for which, end in enumerate((stroke.points[0], stroke.points[-1])):
            place = stroke.lattice.place(end)
            nearby = [each for other in (place, *stroke.lattice.draft.around(place)) for each in segments[other]]
            if (comparisons := comparisons + len(nearby)) > _MAX_COMPARISONS:
                raise ScenarioError("too many of its lines end in the same hexes")
            reached: dict[Stroke, list[complex]] = defaultdict(list)
            for other, at, from_ends in nearby:
                if other is not stroke or from_ends[which] > 1:
                    reached[other].append(_nearest(end, *other.points[at : at + 2]) - end)
            gaps = [min(ways, key=lambda way: abs(_true(way))) for ways in reached.values()]
            stroke.joins += [(end, end + gap) for gap in dict.fromkeys(gaps) if 0 < abs(_true(gap)) < _NEAR]
