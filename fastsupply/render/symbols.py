"""How each thing looks. Every one has a shape of its own, so that no reading depends on colour.

Points are complex numbers in pixels, from the centre of a hex.
"""

import cmath
import math
from dataclasses import dataclass, replace

from fastsupply.board.map import Hexside, Terrain

RADIUS = 24
APART = RADIUS * 3**0.5  # neighbouring centres
INK, PAPER, GROUND, BLUE, RED, ORANGE = "#22262b", "#ffffff", "#f4efdc", "#0b57b0", "#b3261e", "#ffb000"
GREEN, AMBER, MAGENTA, PINK = "#1b7a3d", "#b36b00", "#c4008f", "#ff5ad1"
FRIEND, ENEMIES = "#fbfbf7", ("#6e1b16", "#23395d", "#2f4f22", "#4b2a63", "#5c4a12", "#14504f")
FILLS = {
    Terrain.COAST: "#f7e9b8",
    Terrain.ROUGH: "#ddc9a0",
    Terrain.WOODS: "#b5d39b",
    Terrain.MARSH: "#cfe6d8",
    Terrain.VERY_ROUGH: "#bb9e72",
    Terrain.SWAMP: "#8fbfae",
    Terrain.WATER: "#9cc7ea",
}


@dataclass(frozen=True)
class Mark:
    """A line through `points`, or a closed shape if it has a `fill`."""

    points: tuple[complex, ...]
    stroke: str | None = None
    width: float = 1
    fill: str | None = None
    opacity: float = 1


Symbol = list[Mark]


def moved(symbol: Symbol, shift: complex, scale: float = 1) -> Symbol:
    return [
        replace(mark, points=tuple(scale * point + shift for point in mark.points), width=scale * mark.width)
        for mark in symbol
    ]


def ring(radius: float, corners: int = 16, turn: float = 0, at: complex = 0) -> tuple[complex, ...]:
    return tuple(at + cmath.rect(radius, math.radians(turn + 360 * n / corners)) for n in range(corners + 1))


def box(half: float, at: complex = 0) -> tuple[complex, ...]:
    return ring(half * 2**0.5, 4, 45, at)


def rectangle(corner: complex, opposite: complex) -> tuple[complex, ...]:
    return corner, complex(opposite.real, corner.imag), opposite, complex(corner.real, opposite.imag), corner


def hexagon(flat_top: bool) -> tuple[complex, ...]:
    return ring(RADIUS, 6, 0 if flat_top else 30)


def _tufts(*places: complex) -> Symbol:
    return [
        Mark(tuple(at + point for point in (-4, 4, 0, -3 - 4j, 0, -5j, 0, 3 - 4j)), "#2f6b5c", 0.9) for at in places
    ]


def _peaks(height: float, *places: complex) -> Symbol:
    return [Mark((at - 5, at - height * 1j, at + 5), "#6b5230", 1.2) for at in places]


TERRAIN: dict[Terrain, Symbol] = {
    Terrain.WOODS: [Mark(ring(3.4, 8, at=at), "#4c7a3a", 0.8, "#7fae66") for at in (-11 + 3j, 10 + 5j, -1 + 13j)],
    Terrain.MARSH: _tufts(-9 + 5j, 7 + 13j),
    Terrain.SWAMP: _tufts(-11 + 3j, 11 + 3j, -5 + 15j, 6 + 15j),
    Terrain.ROUGH: _peaks(4, -9 + 8j, 7 + 13j),
    Terrain.VERY_ROUGH: _peaks(9, -11 + 6j, 11 + 6j, 16j),
    Terrain.WATER: [Mark((-8 + 6j, -4 + 3j, 6j, 4 + 3j, 8 + 6j), "#5f9bd0")],
    Terrain.COAST: [Mark(ring(0.9, 4, at=at + 16j), fill="#9a7b3c") for at in (-6, 0, 6)],
}
TOWNS: dict[Terrain, Symbol] = {
    Terrain.DOT_TOWN: [Mark(ring(2.2, 8), fill=INK)],
    Terrain.TOWN: [Mark(ring(4.5, 12), INK, 1.5, PAPER)],
    Terrain.CITY: [Mark(box(5.5), INK, 1.2, "#8a8f96")],
    Terrain.MAJOR_CITY: [Mark(box(8), INK, 1.5, PAPER), Mark(box(5), fill=INK)],
}


