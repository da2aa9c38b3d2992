"""Ways to mark a wide area without filling it."""

import cmath
import math
from dataclasses import replace
from itertools import product

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.render import symbols
from fastsupply.render.scene import LegendEntry, Scene, entry
from fastsupply.render.shapes import SOLID_SHAPES, small_shape
from fastsupply.render.symbols import APART, RADIUS, Mark, moved, ring

_TURNS = (90, 45, 135, 20, 70)  # of hatching, from that of a zone of control
_BAND, _OPACITY, _MITRE = 4, 0.5, math.tan(math.radians(30))


def draw_area(scene: Scene, group: str, words: str, hexes: Hexes, shape: str, colour: str, number: int) -> LegendEntry:
    """Draw an area. `number` offsets it from other areas of the same shape that cover the same hexes."""
    if shape == "outline":
        return _outline(scene, group, words, hexes, colour, number)
    if shape == "hatch":
        symbol = symbols.hatching(colour, _TURNS[number % len(_TURNS)])
    else:
        symbol = [Mark(ring(21 - 2.5 * (number % 2), 8, 22.5), colour, 2.4)]
    scene.stamp(group, symbol, hexes, key := entry(words, symbol))
    return key


def _outline(scene: Scene, group: str, words: str, hexes: Hexes, colour: str, number: int) -> LegendEntry:
    """Draw a band just inside the area's edge, and a speck in every hex, which tells the inside from the outside."""
    place = cmath.rect(9, math.radians(150 - 60 * number)) + 2j
    shape = replace(small_shape(SOLID_SHAPES[(number + 1) % len(SOLID_SHAPES)], colour), stroke=None, opacity=_OPACITY)
    speck = moved([shape], place, 0.65)

    def band(heading: complex, inset: float, before: int, after: int) -> Mark:
        """At a corner where the edge turns inward it stops short; otherwise it runs on to meet the next hex's."""

        def corner(inset: float, end: int, turns: int) -> complex:
            return heading * complex(APART / 2 - inset, end * (RADIUS / 2 - inset * _MITRE * (2 * turns - 1)))

        corners = ((0, -1, before), (0, 1, after), (_BAND, 1, after), (_BAND, -1, before))
        return Mark(tuple(corner(inset + more, *end) for more, *end in corners), fill=colour, opacity=_OPACITY)

    key = entry(words, [*(band(heading, 0, 1, 1) for heading in scene.headings), *speck])
    if (reach := scene.view.reach) is None or not np.array_equal(hexes, reach):  # or the shading shows its inside
        scene.stamp(group, speck, hexes, key, fine=True)
    outside = scene.grid.facing(~hexes & scene.view.present) * hexes
    for (side, heading), before, after in product(enumerate(scene.headings), (0, 1), (0, 1)):
        bits = (1 << side, 1 << (side - 1) % 6, 1 << (side + 1) % 6)
        edge = outside & sum(bits) == bits[0] + before * bits[1] + after * bits[2]
        scene.stamp(group, [band(heading, 2.6 + _BAND * (number % 4), before, after)], edge, key)
    return key
