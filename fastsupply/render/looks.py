"""A look for each name that has no symbol of its own. Neighbours in a list differ in shape as well as colour."""

import cmath
import colorsys
import math
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fastsupply.board.features import Feature
from fastsupply.board.map import Hexside, Terrain, fixed_flag
from fastsupply.board.water import names_water
from fastsupply.errors import fold
from fastsupply.game.drawing import Look
from fastsupply.render import symbols
from fastsupply.render.shapes import AREA_SHAPES, GOLDEN, PATTERNS, SOLID_SHAPES, in_digits, mixed, small_shape, stretch
from fastsupply.render.symbols import APART, INK, PAPER, RADIUS, Mark, Symbol, moved
from fastsupply.render.view import View

# A familiar word in a name suggests its hue, in degrees, its saturation, and perhaps its shape as terrain.
_HINTS = {
    word: hint
    for words, hint in {
        "sea ocean water lake wadi river stream canal strait ferry blue": (207, 0.65, None),
        "forest wood woods jungle trees veg vegetation green": (105, 0.42, "circle"),
        "marsh swamp bog fen delta": (160, 0.35, None),
        "desert sand dunes beach gravel atoll island yellow": (46, 0.8, None),
        "hill hills mountain mountains ridge cliff escarpment rough": (28, 0.48, "triangle"),
        "road track trail highway brown": (28, 0.48, "triangle"),
        "clear open plain plains land": (52, 0.45, "none"),
        "city town village fort fortification wall rail railway railroad grey gray": (220, 0.07, None),
    }.items()
    for word in words.split()
}
_UBIQUITOUS = 0.2  # of all hexsides. A feature as common as that would hide the map if it were drawn boldly


def ink_on(colour: str) -> str:
    """A colour that can be read on this one."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else PAPER


def colour_of(look: Look, otherwise: str) -> str:
    return in_digits(look.colour) if look.colour else otherwise


def side_colours(view: View) -> dict[str, str]:
    """The side that is traced, or else the first, is pale, and the others are dark."""
    sides = sorted(view.scenario.sides, key=lambda side: side != view.side)
    usual = [symbols.FRIEND, *symbols.ENEMIES, *(mixed(GOLDEN * n, 0.25, 0.5) for n in range(len(sides)))]
    return {side: colour_of(view.look_of(side), colour) for side, colour in zip(sides, usual, strict=False)}


@dataclass(frozen=True)
class FeatureLook:
    """`number` counts the features of its kind. `pale` fills a hex, and `dark` draws on it.

    `flag` is set for a route or a hexside that is drawn as that fixed feature is.
    """

    feature: Feature
    words: str
    number: int
    pale: str
    dark: str
    shape: str
    flag: Hexside | None
    faint: bool

    def badges(self) -> Symbol:
        """A terrain's small marks. They lie round the rim, clear of the hex's number, so that several in one hex all show."""
        if self.shape in (*AREA_SHAPES, "none"):
            return []
        mark = small_shape(self.shape, self.dark, hollow=self.number // len(SOLID_SHAPES) % 2 == 1)
        places = [cmath.rect(15, math.radians(34 * (self.number % 4 + slot) - 29)) for slot in (0, 4)]
        return [each for at in places for each in moved([mark], at, 0.8)]

    @property
    def _aside(self) -> complex:
        """How far a route is shifted, so that routes which share a step all show."""
        is_shifted = self.feature.kind == "routes" and self.number and self.flag is None
        return cmath.rect(3.5, 2.4 * self.number) if is_shifted else 0

    def line(self, heading: complex) -> Symbol:
        """The symbol of a route or a hexside, in the direction `heading`."""
        if self.flag is not None:
            return symbols.hexside(self.flag, heading)
        far, half = heading * APART, heading * 1j * RADIUS / 2
        if self.faint:  # a short stroke across the hexside, since it can only be a way over it
            lane = half * (0, 0.4, -0.4)[self.number % 3]
            return moved(stretch(self.shape, -heading * 7, heading * 7, self.dark), far / 2 + lane, 0.5)
        if self.feature.kind == "hexsides":
            return stretch(self.shape, far / 2 - half, far / 2 + half, self.dark)
        return stretch(self.shape, self._aside, far + self._aside, self.dark)

    def arrow(self, heading: complex) -> Symbol:
        """An arrow on the hexside that lies along `heading`, pointing into the hex."""
        middle = heading * APART / 2 + self._aside
        head = tuple(middle + heading * corner for corner in (-6.5, 3.5 + 4.5j, 1, 3.5 - 4.5j, -6.5))
        return [] if self.shape == "none" else [Mark(head, PAPER, 0.8, self.dark if self.flag is None else INK)]


def has_fixed_symbol(view: View, feature: Feature) -> bool:
    look = view.look_of(feature.name)
    return feature.marks is None and not (look.colour or look.shape)


def fixed_features(view: View) -> dict[tuple[bool, int], str]:
    """The legend's words for the features that have their usual symbols. `key_of` gives the keys."""
    features = (each for each in view.scenario.map.features if has_fixed_symbol(view, each))
    return {key_of(fixed_flag(each.kind, each.name)): view.words_for(each.name) for each in features}