def hexside(kind: Hexside, heading: complex) -> Symbol:
    """A route to the neighbour that lies along the unit vector `heading`, or a feature on the side between."""
    far, across = heading * APART, heading * 1j
    edge = (far / 2 - across * RADIUS / 2, far / 2 + across * RADIUS / 2)
    ties = [Mark((far * at - 3 * across, far * at + 3 * across), INK, 1.1) for at in (1 / 8, 3 / 8, 5 / 8, 7 / 8)]
    zigzag = tuple(edge[0] + across * RADIUS * n / 6 + heading * 3.5 * (n % 2) for n in range(7))
    return {
        Hexside.MAJOR_RIVER: [Mark(edge, "#3d8bd4", 3.6)],
        Hexside.NAVIGABLE_RIVER: [Mark(edge, "#3d8bd4", 6)],
        Hexside.TIDAL_RIVER: [Mark(edge, "#1c5d9c", 8), Mark(edge, "#9cc7ea", 4)],
        Hexside.LAKE: [Mark(edge, "#7db6e6", 9)],
        Hexside.FORTIFIED_LINE: [Mark(zigzag, INK, 2)],
        Hexside.MINOR_ROAD: [Mark((far * at, far * (at + 0.16)), "#8a5a2b", 1.5) for at in (0.04, 0.37, 0.7)],
        Hexside.MAIN_ROAD: [Mark((0, far), "#b4692a", 3.2)],
        Hexside.RAIL: [Mark((0, far), INK, 1.3), *ties],
    }[kind]


def border(heading: complex) -> Symbol:
    """The edge of supply, just inside a hexside."""
    middle, half = heading * (APART / 2 - 1.5), heading * 1j * (RADIUS / 2)
    return [Mark((middle - half, middle + half), "#082f63", 2.2)]


def veil(flat_top: bool) -> Symbol:
    return [Mark(hexagon(flat_top), fill="#3b3f46", opacity=0.27)]


def hatching(colour: str, turn: float = 0) -> Symbol:
    """`turn` is in degrees."""
    spin = cmath.rect(1, math.radians(turn))
    return [
        Mark((spin * (at - reach * (1 - 1j)), spin * (at + reach * (1 - 1j))), colour, 1, opacity=0.6)
        for at, reach in ((-8 - 8j, 11), (0, 14), (8 + 8j, 11))
    ]


ZONE = hatching(RED)
SOURCE: Symbol = [
    Mark(tuple(cmath.rect((11, 4.6)[n % 2], math.radians(36 * n - 90)) for n in range(11)), INK, 1.1, "#ffe14d")
]
POINTS: Symbol = [Mark(ring(6.5, 3, -90, at=-16 + 12j), INK, 1.2, "#ffe14d")]
CUT_OFF: Symbol = [Mark(box(16.5), INK, 1, ORANGE)]
CROSS: Symbol = [
    Mark(ring(7, 12, at=14 - 14j), PAPER, 1.2, RED),
    *(Mark((14 - 14j - arm, 14 - 14j + arm), PAPER, 2) for arm in (3 + 3j, 3 - 3j)),
]


def counter(colour: str, depth: int = 0) -> Symbol:
    """One of a stack, `depth` from its top."""
    return [Mark(box(13.5, depth * (2.2 + 2.2j)), INK, 1.1, colour)]


def tag(letters: int) -> Symbol:
    """The ground on which a value is written."""
    half = complex(2.9 * letters + 2.2, 5.3)
    return [Mark(rectangle(-half, half), "#4a1668", 0.8, PAPER)]


INFINITY = [
    *tag(2),
    *(Mark(ring(2.3, 10, at=side), INK, 1.1) for side in (-2.3, 2.3)),
]
# A path takes its own points. It has no dark edge, since the names on the counters that it crosses are written over it.
STEP = [Mark((), MAGENTA, 7), Mark((), PINK, 5)]
JUMP = [Mark((), MAGENTA, 3.5), Mark((), PINK, 1.5)]  # between places that are not neighbours, as by sea
SELECTED = [Mark(ring(25, 24), PAPER, 6.5), Mark(ring(25, 24), MAGENTA, 4)]
CHOSEN = [Mark(ring(21, 4), fill=MAGENTA, opacity=0.3), Mark(ring(21, 4), INK, 5), Mark(ring(21, 4), MAGENTA, 3)]
AFFECTED = [Mark(ring(19.5, 24), INK, 5), Mark(ring(19.5, 24), PINK, 3)]  # it fits inside SELECTED
BLOCKER = [Mark(box(17), PAPER, 6), Mark(box(17), "#ff2d1f", 3.5)]


def named(flat_top: bool) -> Symbol:
    """A hex that an explanation names."""
    edge = ring(RADIUS - 2, 6, 0 if flat_top else 30)
    return [Mark(edge, INK, 5), Mark(edge, "#19e0ff", 3)]
