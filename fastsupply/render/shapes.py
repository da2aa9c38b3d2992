"""The colours and shapes that a look may name."""

import cmath
import colorsys
import math

from fastsupply.render.symbols import PAPER, Mark, Symbol, box, ring

GOLDEN = 0.381966  # of a turn: each next hue falls in the widest gap
COLOURS = {
    "black": "#000000",
    "grey": "#808080",
    "gray": "#808080",
    "white": "#ffffff",
    "red": "#d03027",
    "orange": "#f08c1a",
    "yellow": "#f2d024",
    "green": "#3c9a40",
    "teal": "#13908c",
    "blue": "#2f7de1",
    "purple": "#8a45c2",
    "pink": "#f07ab5",
    "brown": "#8a5a2b",
    "tan": "#d2b48c",
}
_SOLIDS = {
    "triangle": ring(4, 3, -90),
    "circle": ring(2.9, 10),
    "square": box(2.6),
    "star": tuple(cmath.rect((4.6, 1.7)[n % 2], math.radians(45 * n)) for n in range(9)),
    "wedge": ring(4, 3, 90),
    "bar": (-4 - 1.2j, 4 - 1.2j, 4 + 1.2j, -4 + 1.2j, -4 - 1.2j),
    "hourglass": (-2.6 - 3j, 2.6 - 3j, -2.6 + 3j, 2.6 + 3j, -2.6 - 3j),
    "diamond": ring(3.8, 4),
    "flag": (-2.4 + 4j, -2.4 - 4j, 4 - 1.6j, -2.4 + 0.8j, -2.4 + 4j),
}
_STROKES = {
    "cross": ((-2.8 - 2.8j, 2.8 + 2.8j, 0, 2.8 - 2.8j, -2.8 + 2.8j), 1.9),
    "waves": ((-4.4 + 1j, -2.2 - 1j, 1j, 2.2 - 1j, 4.4 + 1j), 1.3),
}
SOLID_SHAPES = tuple(_SOLIDS)
BADGE_SHAPES = (*_SOLIDS, *_STROKES, "none")
AREA_SHAPES = ("outline", "hatch", "ring")
HEX_SHAPES = (*BADGE_SHAPES[:-1], *AREA_SHAPES, "none")
PATTERNS = ("solid", "dashed", "double", "ticks", "wavy", "dotted", "band")
LINE_SHAPES = (*PATTERNS, "none")


def mixed(hue: float, lightness: float, saturation: float) -> str:
    return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))


def strong_colour(number: int) -> str:
    return mixed(0.42 + GOLDEN * number, 0.34, 0.85)


def in_digits(colour: str) -> str:
    """Write a colour as #rrggbb. It may be given so, or as a name, or as #rgb."""
    return COLOURS.get(colour) or ("#" + "".join(2 * digit for digit in colour[1:]) if len(colour) == 4 else colour)


def small_shape(shape: str, colour: str, *, hollow: bool = False) -> Mark:
    if shape in _STROKES:
        points, width = _STROKES[shape]
        return Mark(points, colour, width)
    return Mark(_SOLIDS[shape], colour, 1, PAPER if hollow else colour)


def stretch(pattern: str, start: complex, end: complex, colour: str) -> Symbol:
    """One length of a line."""
    span = end - start
    across = span / abs(span) * 1j
    spots = [start + span * (n + 0.5) / 4 for n in range(4)]
    wave = tuple(start + span * n / 8 + across * (0, 2, 0, -2)[n % 4] for n in range(9))
    return {
        "solid": [Mark((start, end), colour, 2.6)],
        "dashed": [Mark((at - span / 16, at + span / 16), colour, 2) for at in spots],
        "double": [Mark((start + shift, end + shift), colour, 1.1) for shift in (1.8 * across, -1.8 * across)],
        "ticks": [Mark((start, end), colour, 1.5), *(Mark((at, at + 4 * across), colour, 1.3) for at in spots)],
        "wavy": [Mark(wave, colour, 1.6)],
        "dotted": [Mark((start, end), colour, 1), *(Mark(ring(2.2, 8, at=at), fill=colour) for at in spots)],
        "band": [Mark((start, end), colour, 5), *(Mark(ring(1.2, 6, at=at), fill=PAPER) for at in spots)],
        "none": [],
    }[pattern]