def key_of(flag: Terrain | Hexside) -> tuple[bool, int]:
    """A key that tells `Terrain` from `Hexside`, whose members compare equal if their numbers do."""
    return isinstance(flag, Terrain), int(flag)


def _hint(feature: Feature) -> tuple[int, float, str | None] | None:
    if feature.kind == "terrain" and names_water(feature.name):
        return *_HINTS["sea"][:2], "waves"
    return next((_HINTS[word] for word in reversed(fold(feature.name).split("-")) if word in _HINTS), None)


def _free_hues(taken: Iterable[float]) -> Iterator[float]:
    """Yield new hues, each in the middle of the widest gap between those taken. Blue is left for water."""
    hues = sorted({_HINTS["sea"][0] / 360, *taken})
    while True:
        start, end = max(pairwise([*hues, hues[0] + 1]), key=lambda gap: gap[1] - gap[0])
        insort(hues, hue := (start + end) / 2 % 1)
        yield hue


def feature_looks(view: View) -> Iterator[FeatureLook]:
    """A look for each feature that has no usual symbol, or that the scenario wants drawn otherwise."""
    hexmap, numbers, hinted = view.scenario.map, Counter[str](), Counter[tuple[object, ...]]()
    hues = _free_hues(hint[0] / 360 for feature in hexmap.features if (hint := _hint(feature)))
    for feature in hexmap.features:
        if has_fixed_symbol(view, feature) or (feature.marks is not None and not feature.marks.values.any()):
            continue
        given, is_terrain, number = view.look_of(feature.name), feature.kind == "terrain", numbers[feature.kind]
        numbers[feature.kind] += 1
        if (hint := _hint(feature)) is None:
            hue, saturation, shade, shape = next(hues), 0.5, 0.0, None
        else:
            earlier = hinted[is_terrain, hint]  # each next of a family is a little darker, and of another hue
            hue, saturation = hint[0] / 360 - 0.05 * (earlier * 2**0.5 % 1), hint[1]
            shade = 0.22 * (earlier * GOLDEN % 1)
            shape = None if shade or not is_terrain else hint[2]
            hinted[is_terrain, hint] += 1
        pale, dark = mixed(hue, 0.83 - shade, saturation), mixed(hue, 0.42 - shade, saturation * 1.2)
        if given.shape in AREA_SHAPES:
            pale = dark  # it is drawn in lines, with no fill
        if given.colour:
            pale = dark = in_digits(given.colour)
            if is_terrain:
                hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(pale[1:])))
                dark = mixed(hue, lightness * 0.5 if lightness > 0.3 else 0.75, saturation)
        usual = SOLID_SHAPES if is_terrain else PATTERNS
        shape = given.shape or shape or usual[(number + 4 * (feature.kind == "hexsides")) % len(usual)]
        is_as_fixed = not (is_terrain or given.colour or given.shape)
        flag = fixed_flag(feature.kind, feature.name) if is_as_fixed else None
        faint = feature.kind == "hexsides" and flag is None and not given.shape and _is_ubiquitous(view, feature)
        shape = "solid" if faint else shape
        yield FeatureLook(feature, given.label or feature.name, number, pale, dark, shape, flag, faint)


def _is_ubiquitous(view: View, feature: Feature) -> bool:
    steps = int(np.bitwise_count(view.scenario.map.steps_named(feature.name)).sum())
    return steps > max(_UBIQUITOUS * 6 * view.grid.size, 600)


def widest_first(view: View, looks: list[FeatureLook]) -> list[FeatureLook]:
    """The looks of terrain, in an order in which no colour hides a rarer one."""
    terrain, hexes = (look for look in looks if look.feature.kind == "terrain"), view.scenario.map.hexes_named
    return sorted(terrain, key=lambda look: -int(np.count_nonzero(hexes(look.feature.name))))
