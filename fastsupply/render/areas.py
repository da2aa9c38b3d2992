"""Ways to mark a wide area without filling it."""

import cmath
import math
from itertools import product

from fastsupply.board.masks import Hexes
from fastsupply.render import symbols
from fastsupply.render.scene import Entry, Scene, entry
from fastsupply.render.shapes import SOLID_SHAPES, small_shape
from fastsupply.render.symbols import APART, RADIUS, Mark, moved, ring

_TURNS = (90, 45, 135, 20, 70)  # of hatching, from that of a zone of control


def draw_area(scene: Scene, group: str, words: str, hexes: Hexes, shape: str, colour: str, number: int) -> Entry:
    """`number` keeps it apart from others of its shape that cover the same hexes."""
    if shape == "outline":
        return _outline(scene, group, words, hexes, colour, number)
    if shape == "hatch":
        symbol = symbols.hatching(colour, _TURNS[number % len(_TURNS)])
    else:
        symbol = [Mark(ring(21 - 2.5 * (number % 2), 8, 22.5), colour, 2.4)]
    scene.stamp(group, symbol, hexes, key := entry(words, symbol))
    return key


def _outline(scene: Scene, group: str, words: str, hexes: Hexes, colour: str, number: int) -> Entry:
    """A line just inside its edge, and a speck in every hex, which tells the inside from the outside."""
    inset = 4.2 + 2.4 * (number % 5)
    depth, mitre = APART / 2 - inset, inset * math.tan(math.radians(30))
    place = cmath.rect(9, math.radians(150 - 60 * number)) + 2j
    speck = moved([small_shape(SOLID_SHAPES[(number + 1) % len(SOLID_SHAPES)], colour)], place, 0.55)
    key = entry(words, [Mark(ring(RADIUS - 3, 6, 0 if scene.flat_top else 30), colour, 2), *speck])
    scene.stamp(group, speck, hexes, key, fine=True)
    outside = scene.grid.facing(~hexes & scene.view.present) * hexes
    for (side, heading), before, after in product(enumerate(scene.headings), (0, 1), (0, 1)):
        # At a corner where the edge turns inward, the line stops short; otherwise it runs on to meet the next hex's.
        ends = (-RADIUS / 2 + mitre * (2 * before - 1), RADIUS / 2 - mitre * (2 * after - 1))
        bits = (1 << side, 1 << (side - 1) % 6, 1 << (side + 1) % 6)
        line = Mark(tuple(heading * complex(depth, end) for end in ends), colour, 1.7)
        scene.stamp(group, [line], outside & sum(bits) == bits[0] + before * bits[1] + after * bits[2], key)
    return key
