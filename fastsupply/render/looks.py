"""Looks for a map's own names, and for any number of layers. Neighbours in a list differ in shape as well as colour."""

import cmath
import colorsys
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from fastsupply.board.features import Feature
from fastsupply.board.map import Hexside, Map, fixed_flag
from fastsupply.errors import fold
from fastsupply.render import symbols
from fastsupply.render.symbols import APART, INK, PAPER, RADIUS, Mark, Symbol, ring

_GOLDEN = 0.381966  # of a turn: each next hue falls in the widest gap
# A familiar word in a name suggests its hue, in degrees, and its saturation.
_HINTS = {
    word: hint
    for words, hint in {
        "sea ocean water lake wadi river stream canal strait ferry blue": (207, 0.65),
        "forest wood woods jungle trees green": (105, 0.42),
        "marsh swamp bog fen": (160, 0.35),
        "desert sand dunes beach yellow": (46, 0.8),
        "hill hills mountain mountains ridge cliff escarpment rough road track trail highway brown": (28, 0.48),
        "clear open plain plains": (52, 0.45),
        "city town village fort wall rail railway railroad grey gray": (220, 0.07),
    }.items()
    for word in words.split()
}
_WAVE = (-5 + 1j, -2.5 - 1j, 1j, 2.5 - 1j, 5 + 1j)
_SHAPES = (
    ring(3.8, 3, -90),
    ring(2.8, 10),
    symbols.box(2.6),
    tuple(cmath.rect((4.4, 1.5)[n % 2], math.radians(45 * n)) for n in range(9)),
    ring(3.8, 3, 90),
    (-4 - 1.2j, 4 - 1.2j, 4 + 1.2j, -4 + 1.2j, -4 - 1.2j),
    (-3 - 3j, 3 - 3j, -3 + 3j, 3 + 3j, -3 - 3j),
)


def _colour(hue: float, lightness: float, saturation: float) -> str:
    return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))


def _shape(number: int, at: complex, colour: str) -> Mark:
    lap, shape = divmod(number, len(_SHAPES))
    return Mark(tuple(at + point for point in _SHAPES[shape]), colour, 1, PAPER if lap % 2 else colour)


def _stretch(start: complex, end: complex, pattern: int, colour: str) -> Symbol:
    """One length of a line, in one of seven patterns."""
    span = end - start
    across = span / abs(span) * 1j
    spots = [start + span * (n + 0.5) / 4 for n in range(4)]
    wave = tuple(start + span * n / 8 + across * (0, 2, 0, -2)[n % 4] for n in range(9))
    return [
        [Mark((start, end), colour, 2.6)],
        [Mark((at - span / 16, at + span / 16), colour, 2) for at in spots],
        [Mark((start + shift, end + shift), colour, 1.1) for shift in (1.8 * across, -1.8 * across)],
        [Mark((start, end), colour, 1.5), *(Mark((at, at + 4 * across), colour, 1.3) for at in spots)],
        [Mark(wave, colour, 1.6)],
        [Mark((start, end), colour, 1), *(Mark(ring(2.2, 8, at=at), fill=colour) for at in spots)],
        [Mark((start, end), colour, 5), *(Mark(ring(1.2, 6, at=at), fill=PAPER) for at in spots)],
    ][pattern % 7]


@dataclass(frozen=True)
class Look:
    """`number` counts the features of its kind. `pale` fills a hex, and `dark` draws on it."""

    feature: Feature
    number: int
    pale: str
    dark: str
    wavy: bool

    def badges(self) -> Symbol:
        """For terrain. They lie round the rim, clear of the hex's number, so that several in one hex all show."""
        places = [cmath.rect(15, math.radians(34 * (self.number % 4 + slot) - 29)) for slot in (0, 4)]
        if self.wavy:
            return [Mark(tuple(at + point for point in _WAVE), self.dark, 1.1) for at in places]
        return [_shape(self.number, at, self.dark) for at in places]

    @property
    def _aside(self) -> complex:
        """So that routes which share a step all show."""
        is_shifted = self.feature.kind == "routes" and self.number and self._flag is None
        return cmath.rect(3.5, 2.4 * self.number) if is_shifted else 0

    @property
    def _flag(self) -> Hexside | None:
        return fixed_flag(self.feature.kind, self.feature.name)

    def line(self, heading: complex) -> Symbol:
        """For a route or a hexside, as `symbols.hexside`."""
        if self._flag is not None:
            return symbols.hexside(self._flag, heading)
        far, half = heading * APART, heading * 1j * RADIUS / 2
        if self.feature.kind == "hexsides":
            return _stretch(far / 2 - half, far / 2 + half, self.number + 4, self.dark)
        return _stretch(self._aside, far + self._aside, self.number, self.dark)

    def arrow(self, heading: complex) -> Symbol:
        """On the hexside that lies along `heading`, pointing into the hex."""
        middle = heading * APART / 2 + self._aside
        head = tuple(middle + heading * corner for corner in (-6.5, 3.5 + 4.5j, 1, 3.5 - 4.5j, -6.5))
        return [Mark(head, PAPER, 0.8, self.dark if self._flag is None else INK)]


def own_looks(hexmap: Map) -> Iterator[Look]:
    """A look for each feature that the enums cannot say, if any of it is drawn."""
    numbers = {kind: count() for kind in ("terrain", "routes", "hexsides")}
    hinted: dict[tuple[bool, int, float], int] = {}
    hues = (0.88 + _GOLDEN * n for n in count())
    for feature in hexmap.own_features:
        if feature.marks is None or not feature.marks.values.any():
            continue
        hint = next((_HINTS[word] for word in reversed(fold(feature.name).split("-")) if word in _HINTS), None)
        if hint is None:
            hue, saturation, shade = next(hues), 0.5, 0.0
        else:
            key = (feature.kind == "terrain", *hint)
            earlier = hinted[key] = hinted.get(key, -1) + 1
            hue, saturation, shade = hint[0] / 360, hint[1], 0.22 * (earlier * _GOLDEN % 1)
        pale, dark = _colour(hue, 0.83 - shade, saturation), _colour(hue, 0.4 - shade, saturation * 1.2)
        yield Look(feature, next(numbers[feature.kind]), pale, dark, wavy=hint == _HINTS["sea"] and not shade)


def net_colour(number: int) -> str:
    return ("#4f93de", symbols.BLUE)[number] if number < 2 else _colour(0.42 + _GOLDEN * (number - 2), 0.36, 0.85)


def net(number: int) -> Symbol:
    """The first two lie in the middle of a hex and the rest round them, since layers may overlap."""
    if number < len(symbols.NETS):
        return symbols.NETS[number]
    at = cmath.rect(11, math.radians(90 + 60 * (number - 2)))
    return [Mark(ring(4.8, 12, at=at), fill=PAPER, opacity=0.8), _shape(number - 2, at, net_colour(number))]


def moved(symbol: Symbol, shift: complex) -> Symbol:
    return [replace(mark, points=tuple(point + shift for point in mark.points)) for mark in symbol]
